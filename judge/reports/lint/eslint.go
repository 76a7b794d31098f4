package lint

import (
	"fmt"

	"github.com/org/loopward/judge"
)

// eslintErrorSeverity is ESLint's severity value for an error. A warning is 1.
const eslintErrorSeverity = 2

func (r *Report) readESLint(s jsonStream) error {
	r.Format = "ESLint JSON"
	_, err := s.forEachItem(func() error {
		firstIndex := len(r.results)
		path := ""
		hasResults := false
		err := s.forEachField(func(name string) (err error) {
			switch name {
			case "filePath":
				return s.Decode(&path)
			case "messages":
				hasResults, err = s.forEachItem(func() error { return r.readESLintMessage(s) })
				return err
			}
			return s.Decode(&discardedValue{})
		})
		if err == nil && (path == "" || !hasResults) {
			return fmt.Errorf("%w: a JSON array element lacks ESLint's filePath or messages field", ErrNotReport)
		}
		for i := firstIndex; i < len(r.results); i++ {
			r.results[i].path = path
		}
		return err
	})
	return err
}

func (r *Report) readESLintMessage(s jsonStream) error {
	var message struct {
		RuleID, Message         string
		Severity, Line, EndLine int
		Fatal                   bool
	}
	if err := s.Decode(&message); err != nil {
		return err
	}
	res := result{tool: "eslint", code: message.RuleID, message: message.Message, line: message.Line, endLine: message.EndLine, severity: judge.Medium, isFatal: message.Fatal}
	if message.Severity == eslintErrorSeverity || message.Fatal {
		res.severity = judge.High
	}
	return r.addResult(res)
}
