// Package conflicts reports the markers of unresolved merge conflicts.
package conflicts

import (
	"context"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/paths"
)

const ruleMarker = "conflict/marker"

// Check reports the conflict markers on added lines.
var Check = judge.Check{
	Name:  "conflict",
	Rules: []judge.Rule{{ID: ruleMarker, Action: judge.ActionBlock, Description: "A marker of an unresolved merge conflict."}},
	Run:   findConflicts,
}

// markerWidth is the default width of git's conflict markers. The
// conflict-marker-size attribute and nested conflicts increase it.
const markerWidth = 7

// marker is a line that starts with a run of <, = or >.
type marker struct {
	line     change.Line
	char     byte
	width    int
	hasLabel bool
}

func findConflicts(ctx context.Context, input judge.Input) judge.Result {
	c := input.Change
	var result judge.Result
	for _, f := range c.Files {
		if ctx.Err() != nil {
			break
		}
		if !f.IsText() {
			continue
		}
		f, err := content.New(c, f).DecodeDiff()
		if err != nil {
			result.Add(content.NewGapResult("conflict", f, err))
			continue
		}
		isExistingLine := content.NewExistingLineMatcher(f)
		var fenced map[int]bool
		for _, line := range findConflictStarts(findMarkers(f)) {
			if isExistingLine(line) {
				continue
			}
			finding := judge.Finding{
				Rule: ruleMarker, Severity: judge.High, Path: f.Path, Line: line.New, Anchor: line.Text,
				Message: "This is a marker from an unresolved merge conflict. Resolve the conflict and remove its markers.",
			}
			if fenced == nil {
				fenced = findFencedLines(c, f)
			}
			if paths.IsFixture(f.Path) || fenced[line.New] {
				finding.Severity = judge.Medium
				finding.Message = "This is a conflict marker in a fixture or a code sample. Unless it is meant to be there, resolve the conflict."
			}
			result.Findings = append(result.Findings, finding)
		}
	}
	return result.Truncate("Conflict markers")
}

func findMarkers(f *change.File) []marker {
	var markers []marker
	for l := range f.Lines(change.Add) {
		line := strings.TrimPrefix(l.Text, "\ufeff")
		if len(line) < markerWidth || (line[0] != '<' && line[0] != '=' && line[0] != '>') {
			continue
		}
		rest := strings.TrimLeft(line, line[:1])
		if width := len(line) - len(rest); width >= markerWidth && (rest == "" || rest[0] == ' ') {
			markers = append(markers, marker{l, line[0], width, strings.TrimSpace(rest) != ""})
		}
	}
	return markers
}

// findConflictStarts returns one line for each conflict. An unlabelled marker
// may be a heading's underline, so it counts only if all three markers are present.
func findConflictStarts(markers []marker) []change.Line {
	var starts []change.Line
	inConflict := false
	for i, m := range markers {
		isGitMarker := m.width == markerWidth && m.hasLabel
		switch {
		case m.char == '<' && (isGitMarker || isCompleteConflict(markers[i:])):
			starts = append(starts, m.line)
			inConflict = true
		case m.char == '>' && isGitMarker && !inConflict:
			starts = append(starts, m.line)
		case m.char == '>':
			inConflict = false
		}
	}
	return starts
}

func isCompleteConflict(markers []marker) bool {
	return len(markers) >= 3 && markers[1].char == '=' && markers[2].char == '>' && !markers[1].hasLabel &&
		markers[0].width == markers[1].width && markers[0].width == markers[2].width
}

// findFencedLines returns the lines of a Markdown file that are in a code block.
func findFencedLines(c *change.Change, f *change.File) map[int]bool {
	fenced := map[int]bool{}
	file := content.New(c, f)
	if ext := paths.GetExtension(f.Path); (ext != ".md" && ext != ".mdx") || (!file.IsComplete() && !file.HasOnlyLeadingHunk()) {
		return fenced
	}
	source, _ := file.ReadAfter() // on a read error no line is fenced, so every marker blocks
	lineNumber := 0
	inFence := false
	for line := range strings.Lines(string(source)) {
		lineNumber++
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inFence = !inFence
		} else if inFence {
			fenced[lineNumber] = true
		}
	}
	return fenced
}
