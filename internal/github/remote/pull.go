package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// IsPullReference reports whether arg is a pull request URL or number. An existing file named arg
// takes precedence.
func IsPullReference(arg string) bool {
	_, parseErr := strconv.ParseUint(strings.TrimPrefix(arg, "#"), 10, 31)
	_, statErr := os.Stat(arg)
	return statErr != nil && (parseErr == nil || strings.Contains(arg, "://"))
}

// Pull configures the review of one pull request.
type Pull struct {
	// Name is the pull request's URL, or its number in the current clone's origin.
	Name string
	// App is the slug of the App whose ledger is trusted. If empty, the Action's is.
	App     string
	RunsDir string
	Models  pipeline.Models
	Mode    gate.Mode
	Reports []reports.Source
	// Policy, Description and ExpectedCI are those of reconciler.LocalOptions.
	Policy      *policy.Policy
	Description string
	ExpectedCI  pipeline.ExpectedCI
	// Progress receives the pipeline's events.
	Progress func(audit.Event)
}

// Review reviews the pull request as the bot would, without writing to GitHub. It returns
// the record and the directory that contains it.
func (p Pull) Review(ctx context.Context) (record *audit.Record, directory string, err error) {
	client, err := NewClient(p.App)
	if err != nil {
		return nil, "", err
	}
	clone, err := git.Open(ctx, ".") // a clone is optional if p.Name is a URL
	if err != nil && !git.IsUnavailable(err) {
		return nil, "", err
	}
	if clone != nil {
		defer clone.Close()
	}
	target, err := p.resolveTarget(ctx, client, clone)
	if err == nil && p.RunsDir == "" {
		p.RunsDir, err = recordstore.GetDefaultDir(clone)
	}
	cacheDirectory, cacheErr := os.UserCacheDir()
	if err := errors.Join(err, cacheErr); err != nil {
		return nil, "", err
	}

	thread := fmt.Sprintf("pull request %s#%d", target.Repo, target.Number)
	unlock, err := recordstore.LockThread(ctx, p.RunsDir, thread, p.Progress)
	if err != nil {
		return nil, "", err
	}
	defer unlock()
	local := &reconciler.LocalOptions{
		Thread: thread, Checkpoint: recordstore.NewCheckpointWriter(p.RunsDir),
		Policy: p.Policy, Description: p.Description, ExpectedCI: p.ExpectedCI,
	}
	if lastRecord, _ := recordstore.LoadLatest(p.RunsDir, thread); lastRecord != nil {
		local.LastLedger = lastRecord.Ledger
	}
	b := reconciler.Bot{
		Client: client, ReadOnly: true, GitDir: filepath.Join(cacheDirectory, "loopward", "git", url.PathEscape(target.Repo.String())),
		Models: p.Models, Mode: p.Mode, Reports: p.Reports, Progress: p.Progress, Local: local,
	}
	result, err := b.Reconcile(ctx, target)
	if result.Record == nil {
		return nil, "", fmt.Errorf("cannot review %s: %w", thread, cmp.Or(err, errors.New(result.Status.Description)))
	}
	directory, err = recordstore.Save(p.RunsDir, result.Record)
	return result.Record, directory, err
}

func (p Pull) resolveTarget(ctx context.Context, client *github.Client, clone *git.Repo) (t reconciler.Target, err error) {
	t.Number, err = strconv.Atoi(strings.TrimPrefix(p.Name, "#"))
	if err == nil {
		if clone == nil {
			return t, errors.New("the working directory is not in a git clone: pass the pull request's URL")
		}
		t.Repo, err = ResolveRepository(ctx, clone, "")
		if errors.Is(err, errOriginNotOnGitHub) {
			err = fmt.Errorf("%w: pass the pull request's URL", errOriginNotOnGitHub)
		}
		return t, err
	}
	// The token is sent only to the configured server, never to a host taken from p.Name.
	server := client.ServerURL()
	urlPath, isOnServer := strings.CutPrefix(strings.ToLower(p.Name), strings.ToLower(server)+"/")
	parts := strings.FieldsFunc(urlPath, func(r rune) bool { return strings.ContainsRune("/?#", r) })
	if isOnServer && len(parts) >= 4 && parts[2] == "pull" {
		t.Number, err = strconv.Atoi(parts[3])
		if err == nil {
			t.Repo, err = github.ParseRepo(parts[0] + "/" + parts[1])
			return t, err
		}
	}
	return t, fmt.Errorf("expected a URL such as %s/OWNER/NAME/pull/1; for another server, set GITHUB_API_URL and GITHUB_SERVER_URL", server)
}
