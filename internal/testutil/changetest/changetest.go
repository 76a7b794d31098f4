// Package changetest builds change.Change values with real git for unit tests.
package changetest

import (
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/testutil"
)

// FromFiles returns the change produced by writing after to a repository that contains before.
// Files absent from after are unchanged, and testutil.Deleted deletes a file.
func FromFiles(t testing.TB, before, after testutil.Files) *change.Change {
	t.Helper()
	return FromRepo(t, testutil.NewBranch(t, before, after))
}

// FromRepo returns the change from main to HEAD in r.
func FromRepo(t testing.TB, r *testutil.Repo) *change.Change {
	t.Helper()
	repo, err := git.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	c, err := repo.LoadChange(t.Context(), "main", "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// FromPatch is like FromFiles, but parses a patch, so the change has no trees.
func FromPatch(t testing.TB, before, after testutil.Files) *change.Change {
	t.Helper()
	c, err := change.Parse([]byte(testutil.NewBranch(t, before, after).RunGitRaw("diff", "main")))
	if err != nil {
		t.Fatal(err)
	}
	return c
}
