package lint

import (
	"cmp"
	"fmt"
	"strings"
)

// diagnostic is a result in reviewdog's format. The top-level object of rdjson has the
// same source and severity fields, which are defaults.
type diagnostic struct {
	Message  string
	Severity rdSeverity
	Source   struct{ Name string }
	Code     struct{ Value string }
	Location struct {
		Path  string
		Range struct{ Start, End struct{ Line int } }
	}
}

// rdSeverity is a protobuf enum, which JSON may give by name or by number.
type rdSeverity string

func (s *rdSeverity) UnmarshalJSON(raw []byte) error {
	switch name := strings.ToLower(strings.Trim(string(raw), `"`)); name {
	case "0", "null", "unknown_severity":
	case "2":
		*s = "warning"
	case "3":
		*s = "info"
	default:
		*s = rdSeverity(name)
	}
	return nil
}

// getFieldPointer returns the decoding target for the top-level JSON field called
// name.
func (d *diagnostic) getFieldPointer(name string) any {
	switch name {
	case "message":
		return &d.Message
	case "severity":
		return &d.Severity
	case "source":
		return &d.Source
	case "code":
		return &d.Code
	case "location":
		return &d.Location
	}
	return &discardedValue{}
}

func (r *Report) readDiagnostic(s jsonStream) error {
	var d diagnostic
	if err := s.Decode(&d); err != nil {
		return err
	}
	if d.Location.Path == "" && (d.Message == "" || d.Location.Range.Start.Line > 0) {
		return fmt.Errorf("%w: a diagnostic lacks the location.path field of rdjson", ErrNotReport)
	}
	return r.addResult(d.toResult())
}

// toResult converts d. If d has no severity, it leaves severity empty for
// applyDefaults.
func (d *diagnostic) toResult() result {
	res := result{
		tool: d.Source.Name, code: d.Code.Value, message: d.Message,
		path: d.Location.Path, line: d.Location.Range.Start.Line, endLine: d.Location.Range.End.Line,
	}
	if d.Severity != "" {
		res.severity = parseSeverity(string(d.Severity))
	}
	return res
}

// applyDefaults copies the source and severity of d to each result in which they are
// empty.
func (d *diagnostic) applyDefaults(results []result) {
	for i := range results {
		res := &results[i]
		res.tool = cmp.Or(res.tool, d.Source.Name)
		res.severity = cmp.Or(res.severity, parseSeverity(string(d.Severity)))
	}
}
