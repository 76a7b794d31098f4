package reviewer_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// recordPrompts runs a review, and also returns all the text that the model was sent.
func recordPrompts(t *testing.T, script fakemodel.Script, request reviewer.Request) (reviewer.Result, string) {
	var mu sync.Mutex
	var prompts strings.Builder
	r := reviewer.Reviewer{Model: fakemodel.Script(func(c fakemodel.Call) fakemodel.Reply {
		mu.Lock()
		defer mu.Unlock()
		prompts.WriteString(c.System + c.User)
		return script(c)
	})}
	result := r.Review(t.Context(), request)
	return result, prompts.String()
}

func TestPathInstructionIsShownAndReusedOnlyForMatchingFiles(t *testing.T) {
	request := reviewer.Request{Change: buildChange("a = 1", "b = 2"), PathInstructions: []reviewer.PathInstruction{
		{Name: "money", Paths: []string{"src/part1/"}, Text: "Amounts are cents."},
		{Name: "web", Paths: []string{"web/**"}, Text: "Escape HTML."},
	}}
	first, prompts := recordPrompts(t, fakemodel.Approve(), request)
	if !strings.Contains(prompts, "Amounts are cents.") || strings.Contains(prompts, "Escape HTML.") {
		t.Error(prompts)
	}
	request.Previous = first.State
	request.PathInstructions[1].Text = "Escape everything."
	if _, prompts := recordPrompts(t, fakemodel.Approve(), request); prompts != "" {
		t.Errorf("an instruction for other files caused a call:\n%s", prompts)
	}
	request.PathInstructions[0].Text = "Amounts are dollars."
	if _, prompts := recordPrompts(t, fakemodel.Approve(), request); !strings.Contains(prompts, "1+ b = 2") || strings.Contains(prompts, "a = 1") {
		t.Errorf("expected only the matching file:\n%s", prompts)
	}
}

func TestOnlyNotesOnTestsAreQuestions(t *testing.T) {
	c := buildChange("a = 1")
	name := c.Files[0].Path
	_, prompts := recordPrompts(t, fakemodel.Approve(), reviewer.Request{Change: c, Checks: []judge.Finding{
		{Rule: "tests/changed", Severity: judge.Low, Path: name, Line: 1, Message: "The value changed."},
		{Rule: "tests/skipped", Severity: judge.Low, Gate: judge.GateTests, Path: name, Line: 1, Message: "It is skipped."},
	}})
	if !strings.Contains(prompts, "asks about line 1: tests/changed") || !strings.Contains(prompts, "already reports line 1: tests/skipped") {
		t.Error(prompts)
	}
}

func TestPathsAreMaskedAndTextIsMaskedBeforeTruncation(t *testing.T) {
	const secret = "TOPSECRET-0123456789"
	// With every padding, some limit falls inside the secret.
	var longLines strings.Builder
	for padding := 160; padding < 410; padding += 5 {
		longLines.WriteString("use_value(" + strings.Repeat(" ", padding) + secret + ")\n")
	}
	before := testutil.Files{
		secret + "/AGENTS.md": strings.Repeat("x", 5988) + secret, secret + "/user.py": longLines.String(), secret + "/old.py": strings.Repeat("kept = 1\n", 20),
	}
	after := testutil.Files{
		secret + "/a.py": "def use_value(x):\n    return BUG\n", secret + "/go.sum": "x\n",
		secret + "/old.py": testutil.Deleted, secret + "/new.py": strings.Repeat("kept = 1\n", 20) + "added = 2\n",
	}
	useTools := fakemodel.CallTools(modelrecord.ToolCall{Tool: "list"}, modelrecord.ToolCall{Tool: "search", Query: "use_value"}, modelrecord.ToolCall{Tool: "read", Path: secret + "/user.py"})
	result, prompts := recordPrompts(t, fakemodel.Sequence(useTools, fakemodel.Flag("BUG")), reviewer.Request{
		Change: changetest.FromRepo(t, testutil.NewBranch(t, before, after)), Description: strings.Repeat("word ", 2397) + secret,
		Checks: []judge.Finding{{Rule: "lint/x", Path: secret + "/a.py", Message: strings.Repeat("x", 218) + secret}},
		Mask:   func(text string) string { return strings.ReplaceAll(text, secret, "[REDACTED]") },
	})
	if i := strings.Index(prompts, secret[:5]); i >= 0 || len(result.Findings) != 1 || result.Log.StepsVerified() != 3 {
		t.Errorf("findings %+v, steps %+v, leak: %.200s", result.Findings, result.Log.Steps, prompts[max(0, i-100):])
	}
}
