// Package workflows reports the actionlint problems that a change introduces in
// GitHub Actions workflows.
package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rhysd/actionlint"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/paths"
)

// Check reports the problems that actionlint finds in a workflow after the change
// and not before it.
var Check = judge.Check{
	Name:  "workflow",
	Rules: []judge.Rule{{ID: "workflow/*", Action: judge.ActionBlock, Description: "A new problem in a GitHub Actions workflow, named by the actionlint rule that found it."}},
	Run:   checkWorkflows,
}

func checkWorkflows(ctx context.Context, input judge.Input) judge.Result {
	c := input.Change
	var result judge.Result
	getConfig := sync.OnceValue(func() *actionlint.Config {
		config, err := loadActionlintConfig(c.Trusted)
		if err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("Workflows were checked without the base branch's actionlint settings: %v.", err))
		}
		return config
	})
	partialCount := 0
	for _, f := range c.Files {
		if ctx.Err() != nil {
			break
		}
		if !paths.IsWorkflow(f.Path) || !f.IsText() || f.Status == change.Deleted {
			continue
		}
		if file := content.New(c, f); !file.IsComplete() {
			partialCount++
		} else if findings, err := findNewProblems(file, getConfig()); err != nil {
			result.Add(content.NewGapResult("workflow", f, err))
		} else {
			result.Findings = append(result.Findings, findings...)
		}
	}
	result.Notes = append(result.Notes, content.FormatPatchNotes("the workflow syntax", partialCount)...)
	return result.Truncate("Workflows")
}

func loadActionlintConfig(trusted change.Tree) (*actionlint.Config, error) {
	if trusted == nil {
		return nil, nil
	}
	for _, name := range []string{".github/actionlint.yaml", ".github/actionlint.yml"} {
		raw, err := trusted.Read(name)
		if err == nil {
			return actionlint.ParseConfig(text.Decode(raw))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, nil
}

func findNewProblems(file content.File, config *actionlint.Config) ([]judge.Finding, error) {
	after, err := file.ReadAfter()
	if err != nil {
		return nil, err
	}
	problems, err := lintWorkflow(file.Path, after, config)
	if len(problems) == 0 {
		return nil, err
	}
	oldCounts := map[string]int{}
	oldFileParsed := true
	if paths.IsWorkflow(file.OldPath) {
		before, err := file.ReadBefore()
		if err != nil {
			return nil, err
		}
		oldProblems, err := lintWorkflow(file.OldPath, before, config)
		oldFileParsed = err == nil
		for _, p := range oldProblems {
			oldCounts[normalizeProblem(p)]++
			oldFileParsed = oldFileParsed && p.Kind != yamlKind
		}
	}
	added := map[int]int{}
	for l := range file.Lines(change.Add) {
		added[l.New] = 1
	}
	// Among problems with equal keys, those on unchanged lines are treated as pre-existing.
	slices.SortStableFunc(problems, func(a, b *actionlint.Error) int { return cmp.Compare(added[a.Line], added[b.Line]) })
	var findings []judge.Finding
	lines := strings.Split(string(after), "\n")
	for _, p := range problems {
		oldCounts[normalizeProblem(p)]--
		if oldCounts[normalizeProblem(p)] >= 0 || (!oldFileParsed && added[p.Line] == 0) {
			continue
		}
		if severity, report := classifyProblem(p); report {
			findings = append(findings, judge.Finding{
				Rule: "workflow/" + p.Kind, Severity: severity, Path: file.Path, Line: min(p.Line, len(lines)),
				Message: text.Truncate(p.Message, content.MaxQuoteLength), Anchor: normalizeProblem(p) + lines[max(0, min(p.Line, len(lines))-1)],
			})
		}
	}
	return findings, nil
}

var volatileTextPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`line:? ?\d+|col(?:umn)?:\d+|@[\w.-]+"|(?:object type|available \w+ are) .*`)
})

// normalizeProblem returns a key for p without the parts that unrelated edits change:
// positions, an action's version, and the list of valid names.
func normalizeProblem(p *actionlint.Error) string {
	return p.Kind + " " + volatileTextPattern().ReplaceAllString(p.Message, "")
}
