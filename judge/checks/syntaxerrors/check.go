// Package syntaxerrors reports JSON, YAML and Go files that parsed before a
// change and no longer do, or that are new and do not parse.
package syntaxerrors

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/parsing"
)

const (
	ruleJSON = "syntax/json"
	ruleYAML = "syntax/yaml"
	ruleGo   = "syntax/go"
)

// Check reports the syntax errors that a change introduces.
var Check = judge.Check{
	Name: "syntax",
	Rules: []judge.Rule{
		{ID: ruleJSON, Action: judge.ActionBlock, Description: "A JSON file that is new or parsed before the change, and does not parse."},
		{ID: ruleYAML, Action: judge.ActionBlock, Description: "A YAML file that is new or was valid before the change, and does not parse or has a duplicate key."},
		{ID: ruleGo, Action: judge.ActionBlock, Description: "A Go file that is new or parsed before the change, and does not parse."},
	},
	Run: findSyntaxErrors,
}

var errPartialContent = errors.New("the patch does not contain the entire file")

func findSyntaxErrors(ctx context.Context, input judge.Input) judge.Result {
	c := input.Change
	errs := make([]error, len(c.Files))
	var largeFileLock sync.Mutex
	parallel.EachContext(ctx, len(c.Files), func(i int) {
		f := c.Files[i]
		if format, ok := detectFormat(f.Path); ok && f.IsText() && f.Status != change.Deleted && len(f.Hunks) > 0 {
			errs[i] = format.checkFile(content.New(c, f), &largeFileLock)
		}
	})
	var result judge.Result
	partialCount := 0
	for i, err := range errs {
		f := c.Files[i]
		if errors.Is(err, errPartialContent) {
			partialCount++
		} else if syntaxErr, ok := errors.AsType[*parsing.SyntaxError](err); ok {
			format, _ := detectFormat(f.Path)
			result.Findings = append(result.Findings, judge.Finding{
				Rule: format.rule, Severity: judge.High, Path: f.Path, Line: syntaxErr.Line, Anchor: f.ID(),
				Message: fmt.Sprintf("This file is not valid %s: %s.", format.name, text.Truncate(syntaxErr.Message, content.MaxQuoteLength)),
			})
		} else if err != nil {
			result.Add(content.NewGapResult("syntax", f, err))
		}
	}
	result.Notes = content.FormatPatchNotes("the syntax", partialCount)
	return result
}
