// Package model tests the model's review through the binary, against a fake
// model on loopback.
package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

const (
	correctSource = "package calc\n\nfunc Mean(sum, n int) int {\n\tif n == 0 {\n\t\treturn 0\n\t}\n\treturn sum / n\n}\n"
	faultySource  = "package calc\n\nfunc Mean(sum, n int) int {\n\treturn sum / (n - 1)\n}\n"
	// faultyExpression is the defect in faultySource.
	faultyExpression = "sum / (n - 1)"
	emptyReply       = `{"findings":[]}`
)

// session is a branch under review, and the model that reviews it.
type session struct {
	t *testing.T
	*testutil.Repo
	model *fakemodel.Server
	env   []string
}

func newSession(t *testing.T, script fakemodel.Script, before, after testutil.Files) *session {
	t.Helper()
	model := fakemodel.New(t, script)
	return &session{t, testutil.NewBranch(t, before, after), model, model.Env()}
}

// newSmallSession starts a session on a change of one function.
func newSmallSession(t *testing.T, script fakemodel.Script) *session {
	t.Helper()
	return newSession(t, script, testutil.Files{"calc.go": correctSource}, testutil.Files{"calc.go": faultySource})
}

// buildLargeFiles returns files that each fill a batch.
func buildLargeFiles(batchCount int) testutil.Files {
	files := testutil.Files{}
	for i := range batchCount {
		var b strings.Builder
		for line := range 100 {
			fmt.Fprintf(&b, "entry %d of table %d%s\n", line, i, strings.Repeat(" and so on", 24))
		}
		files[fmt.Sprintf("table%02d.cfg", i)] = b.String()
	}
	return files
}

func buildPolicy(content string) testutil.Files {
	return testutil.Files{".github/loopward.yml": content + "\n"}
}

// reviewResult is a finished review, with the calls that it made.
type reviewResult struct {
	*audit.Record
	calls  []fakemodel.Call
	output string
}

func (s *session) buildArgs(extra ...string) []string {
	return slices.Concat([]string{"review", "--base", "main", "--format", "json"}, s.model.Args(), extra)
}

// review runs loopward, and checks the outcome and the exit code.
func (s *session) review(expected judge.Outcome, extra ...string) reviewResult {
	s.t.Helper()
	cmd := testutil.NewCommand(s.t, s.Dir, s.buildArgs(extra...)...)
	cmd.Env = append(cmd.Env, s.env...)
	out := testutil.Run(s.t, cmd)
	got := reviewResult{calls: s.model.Take(), output: out.Stdout + out.Stderr}
	if err := json.Unmarshal([]byte(out.Stdout), &got.Record); err != nil {
		s.t.Fatalf("exit code %d, and no record: %v\n%s", out.ExitCode, err, got.output)
	}
	if got.Outcome != expected || out.ExitCode != expected.ExitCode() {
		s.t.Fatalf("got %s with exit code %d, expected %s\n%s", got.Outcome, out.ExitCode, expected, got.output)
	}
	return got
}

func (o reviewResult) expectCalls(t *testing.T, expected int) {
	t.Helper()
	if len(o.calls) != expected || o.Usage.Calls != expected {
		t.Errorf("the model got %d calls and the record counts %d, expected %d: %+v", len(o.calls), o.Usage.Calls, expected, o.Model.Attempts)
	}
}

func (o reviewResult) expectStrategies(t *testing.T, expected ...string) {
	t.Helper()
	var got []string
	for _, a := range o.Model.Attempts {
		got = append(got, a.Strategy)
	}
	if !slices.Equal(got, expected) {
		t.Errorf("strategies: got %v, expected %v", got, expected)
	}
}

// joinPrompts returns all that the calls told the model.
func (o reviewResult) joinPrompts() string {
	var all strings.Builder
	for _, c := range o.calls {
		all.WriteString(c.System + c.User)
	}
	return all.String()
}

func (o reviewResult) listUnreviewed() (paths []string) {
	for _, f := range o.Files {
		if f.Status == judge.Unreviewed {
			paths = append(paths, f.Path)
		}
	}
	return paths
}
