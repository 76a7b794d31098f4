package review_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/testutil"
)

func TestConcurrentReviewsShareOneCallCeiling(t *testing.T) {
	t.Parallel()
	const reviewCount = 4
	var callCount atomic.Int64
	// An invalid reply makes each review retry until the ceiling refuses a call.
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		callCount.Add(1)
		_, _ = w.Write([]byte(`{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "Hello."}}]}`))
	}))
	defer model.Close()
	repo := testutil.NewBranch(t, testutil.Files{".github/loopward.yml": "ceilings: {calls: 3}\n"}, testutil.Files{"a.py": "x = 1\n"})
	runsDirectory := t.TempDir()

	var reviews []*exec.Cmd
	for range reviewCount {
		cmd := testutil.NewCommand(t, repo.Dir, "review", "--runs-dir", runsDirectory, "--model", "vllm:any", "--base-url", model.URL+"/v1")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		reviews = append(reviews, cmd)
	}
	for _, cmd := range reviews {
		if err := cmd.Wait(); err == nil {
			t.Error("a review passed without a valid reply")
		}
	}

	if callCount.Load() != 3 {
		t.Errorf("got %d model calls, expected 3", callCount.Load())
	}
	if entries, err := os.ReadDir(runsDirectory); len(entries) != reviewCount {
		t.Errorf("got the entries %v and error %v, expected %d runs", entries, err, reviewCount)
	}
}
