// Package retrieval adds context to an excerpt, within a budget: the rest of
// each changed file, the users of what changed, the definitions of what the new
// code refers to, and other implementations of it.
package retrieval

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/reviewer/internal/excerpt"
	"github.com/org/loopward/reviewer/internal/source"
)

const (
	// ownFilesPercent of the budget is reserved for the changed files themselves.
	ownFilesPercent = 55
	// A function of up to maxFunctionLines is shown in full. Of a longer one,
	// the signature and NearRows on each side of the change are.
	maxFunctionLines = 150
	// NearRows is the radius of the window around a line.
	NearRows = 12
	// maxHeaderLines bounds the imports that are shown of a partly shown file.
	maxHeaderLines = 50
	// maxDataFileBytes bounds what is added to show a file that is not code in full.
	maxDataFileBytes = 3000
)

// Retriever finds context for one review. It is safe for concurrent use.
type Retriever struct {
	set      *source.Set
	indexes  parallel.Memo[int, *index]
	outlines parallel.Memo[*source.File, outline]
}

// New returns a retriever that has read nothing yet.
func New(set *source.Set) *Retriever { return &Retriever{set: set} }

func (r *Retriever) getOutline(file *source.File) outline {
	return r.outlines.Get(file, func() outline { return buildOutline(file) })
}

// Reference is a line that a model cited.
type Reference struct {
	Path string
	Line int
}

// AddContext adds at most maxBytes of context to an excerpt. The code at the
// references comes first.
func (r *Retriever) AddContext(ctx context.Context, code *excerpt.Excerpt, references []Reference, maxBytes int) {
	if maxBytes <= 0 {
		return
	}
	files := code.ListFiles()
	s := &selection{Retriever: r, code: code, remainingBytes: maxBytes}
	for _, reference := range references {
		file := r.set.Open(reference.Path)
		s.add(file, r.findSurroundings(file, reference.Line, 2*NearRows)...)
	}

	relatedBytes := s.remainingBytes * (100 - ownFilesPercent) / 100
	s.remainingBytes -= relatedBytes
	for _, file := range files {
		s.addEnclosingFunctions(file)
	}
	s.addFullFiles(files)
	for _, file := range files {
		s.addHeader(file)
	}

	s.remainingBytes += relatedBytes
	if r.set.Head != nil {
		s.addRelatedCode(ctx, files)
	}
	s.addFullFiles(files)
}

// selection is one call of AddContext.
type selection struct {
	*Retriever
	code           *excerpt.Excerpt
	remainingBytes int
}

// add shows all the spans if they fit the budget, and returns the bytes used.
func (s *selection) add(file *source.File, spans ...source.Span) int {
	size := 0
	for _, span := range spans {
		size += s.code.Measure(file, span)
	}
	if size == 0 || size > s.remainingBytes {
		return 0
	}
	for _, span := range spans {
		s.code.AddContext(file, span)
	}
	s.remainingBytes -= size
	return size
}

// findSurroundings returns the innermost declaration around a line if it has at
// most maxLines lines, or else a window, and the signatures that enclose it.
func (r *Retriever) findSurroundings(file *source.File, line, maxLines int) (spans []source.Span) {
	view := file.View()
	radius := min(NearRows, maxLines/3)
	body := view.FindSpan(line-radius, line+radius)
	for _, enclosing := range r.getOutline(file).findEnclosing(line) {
		if enclosing.countLines() <= maxLines && enclosing.lastLine > enclosing.line {
			body = view.FindSpan(enclosing.firstLine, enclosing.lastLine)
			break
		}
		spans = append(spans, view.FindSpan(enclosing.line, enclosing.line))
	}
	return append(spans, body)
}

func (s *selection) addEnclosingFunctions(file *source.File) {
	view := file.View()
	if getFamily(file.Path) == noFamily || s.code.Measure(file, source.Span{To: len(view.Rows)}) == 0 {
		return
	}
	previousRow := -1
	for _, row := range s.code.ListReviewedRows(file) {
		if !source.IsChangedLine(view.Rows[row]) || (previousRow >= 0 && row-previousRow <= excerpt.MarginRows) {
			continue
		}
		previousRow = row
		if s.add(file, s.findSurroundings(file, view.Rows[row].New, maxFunctionLines)...) == 0 {
			s.add(file, s.findSurroundings(file, view.Rows[row].New, 2*NearRows)...)
		}
	}
}

// addFullFiles shows files in full: code before tests, and the cheapest first.
func (s *selection) addFullFiles(files []*source.File) {
	costs := map[*source.File]int{}
	for _, file := range files {
		costs[file] = s.code.Measure(file, source.Span{To: len(file.View().Rows)})
		if source.IsTest(file.Path) {
			costs[file] *= 3
		}
	}
	for _, file := range slices.SortedStableFunc(slices.Values(files), func(a, b *source.File) int { return cmp.Compare(costs[a], costs[b]) }) {
		if getFamily(file.Path) != noFamily || costs[file] <= maxDataFileBytes {
			s.add(file, source.Span{To: len(file.View().Rows)})
		}
	}
}

// addHeader shows the lines before a file's first declaration, which has its imports.
func (s *selection) addHeader(file *source.File) {
	if declarations := s.getOutline(file); len(declarations) > 0 {
		firstLine := file.CountLicenseRows() + 1
		s.add(file, file.View().FindSpan(firstLine, min(declarations[0].firstLine-1, firstLine+maxHeaderLines)))
	}
}
