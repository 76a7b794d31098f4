// Package mcp_test contains end-to-end tests of "loopward mcp" that use the MCP SDK client.
package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	loopwardmcp "github.com/org/loopward/internal/app/mcp"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/policy"
)

type toolArguments = map[string]any

type client struct {
	*testing.T
	*mcp.ClientSession
}

// startSession starts a server outside the repository, as some editors do.
func startSession(t *testing.T, r *testutil.Repo, model *fakemodel.Server) client {
	t.Helper()
	cmd := testutil.NewCommand(t, t.TempDir(), "mcp", r.Dir)
	if model != nil {
		cmd.Args = append(cmd.Args, model.Args()...)
		cmd.Env = append(cmd.Env, model.Env()...)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return client{t, session}
}

// callTool returns the tool's response, or an error if the call was rejected.
func (c client) callTool(tool string, args toolArguments) (response loopwardmcp.Response, err error) {
	result, err := c.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return response, err
	}
	content := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return response, fmt.Errorf("tool error: %s", content)
	}
	err = json.Unmarshal([]byte(content), &response)
	return response, err
}

func (c client) assertCall(tool string, args toolArguments, expected judge.Outcome) loopwardmcp.Response {
	c.Helper()
	response, err := c.callTool(tool, args)
	if err != nil || response.Outcome != expected {
		c.Fatalf("%s: got %+v, %v; expected the outcome %q", tool, response, err, expected)
	}
	return response
}

func TestReviewPassesAfterEvidenceSucceeds(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, testutil.Files{policy.Path: `
evidence:
  commands: [{name: tests, run: 'echo checking; grep -q right app.txt'}]
  reports: [{artifact: lint, workflow: ci.yml}]
`}, testutil.Files{"app.txt": "wrong\n"})
	c := startSession(t, r, nil)
	claim := toolArguments{"description": "All tests pass."}
	if a := c.assertCall("should_continue", nil, ""); a.Action != convergence.Continue || a.RoundsLeft == 0 {
		t.Errorf("before any review: %+v", a)
	}
	if a := c.assertCall("review", claim, judge.Incomplete); !strings.Contains(a.Next, "run_evidence") {
		t.Errorf("without evidence: %+v", a)
	}
	evidenceResponse := c.assertCall("run_evidence", nil, "")
	reviewResponse := c.assertCall("review", claim, judge.Blocked)
	if len(evidenceResponse.Findings) != 1 || evidenceResponse.Commands[0].Output != "checking\n" || len(reviewResponse.Findings) != 2 || !slices.Contains(reviewResponse.Findings, evidenceResponse.Findings[0]) {
		t.Errorf("got %+v and then %+v", evidenceResponse, reviewResponse)
	}

	r.WriteFiles(testutil.Files{"app.txt": "right\n"})
	c.assertCall("review", claim, judge.Incomplete)
	c.assertCall("run_evidence", nil, "")
	if a := c.assertCall("review", claim, judge.Pass); a.Action != convergence.Done || !strings.Contains(strings.Join(a.Notes, " "), "only after a push") {
		t.Errorf("the action is not done, or the notes do not mention the skipped reports: %+v", a)
	}
	c.assertCall("should_continue", nil, judge.Pass)
	r.WriteFiles(testutil.Files{"app.txt": "changed again\n"})
	c.assertCall("should_continue", nil, "")
}

func TestShouldContinueDiscardsStalePass(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, testutil.Files{policy.Path: "evidence: {commands: [{name: tests, run: 'mkdir .git/once'}]}"}, testutil.Files{"app.txt": "x\n"})
	c := startSession(t, r, nil)
	c.assertCall("run_evidence", nil, "")
	c.assertCall("review", nil, judge.Pass)
	if a := c.assertCall("run_evidence", nil, ""); len(a.Findings) != 1 || !strings.Contains(a.Next, "Call review") {
		t.Errorf("a failure must lead to a review, which counts the round: %+v", a)
	}
	c.assertCall("should_continue", nil, "")
	c.assertCall("review", nil, judge.Blocked)
	r.WriteFiles(testutil.Files{"app.txt": "untested\n"})
	testutil.Run(t, testutil.NewCommand(t, r.Dir, "review", "--no-ci"))
	c.assertCall("should_continue", nil, "")
}

func TestRoundLimitPersistsAcrossRestarts(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, fakemodel.Flag("BUG"))
	r := testutil.NewBranch(t, testutil.Files{
		policy.Path: "max-rounds: 3\nevidence: {commands: [{name: build, run: 'touch ran'}]}", ".gitignore": "ran\n",
	}, nil)
	var response loopwardmcp.Response
	for round := 1; round <= 3; round++ {
		r.WriteFiles(testutil.Files{"app.py": strings.Repeat(fmt.Sprintf("x = %d  # BUG\n", round), 2)})
		c := startSession(t, r, model)
		response = c.assertCall("review", nil, judge.Blocked)
		if response.Round != round || response.RoundsLeft != 3-round || (response.Action == convergence.Halt) != (round == 3) || response.Findings[0].ID == "" {
			t.Fatalf("round %d: %+v", round, response)
		}
		if err := c.Close(); err != nil {
			t.Errorf("the server did not exit cleanly: %v", err)
		}
	}

	model.Take()
	r.Commit(testutil.Files{"app.py": "x = 0\n"})
	c := startSession(t, r, model)
	for _, tool := range []string{"review", "run_evidence", "should_continue"} {
		if a := c.assertCall(tool, nil, judge.Blocked); a.Action != convergence.Halt || a.Round != 3 {
			t.Errorf("%s after the stop: %+v", tool, a)
		}
	}
	if _, err := os.Stat(filepath.Join(r.Dir, "ran")); err == nil || len(model.Calls()) > 0 {
		t.Errorf("after the stop, a command ran or %d model calls were made", len(model.Calls()))
	}
}

func TestToolsRejectScoreAndGateParameters(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{policy.Path: "gates: {policy: {mode: auto}}\n"})
	c := startSession(t, r, nil)
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		for name, value := range (toolArguments{"score": 1, "gate": "auto", "base": "HEAD", "config": policy.Path, "run": "true"}) {
			if response, err := c.callTool(tool.Name, toolArguments{name: value}); err == nil {
				t.Errorf("%s accepted parameter %s: %+v", tool.Name, name, response)
			}
		}
	}
	a := c.assertCall("review", toolArguments{"description": "/loopward approve policy " + r.RunGit("rev-parse", "HEAD")}, judge.NeedsHuman)
	if a.Findings[0].Gate != judge.GatePolicy {
		t.Errorf("got %+v", a)
	}
}

func TestConcurrentReviewsCallModelOnce(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, fakemodel.Approve())
	c := startSession(t, testutil.NewBranch(t, nil, testutil.Files{"app.py": "x = 1\n"}), model)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if a, err := c.callTool("review", nil); err != nil || a.Outcome != judge.Pass || a.Round != 1 {
				t.Errorf("got %+v, %v", a, err)
			}
		})
	}
	group.Wait()
	if len(model.Calls()) != 1 {
		t.Errorf("got %d model calls", len(model.Calls()))
	}
}

func TestReviewFailsOutsideRepository(t *testing.T) {
	t.Parallel()
	if _, err := startSession(t, &testutil.Repo{Dir: t.TempDir()}, nil).callTool("review", nil); err == nil || !strings.Contains(err.Error(), "not in a git repository") {
		t.Errorf("got %v", err)
	}
}
