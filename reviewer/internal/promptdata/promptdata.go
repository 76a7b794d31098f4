// Package promptdata renders what the finder's and the verifier's prompts share:
// code with the checks' findings in it, and the instructions for its files.
package promptdata

import (
	"fmt"
	"strings"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/excerpt"
	"github.com/org/loopward/reviewer/internal/instructions"
	"github.com/org/loopward/reviewer/internal/retrieval"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

// maxChecksPerFile bounds the deterministic findings that are shown with one file.
const maxChecksPerFile = 8

// Builder is safe for concurrent use.
type Builder struct {
	Sources      *source.Set
	Retriever    *retrieval.Retriever
	Instructions *instructions.Set
	// ChecksByPath has the deterministic findings.
	ChecksByPath map[string][]judge.Finding
	// WithdrawalNotice names the files that an earlier push added and this one removed.
	WithdrawalNotice string
}

// HasChecks reports whether the checks found anything in a file.
func (b *Builder) HasChecks(file *source.File) bool { return len(b.ChecksByPath[file.Path]) > 0 }

// RenderInstructions returns the end of a system prompt about these files.
func (b *Builder) RenderInstructions(files []*source.File) string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return b.Instructions.Render(paths)
}

// RenderCode renders an excerpt, and after each file under review the checks'
// findings on its visible lines. If askQuestions is true, notes on tests are questions.
func (b *Builder) RenderCode(code *excerpt.Excerpt, askQuestions bool) string {
	return code.Render(func(file *source.File) string {
		if len(code.ListReviewedRows(file)) == 0 {
			return ""
		}
		var lines []string
		for _, check := range b.ChecksByPath[file.Path] {
			isVisible := check.Line == 0 || code.IsVisible(file, min(file.View().FindRow(check.Line), len(file.View().Rows)-1))
			if !isVisible || len(lines) == maxChecksPerFile {
				continue
			}
			format := "A check already reports line %d: %s\n"
			if askQuestions && isTestNote(check) {
				format = "A check asks about line %d: %s Does the rest of the change justify this? Report it if it hides a regression or leaves behaviour unchecked.\n"
			}
			lines = append(lines, fmt.Sprintf(format, check.Line, b.Sources.Summarize(check.Rule+": "+check.Message, modelrecord.MaxBriefBytes)))
		}
		return strings.Join(lines, "")
	})
}

// isTestNote reports whether a finding on a test neither blocks nor raises a gate.
func isTestNote(check judge.Finding) bool {
	return check.Family() == "tests" && check.Gate == "" && !check.Blocks(judge.DefaultThreshold)
}
