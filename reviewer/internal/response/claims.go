package response

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/prompt"
)

// Categories lists the kinds of defect that the prompt asks for.
var Categories = []string{"logic", "contract", "concurrency", "security", "data", "performance", "test", "documentation"}

// Claim is a defect as a model reports it, before its quotation is checked.
type Claim struct {
	Path                string
	Line                int
	Severity            judge.Severity
	Quote, Message, Fix string
	Category            string
	// Confidence is 0 if the model gave none.
	Confidence float64
	// Evidence has references such as "path:12" to other code.
	Evidence []string
	// IsUnrated is true for a claim from a malformed reply whose severity is assumed.
	IsUnrated bool
}

// Report is the finder's answer.
type Report struct {
	Claims []Claim
	// AddressedIDs lists the open findings that the model thinks are now fixed.
	AddressedIDs []string
}

// ReportProperties returns the properties of the object that ParseJSONReport reads.
func ReportProperties() []prompt.Property {
	claim := prompt.ObjectOf(
		prompt.String.Named("path"), prompt.Integer.Named("line"), prompt.String.Named("quote"), prompt.String.Named("message"),
		prompt.ArrayOf(prompt.String).Named("evidence"), prompt.EnumOf(Categories...).Named("category"),
		prompt.EnumOf(judge.Severities...).Named("severity"), prompt.Number.Named("confidence"), prompt.String.Named("fix"),
	)
	return []prompt.Property{prompt.ArrayOf(claim).Named("findings"), prompt.ArrayOf(prompt.String).Named("addressed")}
}

// ParseJSONReport reads the answer to the findings prompt. A second object adds
// to the first, so neither can cancel the other. promptText is what the model was shown.
func ParseJSONReport(reply, promptText string) (Report, error) {
	findings, err := parseList(reply, "findings")
	if err != nil {
		return Report{}, err
	}
	var report Report
	for _, item := range findings.items {
		report.Claims = append(report.Claims, Claim{
			Path: item.getString("path"), Line: item.getLineNumber("line"), Severity: parseSeverity(item.getString("severity")),
			Quote: item.getString("quote"), Message: item.getString("message"), Fix: item.getString("fix"),
			Category: item.getKeyword("category"), Confidence: item.getConfidence(), Evidence: item.getStrings("evidence"),
		})
	}
	for _, container := range findings.containers {
		report.AddressedIDs = append(report.AddressedIDs, container.getStrings("addressed")...)
	}
	if answer, _ := stripReasoning(reply); countField(answer, "severity") > len(findings.items) {
		return Report{}, errors.New(`the reply has a finding outside its "findings" list`)
	}
	if len(findings.items) == 0 {
		return report, validateEmptyList(findings, promptText)
	}
	return report, nil
}

// parseSeverity also accepts the terms of other scales. It returns "" for an unknown one.
func parseSeverity(term string) judge.Severity {
	switch strings.ToLower(strings.TrimSpace(term)) {
	case "critical", "blocker":
		return judge.Critical
	case "high", "major", "severe", "error":
		return judge.High
	case "medium", "moderate", "warning":
		return judge.Medium
	case "low", "minor", "nit", "info":
		return judge.Low
	}
	return ""
}

// Validate checks the fields that every claim needs, whichever parser read it.
func (r Report) Validate() error {
	for i, claim := range r.Claims {
		switch {
		case !slices.Contains(judge.Severities, claim.Severity):
			return fmt.Errorf("finding %d needs a severity: critical, high, medium or low", i+1)
		case strings.TrimSpace(claim.Message) == "":
			return fmt.Errorf("finding %d needs a message", i+1)
		case strings.TrimSpace(claim.Path+claim.Quote) == "":
			return fmt.Errorf("finding %d needs a path and a quote", i+1)
		}
	}
	return nil
}
