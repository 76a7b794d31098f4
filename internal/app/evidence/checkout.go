package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
)

// checkout is the working tree in which the commands run.
type checkout struct {
	// change is the diff from base to the working tree.
	change *change.Change

	repo *git.Repo
	// head is the commit that the report applies to, and base is the commit whose policy
	// is used.
	head, base string
}

// privilegedEvents lists the events whose jobs have a write token and secrets, even
// for a pull request from a fork.
var privilegedEvents = []string{"pull_request_target", "workflow_run", "issue_comment"}

// resolveCheckout resolves the head and base commits of the working tree. If base is
// empty, it uses the pull request's base in a CI job, and the default branch
// otherwise.
func resolveCheckout(ctx context.Context, repo *git.Repo, base string, inCIJob bool) (*checkout, error) {
	co := &checkout{repo: repo}
	var err error
	co.head, err = repo.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if inCIJob {
		jobBase, err := co.resolveJobCommits(ctx)
		if err != nil {
			return nil, err
		}
		base = cmp.Or(base, jobBase)
	}
	if base == "" {
		base, err = repo.FindDefaultBranch(ctx)
		if err != nil {
			return nil, err
		}
	}
	co.base, err = repo.ResolveCommit(ctx, base)
	if err != nil {
		return nil, err
	}
	co.change, err = repo.LoadWorkingChange(ctx, co.base)
	return co, err
}

// workflowEvent contains the commit ids in a workflow's event payload.
type workflowEvent struct {
	PullRequest struct {
		Head, Base struct{ SHA string }
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
}

// resolveJobCommits sets co.head from the job's event and returns the base commit. It
// fetches the history that a shallow actions/checkout omits.
func (co *checkout) resolveJobCommits(ctx context.Context) (base string, err error) {
	if name := os.Getenv("GITHUB_EVENT_NAME"); slices.Contains(privilegedEvents, name) {
		return "", fmt.Errorf("refusing to run the pull request's code with the token and secrets of a %s job; use the pull_request event", name)
	}
	var event workflowEvent
	payload, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	err = errors.Join(err, json.Unmarshal(payload, &event))
	if err != nil {
		return "", fmt.Errorf("cannot read the job's event from GITHUB_EVENT_PATH: %w", err)
	}
	checkedOut := co.head
	head := event.PullRequest.Head.SHA
	if head == "" || head == checkedOut {
		base = cmp.Or(event.PullRequest.Base.SHA, event.MergeGroup.BaseSHA)
		if base != "" {
			err = co.fetchMergeBase(ctx, "--unshallow", base, checkedOut)
		}
		return base, err
	}
	// In a shallow clone, only the raw commit object lists the parents.
	commit, err := co.repo.Run(ctx, "cat-file", "commit", checkedOut)
	if err != nil {
		return "", err
	}
	headers, _, _ := strings.Cut(commit, "\n\n")
	var parents []string
	for line := range strings.Lines(headers) {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, strings.TrimSpace(parent))
		}
	}
	if len(parents) != 2 || parents[1] != head {
		return "", fmt.Errorf("%.12s is checked out, which is neither the pull request's head %.12s nor its test merge; use actions/checkout without a ref", checkedOut, head)
	}
	co.head = head
	return parents[0], co.fetchMergeBase(ctx, "--depth=2", parents[0], checkedOut)
}

// fetchMergeBase fetches history if base and checkedOut have no local merge base. It
// passes depthFlag to git fetch in a shallow repository.
func (co *checkout) fetchMergeBase(ctx context.Context, depthFlag, base, checkedOut string) error {
	if _, err := co.repo.Run(ctx, "merge-base", "--end-of-options", base, checkedOut); err == nil {
		return nil
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	shallow, err := co.repo.IsShallow(ctx)
	if err != nil {
		return err
	}
	if shallow {
		args = append(args, depthFlag)
	}
	if _, err := co.repo.Run(ctx, append(args, "--end-of-options", "origin", base, checkedOut)...); err != nil {
		return fmt.Errorf(`cannot fetch the base %.12s; set "fetch-depth: 0" on actions/checkout: %w`, base, err)
	}
	return nil
}
