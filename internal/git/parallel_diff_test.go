package git_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
)

func TestParallelDiffMatchesGitDiff(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	moved := strings.Repeat("moved\n", 20)
	before := testutil.Files{"old": moved, "gone": "gone\n", "link": "file\n"}
	after := testutil.Files{"old": testutil.Deleted, "m/new": moved, "gone": testutil.Deleted, "b": "new\n"}
	for i := range 5 {
		for _, format := range []string{"a%d", "a.%d/x", "*%d", ":(top) %d"} {
			name := fmt.Sprintf(format, i)
			before[name] = name + "\n"
			after[name] = name + "\nedited\n"
		}
	}
	r := testutil.NewBranch(t, before, after)
	link := filepath.Join(r.Dir, "link")
	if err := cmp.Or(os.Remove(link), os.Symlink("b", link)); err != nil {
		t.Fatal(err)
	}
	history := []string{r.RunGit("rev-parse", "HEAD")}
	for i := range 9 {
		history = append(history, r.Commit(testutil.Files{"b": fmt.Sprintln(i)}))
	}

	got := changetest.FromRepo(t, r)
	expected, err := change.Parse([]byte(r.RunGitRaw("diff", "main")))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(got.Files, expected.Files, func(a, b *change.File) bool { return a.ID() == b.ID() }) {
		t.Errorf("got %q, expected %q", listAddedLines(got.Files), listAddedLines(expected.Files))
	}
	if !slices.EqualFunc(got.History, history[:9], func(c change.Commit, sha string) bool { return c.SHA == sha }) {
		t.Errorf("got %v, expected %q", got.History, history[:9])
	}
}
