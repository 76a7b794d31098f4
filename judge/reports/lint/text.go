package lint

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// textPatterns classifies the lines that are not results.
type textPatterns struct{ clean, summary, excerpt, progress, exitStatus, failure, warning *regexp.Regexp }

var getTextPatterns = sync.OnceValue(func() textPatterns {
	compileAlternatives := func(alternatives ...string) *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:` + strings.Join(alternatives, "|") + `)`)
	}
	return textPatterns{
		clean: compileAlternatives(`All checks passed!$`, `0 issues\.$`, `Success: no issues found`, `(?:\[INFO\] )?BUILD SUCCESS`, `Build succeeded`,
			"Finished [`a-z].* in ", `Found 0 (?:errors|warnings and 0 errors)`, `0 errors, 0 warnings`, `No syntax errors detected`, `\[OK\] No errors`,
			`\d+ files? inspected, no offenses detected`, `Your code has been rated at 10`, `\d+ files? already formatted$`, `All matched files use Prettier`),
		summary: compileAlternatives(`Found \d+ (?:errors?|warnings?|diagnostics?)`, `\d+ issues?[:.]$`, `✖ \d+ problems?`, `\d+ problems?$`, `\d+ files? inspected, `,
			`\d+ (?:errors?|warnings?)(?:(?:,| and) \d+ \w+)*(?: generated\.)?$`, `Your code has been rated`, `warning: .* generated \d+ warning`, `warning: \d+ warnings? emitted`),
		excerpt: compileAlternatives(`\d* *\|`, `[\^~]+[\^~ ]*$`, `\.\.\.$`, `(?:= )?(?:help|note|Note): `, `\* \w+: \d+$`, `\S+: In (?:\w+ )?function `, `In file included from `),
		progress: compileAlternatives(`[>$+#] `, `\[INFO\]`, `level=info `, `go: downloading `, `(?:Compiling|Checking|Downloading|Downloaded|Updating|Locking|Inspecting) `,
			`g?make(?:\[\d+\])?: (?:Entering|Leaving) `, `(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+) `, `\d+ actionable tasks?: `, `Starting a Gradle Daemon`,
			`Determining projects to restore`, `Restored `, `All projects are up-to-date`, `\S+ -> \S+$`, `\d+ (?:Warning|Error)\(s\)$`, `Time Elapsed `, `(?:MSBuild version|yarn run) `, `Done in `,
			`\[\*\] \d+ fixable`, `No fixes available`, `\d+ errors? and \d+ warnings? potentially fixable`, `Errors +Files$`, `\*+ Module `, `[-=.*CWEF]+$`, `Offenses:$`,
			`For more information about `, `Some errors have detailed explanations`),
		exitStatus: compileAlternatives(`exit status 1$`, `g?make(?:\[\d+\])?: \*\*\* .*Error [12]$`, `ELIFECYCLE .*exit code [12]`, `error Command failed with exit code [12]\.`,
			`error: (?:aborting due to|could not compile) `, `Errors parsing `),
		failure: regexp.MustCompile(`(?i)\b(?:\w*errors?|err|erro|fail\w*|fatal|panic\w*|\w*exception|traceback|killed|terminated|abort\w*|crash\w*|segmentation|out of memory|` +
			`can['’]?t|cannot|could ?n[o']t|unable|not found|no such|denied|timeout|timed out|deadline|interrupt\w*|no (?:\w+ )?files)\b`),
		warning: compileAlternatives(`(?i)level=warn`, `(?i)\[?warn(?:ing)?\b`, `npm (?:warn|notice) `),
	}
})

// textReader classifies each line of a text report. The report is complete only if that
// accounts for all of it: a tool that crashes can still print results or "0 issues".
type textReader struct {
	report                   *Report
	previousLine, headerLine string
	// inExcerpt is true while the lines since the last result can be its code excerpt.
	inExcerpt                                bool
	hasCleanLine, hasSummary                 bool
	failureLine, exitStatusLine, unknownLine string
	seenResults                              map[result]bool
}

