package render_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/testutil/gfm"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
)

const injectionPayload = "é @someone ![x](https://example.invalid/x.png) <img src=x> </details> | ``` \x1b[2J\n::error::x\n```\n<!-- loopward --> ##[error]x"

// newInjectedRecord returns a record with n files and injectionPayload in its
// free-text fields.
func newInjectedRecord(n int) *audit.Record {
	c := gate.Case{Change: "c", ModelConfigured: true, ModelRan: true, Gaps: []judge.Gap{{Subject: injectionPayload, Reason: injectionPayload}}}
	for i := range n {
		path := fmt.Sprint(i, injectionPayload)
		c.Files = append(c.Files, judge.File{Path: path, Status: judge.Unreviewed, Reason: injectionPayload})
		c.Findings = append(c.Findings, judge.Finding{Rule: "lint/" + injectionPayload, Severity: judge.High, Path: path, Line: 1, Message: injectionPayload, Quote: injectionPayload})
	}
	c.Findings = append(c.Findings,
		judge.Finding{Rule: "tests/deleted", Severity: judge.Medium, Gate: judge.GateTests, Path: injectionPayload, Message: injectionPayload},
		judge.Finding{Rule: "secret/x", Severity: judge.Critical, Path: "z", Message: "the worst of all"})
	judge.AssignIDs(c.Findings)
	r := &audit.Record{Schema: audit.Schema, Notes: []string{injectionPayload}, Policy: audit.Policy{Source: injectionPayload}, Model: &modelrecord.Log{
		Model: injectionPayload, Notes: []string{injectionPayload},
		Attempts: []modelrecord.Attempt{{Failure: "format", Error: injectionPayload}},
		Verdicts: []modelrecord.Verdict{{Reason: injectionPayload}},
		Intent:   &modelrecord.Intent{Goal: injectionPayload, Criteria: []modelrecord.Criterion{{Text: injectionPayload, Path: injectionPayload, Quote: injectionPayload}}},
	}}
	return r.WithDecision(c, gate.Decide(c))
}

func TestMarkdownTruncationKeepsMostSevereFinding(t *testing.T) {
	r := newInjectedRecord(3000)
	for _, limit := range []int{10_000, 15_535, 65_535, 1 << 20} {
		markdown := render.Markdown(r, render.Options{MaxBytes: limit, RecordURL: "http://127.0.0.1/record"})
		page := gfm.Render(t, markdown)
		if len(markdown) > limit || !utf8.ValidString(markdown) || strings.Count(page, "<details>") != strings.Count(page, "</details>") {
			t.Errorf("%d bytes for a limit of %d, or an unclosed element", len(markdown), limit)
		}
		for _, expected := range []string{"blocked", "the worst of all", "more in the full record", `<a href="http://127.0.0.1/record">`} {
			if !strings.Contains(page, expected) {
				t.Errorf("at a limit of %d, %q is missing", limit, expected)
			}
		}
	}
}

func TestUntrustedTextIsEscaped(t *testing.T) {
	r := newInjectedRecord(2)
	markdown := render.Markdown(r, render.Options{})
	outsideCode := regexp.MustCompile(`(?s)<code>.*?</code>`).ReplaceAllString(gfm.Render(t, markdown), "")
	if unescaped := regexp.MustCompile(`<img|<a href="https://example|<!--|@someone|\x1b`).FindString(outsideCode); unescaped != "" || strings.Contains(markdown, "<!-- loopward") {
		t.Errorf("%q is unescaped in\n%s", unescaped, markdown)
	}
	terminal := render.Terminal(r, false) + render.FormatHeadline(r)
	if unescaped := regexp.MustCompile(`(?m)^\s*::|##\[|\x1b`).FindString(terminal); unescaped != "" || len(render.FormatHeadline(r)) > 140 {
		t.Errorf("%q is unescaped in\n%s", unescaped, terminal)
	}
}

func TestSARIFValidatesAgainstSchema(t *testing.T) {
	var out bytes.Buffer
	if err := render.WriteSARIF(&out, newInjectedRecord(2), nil); err != nil {
		t.Fatal(err)
	}
	report, err := sarif.FromBytes(out.Bytes())
	if err == nil {
		err = report.Validate()
	}
	if err != nil || len(report.Runs[0].Results) != 4 {
		t.Errorf("%v\n%s", err, &out)
	}
}
