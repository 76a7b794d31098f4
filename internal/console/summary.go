package console

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// Choice is a flag value restricted to a case-insensitive list of options.
type Choice struct {
	options       []string
	selectedIndex int
}

// NewChoice returns a Choice whose default is options[0].
func NewChoice(options ...string) *Choice { return &Choice{options: options} }

// Set selects the option equal to value.
func (c *Choice) Set(value string) error {
	i := slices.Index(c.options, strings.ToLower(value))
	if i < 0 {
		return fmt.Errorf("unknown value %q: expected %s", value, c.Type())
	}
	c.selectedIndex = i
	return nil
}

func (c *Choice) String() string { return c.options[c.selectedIndex] }

// Type returns the valid values, for help output.
func (c *Choice) Type() string { return strings.Join(c.options, "|") }

// PrintSummary writes summary to standard output, as JSON if format is "json" and
// as text otherwise.
func PrintSummary(summary interface{ Text() string }, format *Choice) error {
	if format.String() != string(JSON) {
		_, err := io.WriteString(os.Stdout, summary.Text())
		return err
	}
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(summary)
}
