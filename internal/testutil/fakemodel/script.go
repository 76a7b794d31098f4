package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/org/loopward/reviewer/modelrecord"
)

// Script decides the reply to a call. Calls may overlap.
type Script func(Call) Reply

// Reply is one answer. The server wraps it in the caller's dialect.
type Reply struct {
	// Text is the model's text or, with a Status, the error's message.
	Text string
	// ToolCalls are sent as native calls.
	ToolCalls []modelrecord.ToolCall
	// Finish is "stop" if empty. The others are "length" and "content_filter".
	Finish  string
	CostUSD float64
	Status  int
	Header  http.Header
	// Body, if set, is sent as it is, with no wrapping.
	Body string
}

// Defect is a finding as a model reports it.
type Defect struct {
	Path       string   `json:"path"`
	Line       int      `json:"line"`
	Severity   string   `json:"severity"`
	Quote      string   `json:"quote"`
	Message    string   `json:"message"`
	Fix        string   `json:"fix,omitempty"`
	Category   string   `json:"category,omitempty"`
	Confidence float64  `json:"confidence,omitempty"`
	Evidence   []string `json:"evidence,omitempty"`
}

// Approve finds nothing.
func Approve() Script { return Find(func(Call) []Defect { return nil }) }

// Flag reports a high defect on each added line that holds the marker.
func Flag(marker string) Script {
	return Find(func(c Call) (defects []Defect) {
		for _, line := range c.Added() {
			if strings.Contains(line.Text, marker) {
				defects = append(defects, Defect{Path: line.Path, Line: line.Number, Severity: "high", Quote: line.Text, Message: "This line fails on empty input."})
			}
		}
		return defects
	})
}

// Report reports each defect whenever the prompt shows its quotation.
func Report(defects ...Defect) Script {
	return Find(func(c Call) (shown []Defect) {
		for _, d := range defects {
			if first, _, _ := strings.Cut(d.Quote, "\n"); strings.Contains(c.User, first) {
				shown = append(shown, d)
			}
		}
		return shown
	})
}

// Find answers every pass in its proper form, with the defects that find
// returns. As the verifier it confirms a finding while its code is there, and
// calls it fixed once that is gone.
func Find(find func(Call) []Defect) Script {
	return func(c Call) Reply {
		switch c.Pass() {
		case Intent:
			return JSON(object{"goal": "What the description asks for.", "criteria": []object{}})
		case Verify:
			return Rule(c, func(q Question) Verdict {
				if q.Gone {
					return Verdict{Ruling: "fixed", Reason: "The faulty line is gone."}
				}
				return Verdict{Ruling: "confirmed", Reason: "It fails as described."}
			})
		case Lines:
			return Reply{Text: formatLines(find(c))}
		}
		return JSON(object{"findings": append([]Defect{}, find(c)...)})
	}
}

func formatLines(defects []Defect) string {
	if len(defects) == 0 {
		return "NO DEFECTS"
	}
	var b strings.Builder
	for _, d := range defects {
		first, _, _ := strings.Cut(d.Quote, "\n")
		fmt.Fprintf(&b, "DEFECT %s %s:%d\nQUOTE %s\nWHY %s\n", d.Severity, d.Path, d.Line, first, d.Message)
	}
	return b.String() + "END"
}

// Verdict is a ruling as a verifier gives it.
type Verdict struct {
	ID          string  `json:"id"`
	Ruling      string  `json:"verdict"`
	Reason      string  `json:"reason"`
	Path        string  `json:"path,omitempty"`
	Quote       string  `json:"quote,omitempty"`
	DuplicateOf string  `json:"duplicate_of,omitempty"`
	Severity    string  `json:"severity,omitempty"`
	Confidence  float64 `json:"confidence,omitempty"`
	Message     string  `json:"message,omitempty"`
}

// Rule answers a call to the verifier with one verdict for each finding.
func Rule(c Call, rule func(Question) Verdict) Reply {
	var verdicts []Verdict
	for _, q := range c.Questions() {
		verdict := rule(q)
		verdict.ID = q.ID
		verdicts = append(verdicts, verdict)
	}
	return JSON(object{"verdicts": verdicts})
}

// CallTools calls tools in one step: natively if the request defines them, and otherwise as JSON.
func CallTools(calls ...modelrecord.ToolCall) Script {
	return func(c Call) Reply {
		if c.HasNativeTools {
			return Reply{ToolCalls: calls}
		}
		return JSON(object{"calls": calls})
	}
}

// JSON replies with a value as JSON.
func JSON(value any) Reply {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return Reply{Text: string(encoded)}
}

// Always gives the same reply to every call.
func Always(reply Reply) Script { return func(Call) Reply { return reply } }

// Say gives the same text to every call.
func Say(text string) Script { return Always(Reply{Text: text}) }

// Fail answers every call with an HTTP error. It allows a retry at once, so
// that tests do not wait.
func Fail(status int, message string) Script {
	return Always(Reply{Status: status, Text: message, Header: http.Header{"Retry-After": {"0"}}})
}

// Sequence uses each script for one call, and the last for all the rest.
func Sequence(scripts ...Script) Script {
	var n atomic.Int64
	return func(c Call) Reply { return scripts[min(int(n.Add(1)), len(scripts))-1](c) }
}

// On hands the calls of one pass to another script.
func (s Script) On(pass Pass, other Script) Script {
	return func(c Call) Reply {
		if c.Pass() == pass {
			return other(c)
		}
		return s(c)
	}
}

// Block holds each call until release is called or its caller hangs up.
// arrived is closed once the first call is waiting.
func Block(then Script) (script Script, arrived <-chan struct{}, release func()) {
	waiting := make(chan struct{})
	released := make(chan struct{})
	announce := sync.OnceFunc(func() { close(waiting) })
	return func(c Call) Reply {
		announce()
		select {
		case <-released:
		case <-c.cancelled:
		}
		return then(c)
	}, waiting, sync.OnceFunc(func() { close(released) })
}
