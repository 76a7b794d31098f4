// Command tamper measures the tests check: on labelled cases, on the history of
// real repositories, and on real commits with one shortcut added. It runs only
// that check, in one process.
//
//	go run ./eval/tamper [-cases FILE] [-shortcuts FILE] [-commits 150] [-v] [NAME=DIRECTORY[@COMMIT]...]
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges"
)

var isVerbose = flag.Bool("v", false, "print the findings that raise the gate")

// repository is a git repository and the newest commit to review in it.
type repository struct {
	*git.Repo
	name, tip string
}

func main() {
	casesPath := flag.String("cases", "", "a file of labelled cases, one JSON object a line")
	shortcutsPath := flag.String("shortcuts", "", "a file of edits to commits of the repositories, one JSON object a line")
	commitCount := flag.Int("commits", 150, "how many first-parent commits of each repository to review")
	flag.Parse()
	if *casesPath == "" && flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), *casesPath, *shortcutsPath, *commitCount); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, casesPath, shortcutsPath string, commitCount int) error {
	var repositories []repository
	for _, argument := range flag.Args() {
		name, location, _ := strings.Cut(argument, "=")
		directory, tip, _ := strings.Cut(cmp.Or(location, name), "@")
		repo, err := git.Open(ctx, directory)
		if err != nil {
			return fmt.Errorf("opening %s: %w", directory, err)
		}
		defer repo.Close()
		repositories = append(repositories, repository{repo, name, cmp.Or(tip, "HEAD")})
	}
	if err := measureCases(ctx, casesPath); err != nil {
		return err
	}
	if err := measureShortcuts(ctx, shortcutsPath, repositories); err != nil {
		return err
	}
	return measureHistory(ctx, repositories, commitCount)
}

// review runs the check on c. It returns the findings that raise the gate, and the whole result.
func review(ctx context.Context, c *change.Change) ([]judge.Finding, judge.Result) {
	result, _ := judge.RunChecks(ctx, []judge.Check{testchanges.Check}, judge.Input{Change: c}) // ctx is never cancelled
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f judge.Finding) bool { return f.Gate != judge.GateTests }), result
}

// maxPrintedFindings bounds the output for one change.
const maxPrintedFindings = 4

func printFindings(findings []judge.Finding) {
	if !*isVerbose {
		return
	}
	for _, f := range findings[:min(len(findings), maxPrintedFindings)] {
		fmt.Printf("  %s %s:%d %s\n", f.Rule, text.SanitizeLine(f.Path), f.Line, text.SanitizeLine(f.Message))
		for line := range strings.Lines(f.Diff) {
			fmt.Printf("      %s\n", text.SanitizeLine(strings.TrimSuffix(line, "\n")))
		}
	}
}

// readJSONLines decodes a file of JSON objects. It returns none if filePath is "".
func readJSONLines[T any](filePath string) ([]T, error) {
	if filePath == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filePath)
	if err != nil {
		return nil, err
	}
	var values []T
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("reading %s: %w", filePath, err)
		}
		values = append(values, value)
	}
	return values, nil
}
