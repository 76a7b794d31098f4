package retrieval

import (
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/source"
)

// symbol is a name that the change declares, alters or refers to.
type symbol struct {
	name string
	// origin is the changed file in which it was found.
	origin *source.File
	// weight is from 0 to 1: how likely its context is to matter.
	weight float64
}

// symbolList keeps one symbol for each name, with its highest weight.
type symbolList struct {
	symbols []symbol
	indexes map[string]int
}

func (l *symbolList) add(name string, origin *source.File, weight float64) {
	if len(name) < minNameBytes || getKeywordKind(name) != notKeyword {
		return
	}
	if source.IsTest(origin.Path) {
		weight /= 3
	}
	if l.indexes == nil {
		l.indexes = map[string]int{}
	}
	if i, found := l.indexes[name]; !found {
		l.indexes[name] = len(l.symbols)
		l.symbols = append(l.symbols, symbol{name, origin, weight})
	} else if weight > l.symbols[i].weight {
		l.symbols[i] = symbol{name, origin, weight}
	}
}

// collectChanged adds the declarations that the rows alter. One whose signature
// changed or disappeared outweighs one whose body changed.
func (r *Retriever) collectChanged(list *symbolList, file *source.File, rows []int) {
	for _, index := range rows {
		row := file.View().Rows[index]
		if !source.IsChangedLine(row) || !source.IsCode(row.Text) {
			continue
		}
		if row.Op == change.Remove {
			list.add(findDeclaredName(row.Text), file, 1)
		}
		if enclosing := r.getOutline(file).findEnclosing(row.New); len(enclosing) > 0 {
			list.add(enclosing[len(enclosing)-1].name, file, 0.7)
		}
	}
}

// MatchUsesOfChanges returns a function that reports whether a line uses one of
// the declarations that the chunks alter.
func (r *Retriever) MatchUsesOfChanges(chunks []*source.Chunk) func(line string) bool {
	var changed symbolList
	for _, chunk := range chunks {
		var rows []int
		for row := chunk.Rows().From; row < chunk.Rows().To; row++ {
			rows = append(rows, row)
		}
		r.collectChanged(&changed, chunk.File, rows)
	}
	return func(line string) bool {
		for _, identifier := range scanIdentifiers(line) {
			if _, isChanged := changed.indexes[identifier]; isChanged && isUse(line, identifier) {
				return true
			}
		}
		return false
	}
}

// collectReferenced adds the names that the changed rows call, construct or
// read, and the base types of the classes that they are in.
func (r *Retriever) collectReferenced(list *symbolList, file *source.File, rows []int) {
	view := file.View()
	var signatureLines []int
	for _, index := range rows {
		row := view.Rows[index]
		if !source.IsChangedLine(row) || !source.IsCode(row.Text) || len(row.Text) > source.MaxContextLineBytes {
			continue
		}
		weight := 1.0
		if row.Op == change.Remove {
			weight = 0.5
		}
		collectLine(list, file, row.Text, weight)
		for _, enclosing := range r.getOutline(file).findEnclosing(row.New) {
			if !slices.Contains(signatureLines, enclosing.line) {
				signatureLines = append(signatureLines, enclosing.line)
			}
		}
	}
	for _, line := range signatureLines {
		if rows := view.FindSpan(line, line); rows.To > rows.From {
			collectLine(list, file, view.Rows[rows.To-1].Text, 0.7)
		}
	}
}

func collectLine(list *symbolList, file *source.File, line string, weight float64) {
	code := source.StripComments(file.Path, line)
	declared := findDeclaredName(line)
	for offset, name := range scanIdentifiers(code) {
		switch {
		case name == declared, strings.Count(code[:offset], `"`)%2 == 1:
		case strings.HasPrefix(code[offset+len(name):], "("):
			list.add(name, file, weight)
		case isTypeName(name):
			list.add(name, file, 0.6*weight)
		case strings.HasSuffix(code[:offset], "."):
			list.add(name, file, 0.5*weight)
		case strings.Contains(name, "_") || name != strings.ToLower(name):
			list.add(name, file, 0.3*weight)
		}
	}
}