// readText parses compiler and linter output. It returns ErrNotReport if text has
// neither a result nor a line that reports a clean run.
func (r *Report) readText(text string) error {
	r.Format = "text"
	reader := textReader{report: r, seenResults: map[result]bool{}}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		nextLine := ""
		if i+1 < len(lines) {
			nextLine = lines[i+1]
		}
		if err := reader.readLine(strings.TrimRight(line, " \r"), strings.TrimRight(nextLine, " \r")); err != nil {
			return err
		}
	}
	if len(r.results) == 0 && !reader.hasCleanLine {
		return fmt.Errorf(`%w: no line has the format "file:line:col: message"`, ErrNotReport)
	}
	r.incompleteReason = reader.findIncompleteReason()
	return nil
}

func (t *textReader) readLine(line, nextLine string) error {
	if line == "" {
		return nil
	}
	res, isResult := parseLine(line, t.previousLine, t.headerLine)
	t.previousLine = line
	if !isIndented(line) {
		t.headerLine = line
	}
	if !isResult {
		t.classifyLine(line, nextLine)
		return nil
	}
	t.inExcerpt = true
	// MSBuild and Maven repeat each diagnostic in their summaries.
	if isRepeatable := strings.HasSuffix(line, "]") || strings.HasPrefix(line, "["); isRepeatable {
		if t.seenResults[res] {
			return nil
		}
		t.seenResults[res] = true
	}
	return t.report.addResult(res)
}

func (t *textReader) classifyLine(line, nextLine string) {
	patterns := getTextPatterns()
	wasInExcerpt := t.inExcerpt
	t.inExcerpt = false
	switch {
	case strings.Contains(line, "errors prevented further checking"): // mypy's summary
		t.failureLine = cmp.Or(t.failureLine, line)
	case patterns.clean.MatchString(line):
		t.hasCleanLine = true
		t.hasSummary = true
	case patterns.summary.MatchString(line):
		t.hasSummary = true
		t.inExcerpt = true // a table of counts may follow
	case patterns.exitStatus.MatchString(line):
		t.exitStatusLine = cmp.Or(t.exitStatusLine, line)
	case patterns.excerpt.MatchString(line), wasInExcerpt && (isIndented(line) || isUnderline(nextLine)):
		t.inExcerpt = true
	case isIndented(nextLine) && startsResult(line, nextLine):
	case patterns.progress.MatchString(line) && !strings.Contains(line, "FAIL"):
	case patterns.failure.MatchString(line):
		t.failureLine = cmp.Or(t.failureLine, line)
	case patterns.warning.MatchString(line):
		t.inExcerpt = true
	default:
		t.unknownLine = cmp.Or(t.unknownLine, line)
	}
}

// startsResult reports whether line is the message or the path of a result on nextLine.
func startsResult(line, nextLine string) bool {
	_, isResult := parseLine(nextLine, line, line)
	_, isComplete := parseLine(nextLine, "", "")
	return isResult && !isComplete
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
}

func isUnderline(line string) bool { return line != "" && strings.Trim(line, " \t^~") == "" }

func (t *textReader) findIncompleteReason() string {
	hasError := t.report.HasErrors()
	switch {
	case t.failureLine != "":
		return describeFailureLine(t.failureLine)
	case t.exitStatusLine != "" && !hasError:
		return describeFailureLine(t.exitStatusLine)
	case t.unknownLine != "" && (len(t.report.results) == 0 || !t.hasSummary):
		return "it is not recognised as the complete output of a linter; write only the linter's output to it, or use SARIF. Unrecognised line: " + t.unknownLine
	}
	return ""
}

func describeFailureLine(line string) string {
	return "the tool that wrote it failed, so results may be missing; fix that and run it again. It says: " + strings.TrimSpace(line)
}

// readTrailer checks the text that follows a structured report for a failure of the tool.
func (r *Report) readTrailer(text string) {
	reader := textReader{report: r, hasSummary: true}
	for line := range strings.Lines(text) {
		if line := strings.TrimRight(line, " \r\n"); line != "" {
			reader.classifyLine(line, "")
		}
	}
	reader.unknownLine = ""
	r.incompleteReason = cmp.Or(r.incompleteReason, reader.findIncompleteReason())
}
