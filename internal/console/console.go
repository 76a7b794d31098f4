// Package console implements terminal I/O: record output, progress messages and
// gate prompts.
package console

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

// Format is an output format for the record. It implements pflag.Value.
type Format string

// The supported output formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
)

// Set parses name case-insensitively.
func (f *Format) Set(name string) error {
	*f = Format(strings.ToLower(name))
	switch *f {
	case Text, JSON, Markdown, SARIF:
		return nil
	}
	return fmt.Errorf("unknown format %q: expected %s", name, f.Type())
}

func (f *Format) String() string { return string(*f) }

// Type returns the valid values, for help output.
func (*Format) Type() string { return "text|json|markdown|sarif" }

// PrintRecord writes the record, and nothing else, to standard output.
func PrintRecord(r *audit.Record, format Format) (err error) {
	switch format {
	case JSON:
		return r.WriteJSON(os.Stdout)
	case SARIF:
		return render.WriteSARIF(os.Stdout, r, policy.ListKnownRules())
	case Markdown:
		_, err = io.WriteString(os.Stdout, render.Markdown(r, render.Options{}))
	default:
		_, err = io.WriteString(os.Stdout, render.Terminal(r, shouldUseColor()))
	}
	return err
}

func shouldUseColor() bool {
	if os.Getenv("NO_COLOR") != "" {
		return false
	}
	forced := cmp.Or(os.Getenv("FORCE_COLOR"), os.Getenv("CLICOLOR_FORCE"))
	return (forced != "" && forced != "0") || (IsTerminal(os.Stdout) && os.Getenv("TERM") != "dumb")
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// PrintStderr writes one line to standard error.
func PrintStderr(line string) { fmt.Fprintln(os.Stderr, text.SanitizeLine(line)) }

// PrintProgress writes the event's message to standard error.
func PrintProgress(e audit.Event) { PrintStderr("· " + e.Message) }

// NewGatePrompt returns a function that prompts for approval of a gate, or nil if standard
// input or standard error is not a terminal.
func NewGatePrompt(ctx context.Context) func(gate.Gate, []judge.Finding) gate.Answer {
	if !IsTerminal(os.Stdin) || !IsTerminal(os.Stderr) {
		return nil
	}
	in := bufio.NewReader(os.Stdin)
	return func(g gate.Gate, findings []judge.Finding) gate.Answer {
		PrintStderr(fmt.Sprintf("The %s gate needs your approval.", g.Name))
		if len(findings) == 0 {
			PrintStderr("  " + g.TriggerText)
		}
		for _, f := range findings {
			PrintStderr("  " + f.Place() + ": " + f.Message)
		}
		fmt.Fprint(os.Stderr, "Approve it? [y/N] ")
		line, _ := readWithContext(ctx, func() ([]byte, error) { return in.ReadBytes('\n') })
		value := strings.ToLower(strings.TrimSpace(string(line)))
		return gate.Answer{Gate: g.Name, Login: cmp.Or(os.Getenv("USER"), "the user"), Release: value == "y" || value == "yes"}
	}
}

// readWithContext calls the blocking function read, and returns early if ctx is
// canceled.
func readWithContext(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ReadInput reads the file name, or standard input if name is "-". It reads at
// most limit+1 bytes, so that the caller can detect oversized input.
func ReadInput(ctx context.Context, name string, limit int64) ([]byte, error) {
	return readWithContext(ctx, func() (_ []byte, err error) {
		in := os.Stdin
		if name != "-" {
			in, err = os.Open(name)
			if err != nil {
				return nil, err
			}
			defer in.Close()
		}
		return io.ReadAll(io.LimitReader(in, limit+1))
	})
}
