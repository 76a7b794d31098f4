package git_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
)

func listAddedLines(files []*change.File) []string {
	var lines []string
	for _, f := range files {
		for l := range f.Lines(change.Add) {
			lines = append(lines, f.Path+": "+l.Text)
		}
	}
	return lines
}

func readWorkingChange(t *testing.T, dir, base string) *change.Change {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	c, err := repo.LoadWorkingChange(t.Context(), base)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestWorkingChangeHasNoSideEffects(t *testing.T) {
	r := testutil.NewBranch(t, testutil.Files{"a.txt": "one\n\n", ".gitignore": "*.log\n"}, testutil.Files{"sub/b.txt": "committed\n"})
	markerFile := filepath.Join(t.TempDir(), "ran")
	for _, key := range []string{"filter.x.clean", "filter.x.process", "diff.x.textconv", "diff.x.command", "diff.external", "core.fsmonitor"} {
		r.RunGit("config", key, "touch "+markerFile)
	}
	for key, value := range map[string]string{
		"filter.x.required": "true", "diff.noprefix": "true", "color.ui": "always", "diff.context": "0",
		"diff.suppressBlankEmpty": "true", "diff.relative": "true", "diff.renames": "false",
	} {
		r.RunGit("config", key, value)
	}
	r.WriteFiles(testutil.Files{"a.txt": "two\n\n", "new.txt": "untracked\n", "x.log": "ignored\n", ".gitattributes": "* filter=x diff=x\nnew.txt -diff\n"})
	initialCount := r.RunGit("count-objects")

	c := readWorkingChange(t, filepath.Join(r.Dir, "sub"), "main")

	expected := []string{".gitattributes: * filter=x diff=x", ".gitattributes: new.txt -diff", "a.txt: two", "new.txt: untracked", "sub/b.txt: committed"}
	if got := listAddedLines(c.Files); !slices.Equal(got, expected) {
		t.Errorf("got %q", got)
	}
	if !slices.Equal(c.Uncommitted, []string{".gitattributes", "a.txt", "new.txt"}) {
		t.Errorf("uncommitted: %q", c.Uncommitted)
	}
	if data, err := c.After.Read("a.txt"); string(data) != "two\n\n" {
		t.Errorf("read %q, %v", data, err)
	}
	if _, err := os.Stat(markerFile); err == nil {
		t.Error("a configured program ran")
	}
	if currentCount := r.RunGit("count-objects"); currentCount != initialCount {
		t.Errorf("count-objects changed from %s to %s", initialCount, currentCount)
	}
}

func TestWorkingChangeOnUnbornBranch(t *testing.T) {
	r := testutil.NewRepo(t, testutil.Files{"a": "x\n"})
	r.RunGit("update-ref", "-d", "HEAD")
	if got := listAddedLines(readWorkingChange(t, r.Dir, "").Files); !slices.Equal(got, []string{"a: x"}) {
		t.Errorf("got %q", got)
	}
}

func TestChangeExcludesLaterBaseCommits(t *testing.T) {
	r := testutil.NewBranch(t, testutil.Files{"rules": "old\n"}, testutil.Files{"dir/new\nline": "mine\n"})
	r.RunGit("switch", "-q", "main")
	r.Commit(testutil.Files{"rules": "new\n"})
	r.RunGit("switch", "-q", "topic")

	c := changetest.FromRepo(t, r)

	if got := listAddedLines(c.Files); !slices.Equal(got, []string{"dir/new\nline: mine"}) {
		t.Errorf("got %q", got)
	}
	if data, _ := c.Trusted.Read("rules"); string(data) != "new\n" {
		t.Errorf("Trusted.Read returned %q, expected the content at the base tip", data)
	}
	if paths, _ := c.After.Paths(); !slices.Equal(paths, []string{"dir/new\nline", "rules"}) {
		t.Errorf("got %q", paths)
	}
	for _, path := range []string{"dir", "dir/none", "rules/x", "../rules", ""} {
		if _, err := c.After.Read(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %q: %v", path, err)
		}
	}
}

func TestAfterTreeMatchesHead(t *testing.T) {
	r := testutil.NewBranch(t,
		testutil.Files{"same": "1\n", "edited": "2\n", "file": "3\n", "directory/a": "4\n", "old": "5\n", "module": "6\n"},
		testutil.Files{"edited": "7\n", "file": testutil.Deleted, "old": testutil.Deleted, "new": "5\n", "module": testutil.Deleted})
	r.RunGit("rm", "-qr", "directory")
	r.Commit(testutil.Files{"file/a": "8\n", "directory": "9\n"})
	r.RunGit("update-index", "--add", "--cacheinfo", "160000,"+r.RunGit("rev-parse", "HEAD")+",module")
	r.RunGit("commit", "-qm", "Add a submodule")

	after := changetest.FromRepo(t, r).After

	paths, _ := after.Paths()
	if expected := []string{"directory", "edited", "file/a", "new", "same"}; !slices.Equal(paths, expected) {
		t.Errorf("got %q", paths)
	}
	for _, path := range paths {
		if data, err := after.Read(path); string(data) != r.RunGitRaw("show", "HEAD:"+path) {
			t.Errorf("%s contains %q (%v)", path, data, err)
		}
	}
	for _, path := range []string{"file", "directory/a", "old", "module"} {
		if _, err := after.Read(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %q: %v", path, err)
		}
	}
}

func TestHistoryIncludesIntermediateCommitsAndMerges(t *testing.T) {
	r := testutil.NewBranch(t, testutil.Files{"a": "a\n"}, testutil.Files{"b": "in a commit\n"})
	r.RunGit("switch", "-q", "main")
	r.Commit(testutil.Files{"theirs": "from the base\n"})
	r.RunGit("switch", "-q", "topic")
	r.RunGit("merge", "--no-commit", "main")
	r.Commit(testutil.Files{"c": "in a merge\n"})
	r.Commit(testutil.Files{"b": testutil.Deleted, "c": testutil.Deleted})

	var got []string
	for _, commit := range changetest.FromRepo(t, r).History {
		got = append(got, listAddedLines(commit.Files)...)
	}
	if !slices.Equal(got, []string{"b: in a commit", "c: in a merge"}) {
		t.Errorf("got %q", got)
	}
}

func TestOversizedChangeRetainsFileList(t *testing.T) {
	c := changetest.FromFiles(t, nil, testutil.Files{"big.txt": strings.Repeat("\n", change.MaxLines), "small.txt": "x\n"})
	if len(c.Files) != 2 || !c.Files[1].IsUnreadable() || !strings.Contains(c.OmissionReason, "over the limit") {
		t.Errorf("got %d files and %q", len(c.Files), c.OmissionReason)
	}
}
