package evidence

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/org/loopward/internal/text"
)

// Expectations lists the assertions on a command's exit code and output. All must
// pass.
type Expectations struct {
	ExitCode    int      `yaml:"exit-code" json:"exit-code,omitempty" jsonschema:"The exit code (default 0)"`
	Contains    []string `yaml:"contains" json:"contains,omitempty" jsonschema:"Texts that the output must contain"`
	NotContains []string `yaml:"not-contains" json:"not-contains,omitempty" jsonschema:"Texts that the output must not contain"`
	Matches     []string `yaml:"matches" json:"matches,omitempty" jsonschema:"RE2 expressions that the output must match; ^ and $ match at each line"`
	JSON        []string `yaml:"json" json:"json,omitempty" jsonschema:"Comparisons on standard output read as JSON, such as: totals.failed == 0"`
}

// Output is the captured output of a command.
type Output struct {
	// Combined is standard output and standard error, in the order received.
	Combined, Stdout string
	// Truncated is true if the output exceeded the capture limit.
	Truncated bool
}

// Assertion is one check of a command's output, with its result.
type Assertion struct {
	// Expected is the assertion as written in the policy, such as `contains "ok"`.
	Expected string `json:"want"`
	Passed   bool   `json:"held"`
	// Actual describes the observed value if the assertion failed.
	Actual string `json:"got,omitempty"`
}

func (e Expectations) validate() error {
	if e.ExitCode < 0 || e.ExitCode > 255 {
		return fmt.Errorf("invalid expect.exit-code %d: expected 0 to 255", e.ExitCode)
	}
	for _, list := range [][]string{e.Contains, e.NotContains, e.Matches} {
		if slices.Contains(list, "") {
			return errors.New("expect contains an empty string, which matches any output: remove it")
		}
	}
	for _, pattern := range e.Matches {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("invalid RE2 expression %q in expect.matches: %w", pattern, err)
		}
	}
	for _, s := range e.JSON {
		if _, err := parseComparison(s); err != nil {
			return err
		}
	}
	return nil
}

// CheckOutput evaluates every assertion except ExitCode against output.
func (e Expectations) CheckOutput(output Output) []Assertion {
	combined := text.NormalizeOutput(output.Combined)
	var results []Assertion
	addAssertion := func(expected string, passed bool, actual string) {
		if output.Truncated {
			passed = false
			actual = "the output is too long to check: make the command print less"
		}
		if passed {
			actual = ""
		}
		results = append(results, Assertion{Expected: expected, Passed: passed, Actual: actual})
	}
	for _, s := range e.Contains {
		addAssertion(fmt.Sprintf("contains %q", s), strings.Contains(combined, s), "the output lacks it")
	}
	for _, s := range e.NotContains {
		addAssertion(fmt.Sprintf("not-contains %q", s), !strings.Contains(combined, s), "the output has it")
	}
	for _, pattern := range e.Matches {
		passed, err := regexp.MatchString("(?m)"+pattern, combined)
		addAssertion("matches "+pattern, passed && err == nil, "the output has no match")
	}
	for _, s := range e.JSON {
		passed, actual := compareJSON(s, text.NormalizeOutput(output.Stdout))
		addAssertion("json "+s, passed, actual)
	}
	return results
}

func (e Expectations) countAssertions() int {
	return len(e.Contains) + len(e.NotContains) + len(e.Matches) + len(e.JSON)
}

type comparison struct {
	path, operator string
	expected       gjson.Result
}

var comparisonPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*([^\s=!<>]+)\s*(==|!=|<=|>=|<|>)\s*(\S.*?)\s*$`)
})

func parseComparison(s string) (comparison, error) {
	m := comparisonPattern().FindStringSubmatch(s)
	if m == nil {
		return comparison{}, fmt.Errorf("invalid expect.json %q: expected a comparison, such as totals.failed == 0", s)
	}
	value := m[3]
	if !json.Valid([]byte(value)) {
		value = strconv.Quote(strings.Trim(value, "'"))
	}
	c := comparison{path: m[1], operator: m[2], expected: gjson.Parse(value)}
	if c.expected.Type == gjson.JSON {
		return c, fmt.Errorf("invalid expect.json %q: cannot compare an array or an object; compare one field, or a length as in errors.# == 0", s)
	}
	if c.expected.Type != gjson.Number && c.operator != "==" && c.operator != "!=" {
		return c, fmt.Errorf("invalid expect.json %q: <, <=, > and >= require a number; use == or !=", s)
	}
	return c, nil
}

// compareJSON fails on a missing field or another type, whatever the operator:
// a renamed field must not turn "failed != 1" into a pass.
func compareJSON(assertion, stdout string) (passed bool, actual string) {
	c, err := parseComparison(assertion)
	if err != nil {
		return false, err.Error()
	}
	if !json.Valid([]byte(stdout)) {
		return false, "standard output is not one JSON value"
	}
	field := gjson.Get(stdout, c.path)
	if !field.Exists() {
		return false, "the field is missing"
	}
	actual = "it is " + field.Raw
	if field.Type == gjson.JSON {
		actual = "it is a list or an object"
	}
	if sameType := field.Type == c.expected.Type || (field.IsBool() && c.expected.IsBool()); !sameType && c.expected.Type != gjson.Null {
		return false, actual
	}
	order := cmp.Or(cmp.Compare(field.Type, c.expected.Type), cmp.Compare(field.Num, c.expected.Num), cmp.Compare(field.Str, c.expected.Str))
	return map[string]bool{
		"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
	}[c.operator], actual
}
