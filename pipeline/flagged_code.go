package pipeline

import (
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

// flaggedContextLines is the distance from a finding within which an edit counts as an attempt to fix it.
const flaggedContextLines = 3

// collectFlaggedCode returns convergence.Run.FlaggedCode. It omits a finding whose
// fix can be anywhere, such as a failing test or an error in an unchanged file.
func collectFlaggedCode(c *change.Change, findings []judge.Finding, threshold float64) map[string]string {
	filesByPath := make(map[string]*change.File, len(c.Files))
	for _, file := range c.Files {
		filesByPath[file.Path] = file
	}
	codeByID := map[string]string{}
	for _, finding := range findings {
		file := filesByPath[finding.Path]
		switch {
		case !finding.Blocks(threshold) || file == nil || finding.Family() == "evidence":
		case finding.Line == 0 || finding.Family() == "syntax": // a parser reports an error far from its cause
			codeByID[finding.ID] = file.ID()
		default:
			codeByID[finding.ID] = joinDiffLines(file, finding.Line-flaggedContextLines, max(finding.Line, finding.EndLine)+flaggedContextLines)
		}
	}
	return codeByID
}

// joinDiffLines returns the lines firstLine to lastLine of the new file that its diff contains.
func joinDiffLines(file *change.File, firstLine, lastLine int) string {
	var lines []string
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines[min(max(0, firstLine-hunk.NewStart), len(hunk.Lines)):] {
			if line.New > lastLine {
				break
			}
			if line.New >= max(1, firstLine) {
				lines = append(lines, line.Text)
			}
		}
	}
	return strings.Join(lines, "\n")
}
