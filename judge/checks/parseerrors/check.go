// Package parseerrors blocks TOML files that a change breaks, and notes new syntax errors in
// the languages that are parsed by a tree-sitter grammar, which may lag behind its language.
package parseerrors

import (
	"context"
	"fmt"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/paths"
)

const (
	checkName   = "parse errors"
	ruleTOML    = "syntax/toml"
	ruleGrammar = "syntax/grammar"
	// maxGrammarFileCount bounds the cost of a change with many source files.
	maxGrammarFileCount = 50
)

// Check reports the TOML and source files that are new or parsed before a change, and do not parse.
var Check = judge.Check{
	Name: checkName,
	Rules: []judge.Rule{
		{ID: ruleTOML, Action: judge.ActionBlock, Description: "A TOML file that is new or was valid before the change, and does not parse or has a duplicate key."},
		{ID: ruleGrammar, Action: judge.ActionNote, Description: "A Python, JavaScript, TypeScript, Java or Rust file that is new or parsed before the change, and does not parse."},
	},
	Run: findParseErrors,
}

func findParseErrors(ctx context.Context, input judge.Input) (result judge.Result) {
	var tomlFiles, sourceFiles []content.File
	partialCount := 0
	for _, f := range input.Change.Files {
		if !f.IsText() || f.Status == change.Deleted || len(f.Hunks) == 0 {
			continue
		}
		file := content.New(input.Change, f)
		switch isTOML := paths.GetExtension(f.Path) == ".toml"; {
		case isTOML && !file.IsComplete():
			partialCount++
		case isTOML:
			tomlFiles = append(tomlFiles, file)
		case file.IsComplete() && isHandwrittenSource(f.Path):
			sourceFiles = append(sourceFiles, file)
		}
	}
	result.Notes = content.FormatPatchNotes("the TOML syntax", partialCount)
	if skippedCount := len(sourceFiles) - maxGrammarFileCount; skippedCount > 0 {
		sourceFiles = sourceFiles[:maxGrammarFileCount]
		result.Notes = append(result.Notes, fmt.Sprintf("The syntax of %s went unchecked: the limit is %d source files.", text.FormatCount(skippedCount, "file"), maxGrammarFileCount))
	}
	results := make([]judge.Result, len(tomlFiles)+len(sourceFiles))
	parallel.EachContext(ctx, len(results), func(i int) {
		if i < len(tomlFiles) {
			results[i] = checkTOML(tomlFiles[i])
		} else {
			results[i] = checkGrammar(sourceFiles[i-len(tomlFiles)])
		}
	})
	for _, fileResult := range results {
		result.Add(fileResult)
	}
	return result
}
