package response

import (
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Verdict is the verifier's unchecked answer on one finding.
type Verdict struct {
	ID, DuplicateOf string
	Ruling          modelrecord.Ruling
	Reason          string
	// Path and Quote give the code that the verdict rests on.
	Path, Quote string
	// Severity, Confidence and Message are zero if the verifier did not set them.
	Severity   judge.Severity
	Confidence float64
	Message    string
}

// VerdictProperties returns the properties of the object that ParseVerdicts reads.
func VerdictProperties() []prompt.Property {
	verdict := prompt.ObjectOf(
		prompt.String.Named("id"), prompt.String.Named("reason"), prompt.String.Named("path"), prompt.String.Named("quote"),
		prompt.EnumOf(modelrecord.Confirmed, modelrecord.Refuted, modelrecord.Duplicate, modelrecord.Fixed).Named("verdict"),
		prompt.String.Named("duplicate_of"), prompt.EnumOf(judge.Severities...).Named("severity"), prompt.Number.Named("confidence"),
		prompt.String.Named("message"),
	)
	return []prompt.Property{prompt.ArrayOf(verdict).Named("verdicts")}
}

// ParseVerdicts reads the verifier's answer.
func ParseVerdicts(reply string) (verdicts []Verdict, err error) {
	parsed, err := parseList(reply, "verdicts")
	for _, item := range parsed.items {
		verdicts = append(verdicts, Verdict{
			ID: item.getKeyword("id"), DuplicateOf: item.getKeyword("duplicate_of"), Ruling: modelrecord.Ruling(item.getKeyword("verdict")),
			Reason: item.getString("reason"), Path: item.getString("path"), Quote: item.getString("quote"),
			Severity: parseSeverity(item.getString("severity")), Confidence: item.getConfidence(), Message: item.getString("message"),
		})
	}
	return verdicts, err
}
