package pipeline

import (
	"slices"
	"sort"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	maxQuotedLines     = 4
	maxQuotedLineBytes = 240
	// maxMaskedLineBytes is far above maxQuotedLineBytes, so that a secret which
	// the first truncation makes unrecognisable is removed by the second.
	maxMaskedLineBytes = 8 << 10
)

// prepareResult returns result as it is stored: findings have their ids, their
// quoted code and the policy's action, and all text but their paths is masked. Masking
// here precedes the truncation of that text in the verdict's reasons and the ledger.
func prepareResult(in *input, result judge.Result, channel judge.Channel, masker *outputMasker) judge.Result {
	filesByPath := make(map[string]*change.File, len(in.Change.Files))
	oldPaths := map[string]string{}
	for _, file := range in.Change.Files {
		filesByPath[file.Path] = file
		oldPaths[file.Path] = file.OldPath
	}
	findings := slices.Clone(result.Findings)
	judge.AssignIDs(findings)
	for i := range findings {
		finding := &findings[i]
		finding.Channel = channel
		finding.Anchor = ""
		// The line of a secret that raises a gate may be in an earlier commit.
		isLineInDiff := finding.Family() != "secret" || finding.Gate == ""
		if file := filesByPath[finding.Path]; finding.Quote == "" && file != nil && file.IsText() && isLineInDiff {
			finding.Quote = quoteLines(file, *finding, masker.maskText)
		}
	}
	result.Findings = in.Policy.ApplyActions(findings, oldPaths)
	result.Masker = nil
	masked := maskValue(masker, result)
	for i, finding := range result.Findings {
		masked.Findings[i].Path = finding.Path
		if masked.Findings[i].Fix != finding.Fix {
			masked.Findings[i].Fix = "" // applying it would write the redaction into the file
		}
	}
	return masked
}

// quoteLines returns the first lines of finding, if the diff of file has them.
func quoteLines(file *change.File, finding judge.Finding, mask func(string) string) string {
	hunkIndex := sort.Search(len(file.Hunks), func(i int) bool { return file.Hunks[i].NewStart > finding.Line }) - 1
	if hunkIndex < 0 || finding.Line == 0 {
		return ""
	}
	hunk := file.Hunks[hunkIndex]
	lastLine := min(max(finding.Line, finding.EndLine), finding.Line+maxQuotedLines-1)
	var lines []string
	for _, line := range hunk.Lines[min(finding.Line-hunk.NewStart, len(hunk.Lines)):] {
		if line.New > lastLine {
			break
		}
		if line.New >= finding.Line {
			masked := mask(text.Truncate(line.Text, maxMaskedLineBytes))
			lines = append(lines, text.Truncate(masked, maxQuotedLineBytes))
		}
	}
	return strings.Join(lines, "\n")
}
