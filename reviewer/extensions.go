package reviewer

import (
	"errors"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/finder"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/tools"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// Strategy is one more way to ask about a batch after an attempt has failed.
// It gets one attempt for each batch, within the same limits as the built-in
// ones, and its claims are grounded and verified like any others.
type Strategy struct {
	Name string
	// After lists the kinds of failure that it handles.
	After []provider.Kind
	// Rewrite turns the ordinary request, without tools, into this strategy's.
	// A prompt that has been sent before is refused.
	Rewrite func(request provider.Request, last Failure) provider.Request
	// Read parses the reply. No claims and no error mean that nothing was
	// found. If Read is nil, the reply must be the ordinary JSON.
	Read func(reply string) ([]Claim, error)
}

// Failure is why an attempt produced no answer.
type Failure struct {
	Kind    provider.Kind
	Message string
	// Reply is the model's text, masked, if any arrived.
	Reply string
}

// Ungrounded is the failure of a reply that quotes code which does not exist.
const Ungrounded = failure.Ungrounded

// Claim is a defect as a model reports it. It becomes a finding once its
// quotation is found in the code.
type Claim struct {
	Path     string
	Line     int
	Severity judge.Severity
	// Quote is the faulty code, Message says how it fails, and Fix, if set,
	// replaces the quoted lines.
	Quote, Message, Fix string
	// Category and Confidence, from 0 to 1, are optional.
	Category   string
	Confidence float64
}

// Tool is an action that a model may request, and a check of its result. Both
// get the files of the change's head, read-only and with secrets masked.
type Tool struct {
	// Name is one word. Usage tells the model which fields of a Call to set.
	Name, Usage string
	Act         func(files change.Tree, call Call) (string, error)
	// Check returns an error if the result cannot be relied on. The model is shown
	// that error instead, and cannot answer until another call succeeds.
	Check func(files change.Tree, call Call, result string) error
}

// Call is one request to a tool.
type Call struct {
	Tool    string `json:"tool"`
	Path    string `json:"path,omitempty"`
	Query   string `json:"query,omitempty"`
	Line    int    `json:"line,omitempty"`
	EndLine int    `json:"end_line,omitempty"`
}

func convertStrategies(strategies []Strategy) (converted []finder.CustomStrategy) {
	for _, strategy := range strategies {
		custom := finder.CustomStrategy{
			Name: strategy.Name, After: strategy.After, Parse: response.ParseJSONReport,
			Rewrite: func(request provider.Request, last failure.Failure) provider.Request {
				return strategy.Rewrite(request, Failure{Kind: last.Kind, Message: last.Message, Reply: last.Reply})
			},
		}
		if strategy.Read != nil {
			custom.Parse = strategy.parseReport
		}
		converted = append(converted, custom)
	}
	return converted
}

func (s Strategy) parseReport(reply, _ string) (response.Report, error) {
	claims, err := s.Read(reply)
	var report response.Report
	for _, claim := range claims {
		report.Claims = append(report.Claims, response.Claim{
			Path: claim.Path, Line: claim.Line, Severity: claim.Severity, Quote: claim.Quote, Message: claim.Message, Fix: claim.Fix,
			Category: claim.Category, Confidence: claim.Confidence,
		})
	}
	return report, err
}

func convertTools(extra []Tool) (converted []tools.Tool) {
	for _, tool := range extra {
		converted = append(converted, tools.Tool{
			Name: tool.Name, Usage: tool.Usage, Parameters: tools.AllParameters,
			Run: func(files change.Tree, call modelrecord.ToolCall) (string, error) {
				if tool.Act == nil || tool.Check == nil {
					return "", errors.New("the tool needs both Act and Check")
				}
				return tool.Act(files, Call(call))
			},
			Check: func(files change.Tree, call modelrecord.ToolCall, result string) error {
				return tool.Check(files, Call(call), result)
			},
		})
	}
	return converted
}
