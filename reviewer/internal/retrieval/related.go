package retrieval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/source"
)

const (
	// minScore leaves part of the budget unused rather than fill it with noise.
	minScore = 0.12

	maxUsesPerFile     = 2
	maxUserLines       = 24
	maxDefinitionLines = 50
	// maxCandidates bounds the files that are read and parsed for one prompt.
	maxCandidates = 120
	// minCandidateBytes is the least budget for which another file is opened.
	minCandidateBytes = 300
)

// candidate is a file that declares or uses a name.
type candidate struct {
	name, path string
	isUse      bool
	score      float64
}

// addRelatedCode adds users, definitions and other implementations, best first.
func (s *selection) addRelatedCode(ctx context.Context, files []*source.File) {
	var changed, referenced symbolList
	for _, file := range files {
		if getFamily(file.Path) != noFamily {
			rows := s.code.ListReviewedRows(file)
			s.collectChanged(&changed, file, rows)
			s.collectReferenced(&referenced, file, rows)
		}
	}
	ranker := &ranker{ctx: ctx, Retriever: s.Retriever}
	var candidates []candidate
	for _, symbol := range changed.symbols {
		candidates = append(candidates, ranker.findUsers(symbol)...)
		candidates = append(candidates, ranker.findOtherImplementations(symbol)...)
	}
	for _, symbol := range referenced.symbols {
		candidates = append(candidates, ranker.findDefinitions(symbol)...)
	}
	sortByScore(candidates)
	for _, next := range candidates[:min(len(candidates), maxCandidates)] {
		if s.remainingBytes < minCandidateBytes || next.score < minScore {
			return
		}
		if next.isUse {
			s.addUses(next)
		} else {
			s.addDefinitions(next)
		}
	}
}

func sortByScore(candidates []candidate) {
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
}

func (s *selection) addUses(user candidate) {
	file := s.set.Open(user.path)
	useCount := 0
	for index, row := range file.View().Rows {
		if row.Op == change.Remove || s.code.IsVisible(file, index) || !isUse(row.Text, user.name) {
			continue
		}
		s.add(file, s.findSurroundings(file, row.New, maxUserLines)...)
		useCount++
		if useCount == maxUsesPerFile {
			return
		}
	}
}

func isUse(line, name string) bool {
	code := strings.TrimSpace(line)
	isImport := code == name+"," || slices.ContainsFunc([]string{"import ", "from ", "use ", "using "}, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
	return containsIdentifier(code, name) && source.IsCode(code) && !isImport && findDeclaredName(line) != name
}

// addDefinitions shows the start of up to two declarations, to allow for an overload.
func (s *selection) addDefinitions(definition candidate) {
	file := s.set.Open(definition.path)
	declarations := s.getOutline(file)
	shownCount := 0
	for _, declared := range declarations {
		if declared.name != definition.name || shownCount == 2 {
			continue
		}
		shownCount++
		lineCount := maxDefinitionLines
		if declared.countLines() > 3*maxDefinitionLines {
			lineCount = maxDefinitionLines / 3 // the start of a large class says little
		}
		spans := []source.Span{file.View().FindSpan(declared.firstLine, min(declared.lastLine, declared.line+lineCount))}
		if outermost := declarations.findEnclosing(declared.line); len(outermost) > 1 {
			spans = append(spans, file.View().FindSpan(outermost[0].line, outermost[0].line))
		}
		s.add(file, spans...)
	}
}
