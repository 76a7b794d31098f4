package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

// prepareCases returns the arguments for one case with three comments, and one whose repository is missing.
func prepareCases(t *testing.T) []string {
	repo := testutil.NewBranch(t, nil, testutil.Files{"a.cfg": "one = BUG\ntwo = BUG\n"})
	directory := t.TempDir()
	repo.RunGit("clone", "-q", "--bare", ".", filepath.Join(directory, "server/org/app"))
	cases := fmt.Sprintf(`[
		{"id": "app", "repo": "org/app", "base": %q, "head": %q, "comments": [
			{"comment": "First.", "severity": "High", "category": "bug"},
			{"comment": "Second.", "severity": "Low", "category": "bug"},
			{"comment": "Third.", "severity": "Low", "category": "style"}]},
		{"id": "missing", "repo": "org/missing", "base": %[1]q, "head": %[2]q}]`,
		repo.RunGit("rev-parse", "main"), repo.RunGit("rev-parse", "topic"))
	if err := writeFile(filepath.Join(directory, "cases.json"), cases); err != nil {
		t.Fatal(err)
	}
	return []string{"-repos", filepath.Join(directory, "repos"), "-server", filepath.Join(directory, "server"), filepath.Join(directory, "cases.json")}
}

func reviewAndJudge(c fakemodel.Call) fakemodel.Reply {
	if strings.Contains(c.System, `"matches"`) {
		return fakemodel.Reply{Text: `{"matches":[{"comment":1,"finding":2}]}`}
	}
	return fakemodel.Flag("BUG")(c)
}

func expectScores(t *testing.T, args []string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), args, &out); err != nil {
		t.Fatal(err, out.String())
	}
	for _, expected := range []string{
		"skipped: 1", "As shown: F1 50.0, precision 50.0% (1 of 2), recall 50.0% (1 of 2), of high and critical comments 100.0% (1 of 1)",
		"high or critical comment: 100.0% (1 of 1)",
	} {
		if !strings.Contains(out.String(), expected) {
			t.Errorf("no %q in:\n%s", expected, &out)
		}
	}
}

func TestScoresAProvider(t *testing.T) {
	model := fakemodel.New(t, reviewAndJudge)
	t.Setenv("OPENAI_API_KEY", fakemodel.Key)
	args := append(model.Args(), prepareCases(t)...)
	expectScores(t, args)

	model.Set(fakemodel.Fail(401, "bad key"))
	if err := run(t.Context(), args, &strings.Builder{}); err == nil {
		t.Error("a model that never answered was scored")
	}
}

func TestScoresRecordedRepliesAndReusesThem(t *testing.T) {
	directory := t.TempDir()
	args := append([]string{"-model", fakemodel.Spec, "-exchange", directory + "/review", "-judge-exchange", directory + "/judge"}, prepareCases(t)...)
	stop := make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(20 * time.Millisecond):
				answerRequests(directory)
			}
		}
	}()
	expectScores(t, args)
	stop <- struct{}{}
	expectScores(t, args)
	if continuations, _ := filepath.Glob(directory + "/review/*/*.continuation.txt"); len(continuations) != 1 {
		t.Errorf("continuations: %v", continuations)
	}
}

// answerRequests has the finder call one tool before it answers.
func answerRequests(directory string) {
	paths, _ := filepath.Glob(directory + "/*/*/*.request.txt")
	for _, path := range paths {
		replyPath := strings.Replace(path, ".request.", ".reply.", 1)
		if _, err := os.Stat(replyPath); err == nil {
			continue
		}
		content, _ := os.ReadFile(path)
		system, user, _ := strings.Cut(string(content), "######## USER\n")
		reply := reviewAndJudge(fakemodel.Call{System: system, User: user}).Text
		if strings.Contains(reply, `"findings"`) && !strings.Contains(user, "> a.cfg") {
			reply = `{"tool_calls":[{"name":"list","arguments":{"path":""}}]}`
		}
		_ = writeFile(replyPath, reply)
	}
}
