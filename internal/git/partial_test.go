package git_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/testutil"
)

// upstream is a repository that serves partial fetches.
type upstream struct {
	t *testing.T
	*testutil.Repo
	url          string
	importScript strings.Builder
	commitCount  int
	fetchCount   int
	fetchErr     error
}

func newUpstream(t *testing.T) *upstream {
	u := &upstream{t: t, Repo: testutil.NewRepo(t, nil)}
	u.url = "file://" + u.Dir
	u.RunGit("config", "uploadpack.allowFilter", "true")
	return u
}

// addCommit appends a commit to the import script, and returns its number.
func (u *upstream) addCommit(files testutil.Files, parents ...int) int {
	u.commitCount++
	fmt.Fprintf(&u.importScript, "commit refs/heads/c%d\nmark :%[1]d\ncommitter a <a@example.invalid> %[1]d +0000\ndata 0\n", u.commitCount)
	for i, parent := range parents {
		fmt.Fprintf(&u.importScript, "%s :%d\n", []string{"from", "merge"}[i], parent)
	}
	for path, content := range files {
		fmt.Fprintf(&u.importScript, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	return u.commitCount
}

func (u *upstream) importCommits() {
	cmd := exec.Command("git", "-C", u.Dir, "fast-import", "--quiet")
	cmd.Env = testutil.BuildEnv()
	cmd.Stdin = strings.NewReader(u.importScript.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, out)
	}
}

func (u *upstream) fetchChange(mirrorDirectory string, base, head int) *change.Change {
	u.t.Helper()
	mirror, err := git.OpenMirror(u.t.Context(), mirrorDirectory)
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(mirror.Close)
	commits := strings.Fields(u.RunGit("rev-parse", fmt.Sprint("c", base), fmt.Sprint("c", head)))
	c, err := mirror.FetchChange(u.t.Context(), git.RemoteChange{
		GetRemote: func(context.Context) (string, string, error) {
			u.fetchCount++
			return u.url, "", nil
		},
		RefPrefix: "refs/test/", Base: commits[0], Head: commits[1], Trusted: commits[0],
		IsSettingsFile: func(string) bool { return false }, OnFetchError: func(err error) { u.fetchErr = err },
	})
	if err != nil {
		u.t.Fatal(err)
	}
	return c
}

func (u *upstream) assertMatchesFullClone(mirrorDirectory string, base, head int) {
	u.t.Helper()
	full, err := git.Open(u.t.Context(), u.Dir)
	if err != nil {
		u.t.Fatal(err)
	}
	defer full.Close()
	expected, err := full.LoadChange(u.t.Context(), fmt.Sprint("c", base), fmt.Sprint("c", head))
	if err != nil {
		u.t.Fatal(err)
	}
	summarize := func(c *change.Change) string { return fmt.Sprint(c.Base, " ", c.ID(), " ", len(c.History)) }
	if actual := u.fetchChange(mirrorDirectory, base, head); summarize(actual) != summarize(expected) {
		u.t.Errorf("c%d...c%d is %s, expected %s", base, head, summarize(actual), summarize(expected))
	}
}

func TestMergeBaseBeyondTheShallowBoundaryIsFound(t *testing.T) {
	t.Parallel()
	u := newUpstream(t)
	root := u.addCommit(testutil.Files{"guard": "off\n"})
	fix := u.addCommit(testutil.Files{"guard": "on\n"}, root)
	branch := fix
	for range 40 {
		branch = u.addCommit(nil, branch)
	}
	// The root is a near common ancestor, and a diff from it would not show the revert.
	base := u.addCommit(testutil.Files{"guard": "on\n"}, root, branch)
	revert := u.addCommit(testutil.Files{"guard": "off\n"}, fix)
	u.importCommits()
	if c := u.fetchChange(t.TempDir(), base, revert); len(c.Files) != 1 {
		t.Errorf("the change has %d files, expected the revert", len(c.Files))
	}
}

func TestFetchedChangeMatchesFullCloneOnRandomHistories(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	u := newUpstream(t)
	root := u.addCommit(testutil.Files{"README": "x\n"})
	tips := []int{root, root, root}
	for i := range 200 {
		branch := random.IntN(len(tips))
		parents := []int{tips[branch]}
		if other := tips[random.IntN(len(tips))]; other != tips[branch] && random.IntN(8) == 0 {
			parents = append(parents, other)
		}
		tips[branch] = u.addCommit(testutil.Files{fmt.Sprintf("d%d/f%d", i%3, random.IntN(9)): fmt.Sprintln(i)}, parents...)
	}
	u.importCommits()
	sharedMirror := t.TempDir()
	for range 6 {
		base := 1 + random.IntN(u.commitCount)
		head := 1 + random.IntN(u.commitCount)
		u.assertMatchesFullClone(t.TempDir(), base, head)
		u.assertMatchesFullClone(sharedMirror, base, head)
	}
}

func TestFetchRecoversFromAKilledFetch(t *testing.T) {
	t.Parallel()
	u := newUpstream(t)
	head := u.addCommit(nil)
	for i := range 20 {
		head = u.addCommit(testutil.Files{"file": fmt.Sprintln(i)}, head)
	}
	u.importCommits()
	mirrorDirectory := t.TempDir()
	u.fetchChange(mirrorDirectory, head-1, head)
	// The pack was stored, but the shallow boundary was not.
	if err := os.Rename(filepath.Join(mirrorDirectory, "shallow"), filepath.Join(mirrorDirectory, "shallow.lock")); err != nil {
		t.Fatal(err)
	}
	u.assertMatchesFullClone(mirrorDirectory, 2, head)
}

// newLargeTree returns a partial mirror's tree of 500 unchanged files, each of which contains its path.
func newLargeTree(t *testing.T) (*upstream, change.Tree, []string) {
	t.Parallel()
	u := newUpstream(t)
	files := testutil.Files{}
	for i := range 500 {
		path := fmt.Sprintf("d%d/f%d.js", i%7, i)
		files[path] = path
	}
	base := u.addCommit(files)
	head := u.addCommit(testutil.Files{"new": "new"}, base)
	u.importCommits()
	tree := u.fetchChange(t.TempDir(), base, head).After
	paths, err := tree.Paths()
	if err != nil {
		t.Fatal(err)
	}
	u.fetchCount = 0
	return u, tree, paths
}

func assertContentIsPath(t *testing.T, tree change.Tree, path string) {
	t.Helper()
	if data, err := tree.Read(path); err != nil || string(data) != path {
		t.Fatalf("Read(%q) = %q, %v", path, data, err)
	}
}

func TestScanWithoutPrefetchIsBatched(t *testing.T) {
	u, tree, paths := newLargeTree(t)
	for _, path := range paths {
		assertContentIsPath(t, tree, path)
	}
	if u.fetchCount > 10 {
		t.Errorf("%d fetches", u.fetchCount)
	}
}

func TestScanWithPrefetchIsBatched(t *testing.T) {
	u, tree, paths := newLargeTree(t)
	for path := range change.PrefetchPaths(tree, paths) {
		assertContentIsPath(t, tree, path)
	}
	if u.fetchCount > 3 {
		t.Errorf("%d fetches", u.fetchCount)
	}
}

func TestUnfetchedBlobIsAFailedRead(t *testing.T) {
	u, tree, paths := newLargeTree(t)
	u.url += "/absent"
	for _, path := range paths[:3] {
		if _, err := tree.Read(path); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Read(%q) returned %v, expected a fetch error", path, err)
		}
	}
	if u.fetchErr == nil || u.fetchCount != 1 {
		t.Errorf("OnFetchError received %v, after %d fetches", u.fetchErr, u.fetchCount)
	}
	assertContentIsPath(t, tree, "new")
	if _, err := tree.Read("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Read of a missing file returned %v", err)
	}
}
