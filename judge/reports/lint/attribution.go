package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/internal/pathmap"
)

// changeIndex decides whether a change causes a result. It reads a file only for an error
// or an ambiguous path.
type changeIndex struct {
	change      *change.Change
	files       map[string]*change.File
	addedLines  map[string][]change.Line
	sourceLines map[string][]string
	getNames    func() changedNames
}

// attribution relates one result to the change.
type attribution struct {
	isCaused bool
	line     int
	anchor   string
	// explanation says why a result outside the added lines is reported.
	explanation string
}

func newChangeIndex(c *change.Change) *changeIndex {
	index := &changeIndex{change: c, files: map[string]*change.File{}, addedLines: map[string][]change.Line{}, sourceLines: map[string][]string{}}
	for _, f := range c.Files {
		index.files[f.Path] = f
	}
	index.getNames = sync.OnceValue(func() changedNames { return findChangedNames(c, index.readLines) })
	return index
}

func (x *changeIndex) attributeResult(file string, res *result) attribution {
	if line, found := x.findAddedLine(file, res); found {
		return attribution{isCaused: true, line: line.New, anchor: line.Text}
	}
	isChanged := x.files[file] != nil
	isBuildError := res.isBuildError()
	if res.severity != judge.High || (!isChanged && !isBuildError) {
		return attribution{}
	}
	sourceLine := ""
	if lines := x.readLines(file); 0 < res.line && res.line <= len(lines) {
		sourceLine = lines[res.line-1]
	}
	a := attribution{line: max(0, res.line), anchor: cmp.Or(sourceLine, res.message)}
	switch {
	case isChanged && isBuildError:
		a.explanation = "A changed file must build, whichever line the error is on."
	case isChanged && res.line <= 0:
		a.explanation = "The error applies to the whole of a changed file."
	case isBuildError:
		if name := x.getNames().findReference(res.message, sourceLine); name != "" {
			a.explanation = fmt.Sprintf("The change removes or alters `%s`.", name)
		}
	}
	a.isCaused = a.explanation != ""
	return a
}

// findAddedLine returns the first added line of file in the range of res. A file-level
// result matches only if the file is new.
func (x *changeIndex) findAddedLine(file string, res *result) (change.Line, bool) {
	f := x.files[file]
	if f == nil {
		return change.Line{}, false
	}
	if res.line <= 0 {
		return change.Line{}, f.Status == change.Added
	}
	lines, isCached := x.addedLines[file]
	if !isCached {
		lines = slices.Collect(f.Lines(change.Add))
		x.addedLines[file] = lines
	}
	i, _ := slices.BinarySearchFunc(lines, res.line, func(l change.Line, n int) int { return cmp.Compare(l.New, n) })
	switch {
	case i < len(lines) && lines[i].New <= max(res.line, res.endLine):
		return lines[i], true
	case f.Status == change.Added && len(lines) > 0:
		// An end-of-file error may have a line number after the last line.
		return lines[len(lines)-1], true
	}
	return change.Line{}, false
}

// readLines returns the lines of file after the change, or nil if it cannot be read.
func (x *changeIndex) readLines(file string) []string {
	lines, isCached := x.sourceLines[file]
	if !isCached && x.change.After != nil {
		if data, err := x.change.After.Read(file); err == nil {
			lines = strings.Split(strings.TrimSuffix(string(text.Decode(data)), "\n"), "\n")
		}
		x.sourceLines[file] = lines
	}
	return lines
}

// selectCandidates narrows the files that the path of res fits. The file relative to the
// repository's root is the default, unless choosing it would hide a result that the
// change causes in a subproject.
func (x *changeIndex) selectCandidates(candidates []pathmap.Candidate, res *result) []pathmap.Candidate {
	if len(candidates) < 2 {
		return candidates
	}
	if slices.ContainsFunc(candidates, func(c pathmap.Candidate) bool { return x.files[c.File] != nil }) {
		candidates = pathmap.FilterPreferred(candidates, func(c pathmap.Candidate) bool { return res.line <= len(x.readLines(c.File)) })
	}
	atRoot := pathmap.FilterPreferred(candidates, pathmap.Candidate.IsRelativeToRoot)
	if x.isCausedInAny(atRoot, res) || !x.isCausedInAny(candidates, res) {
		return atRoot
	}
	return candidates
}

func (x *changeIndex) isCausedInAny(candidates []pathmap.Candidate, res *result) bool {
	return slices.ContainsFunc(candidates, func(c pathmap.Candidate) bool { return x.attributeResult(c.File, res).isCaused })
}
