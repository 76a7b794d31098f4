// Package lint parses lint reports and attributes their results to a change.
package lint

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// MaxResults is the maximum number of results in one report.
const MaxResults = 1_000_000

// ErrNotReport is wrapped by the error that ParseReport returns for an unknown format.
var ErrNotReport = errors.New("not a lint report")

var errTooManyResults = fmt.Errorf("result count exceeds the limit of %d results; lint only the changed files", MaxResults)

// Report is one linter's output.
type Report struct {
	// Name is the report's file name, and Format is the detected format.
	Name, Format string
	results      []result
	// incompleteReason is set if the tool may have failed before it reported everything.
	incompleteReason string
}

// result is one linter diagnostic, independent of the report format.
type result struct {
	tool, code, message string
	// path is the unmodified path from the report. line is 0 for a file-level result.
	path          string
	line, endLine int
	// severity is High for an error.
	severity judge.Severity
	// hasErrorLevel is true if a text report says "error", and isFatal is true if the
	// linter could not parse the file.
	hasErrorLevel, isFatal bool
}

// ParseReport parses data and detects its format from the content. name is the file
// name.
func ParseReport(name string, data []byte) (Report, error) {
	r := Report{Name: name}
	data = text.Decode(data)
	if bytes.Contains(data, []byte("\x1b[")) {
		data = []byte(text.StripANSI(string(data)))
	}
	var err error
	switch trimmed := bytes.TrimSpace(data); {
	case len(trimmed) == 0:
		err = r.readEmpty()
	case trimmed[0] == '<' && !bytes.HasPrefix(trimmed, []byte("<stdin>")):
		err = r.readCheckstyle(data)
	case hasJSONPrefix(trimmed):
		err = r.readJSON(data)
	default:
		err = r.readText(string(data))
	}
	if err != nil {
		return Report{}, err
	}
	return r, nil
}

// readEmpty accepts an empty file as a clean run, unless its extension indicates a
// structured format, which is never empty.
func (r *Report) readEmpty() error {
	switch strings.ToLower(path.Ext(r.Name)) {
	case ".sarif", ".json", ".rdjson", ".xml":
		return errors.New("report file is empty: the tool that writes it did not finish; see its log")
	}
	r.Format = "text"
	return nil
}

func (r *Report) addResult(res result) error {
	if len(r.results) == MaxResults {
		return errTooManyResults
	}
	res.message = strings.TrimSpace(res.message)
	r.results = append(r.results, res)
	return nil
}

// parseSeverity maps a linter's level name to a severity. An empty or unknown level
// counts as an error, as it does for the linter's exit code.
func parseSeverity(level string) judge.Severity {
	switch strings.ToLower(level) {
	case "warning", "warn", "medium", "minor":
		return judge.Medium
	case "note", "info", "information", "notice", "style", "hint", "help", "low", "none", "ignore":
		return judge.Low
	}
	return judge.High
}
