package verifier

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/org/loopward/reviewer/internal/excerpt"
	"github.com/org/loopward/reviewer/internal/findings"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/retrieval"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

// maxPrecedents findings of other pull requests are shown with one batch.
const maxPrecedents = 4

// Precedent is a finding of another pull request that was dismissed or fixed.
type Precedent struct {
	Path, Message string
	IsDismissed   bool
	// Reason is why it was dismissed.
	Reason string
}

// renderBatch shows the findings with their code, the code that may have fixed
// them, and the precedents in the same files.
func (v *Verifier) renderBatch(ctx context.Context, batch []*findings.Finding, contextBytes int) string {
	sources := v.Data.Sources
	code := excerpt.New(sources, nil)
	code.MarkAllChanges = true
	var references []retrieval.Reference
	var questions strings.Builder
	for _, finding := range batch {
		if file := sources.Get(finding.Path); file != nil {
			code.Add(file, file.View().Expand(findRows(file, finding), retrieval.NearRows))
		}
		references = append(references, parseReferences(finding.Evidence)...)
		questions.WriteString(v.formatFinding(finding))
	}
	v.addChunks(code, batch, contextBytes)
	v.Data.Retriever.AddContext(ctx, code, references, contextBytes)
	return v.Data.RenderCode(code, false) + code.RenderOtherFiles() + v.Data.WithdrawalNotice + questions.String() + v.formatPrecedents(batch)
}

func findRows(file *source.File, finding *findings.Finding) source.Span {
	if finding.Location != nil {
		return finding.Location.Rows
	}
	return source.RowSpan(min(file.View().FindRow(finding.Line), len(file.View().Rows)-1))
}

// addChunks adds up to maxBytes of the change: first the chunks that may have
// fixed a finding, and then the others in the findings' files.
func (v *Verifier) addChunks(code *excerpt.Excerpt, batch []*findings.Finding, maxBytes int) {
	sources := v.Data.Sources
	for _, chunk := range sources.Chunks {
		mayHaveFixed := func(finding *findings.Finding) bool {
			file := sources.Get(finding.Path)
			isNew := chunk.Changed || (finding.Undecided && chunk.File == file)
			return finding.NeedsRecheck() && isNew && (chunk.File == file || file == nil || finding.Addressed)
		}
		if chunk.Size <= maxBytes && slices.ContainsFunc(batch, mayHaveFixed) {
			code.Add(chunk.File, chunk.Rows())
			maxBytes -= chunk.Size
		}
	}
	maxBytes /= 2
	for _, file := range code.ListFiles() {
		for _, chunk := range file.Chunks {
			if size := code.Measure(file, chunk.Rows()); size <= maxBytes {
				code.AddContext(file, chunk.Rows())
				maxBytes -= size
			}
		}
	}
}

var referencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([^:]+):L?(\d{1,9})`) })

func parseReferences(evidence []string) (references []retrieval.Reference) {
	for _, item := range evidence {
		if match := referencePattern().FindStringSubmatch(item); match != nil {
			line, _ := strconv.Atoi(match[2])
			references = append(references, retrieval.Reference{Path: match[1], Line: line})
		}
	}
	return references
}

func (v *Verifier) formatFinding(finding *findings.Finding) string {
	history := "new"
	switch {
	case finding.Location == nil:
		history = "from an earlier round, and its code has been edited or is gone"
	case finding.NeedsRecheck():
		history = "from an earlier round, and its code is still there"
	}
	claim := finding.Message
	if finding.SecondMessage != "" {
		claim += "\nIt also stands if this holds: " + finding.SecondMessage
	}
	sources := v.Data.Sources
	return fmt.Sprintf("Finding %s at %s:%d, %s, %s\n%s\n", finding.ID, sources.FormatPath(finding.Path), finding.Line, finding.Severity, history,
		prompt.Quote(sources.Mask(claim+"\nCode:\n"+finding.Quote)))
}

func (v *Verifier) formatPrecedents(batch []*findings.Finding) string {
	summarize := func(value string) string { return v.Data.Sources.Summarize(value, modelrecord.MaxBriefBytes) }
	paths := listPaths(batch)
	var dismissed, fixed []string
	for _, precedent := range v.Precedents {
		if !slices.Contains(paths, precedent.Path) {
			continue
		}
		line := "In another pull request: " + summarize(precedent.Path+": "+precedent.Message)
		if precedent.IsDismissed {
			dismissed = append(dismissed, fmt.Sprintf("%s (dismissed: %s)\n", line, summarize(precedent.Reason)))
		} else {
			fixed = append(fixed, line+" (fixed by the author)\n")
		}
	}
	// Dismissals are more informative, but one slot is kept for a fix.
	lines := slices.Concat(dismissed[:min(len(dismissed), maxPrecedents-min(1, len(fixed)))], fixed)
	return strings.Join(lines[:min(len(lines), maxPrecedents)], "")
}
