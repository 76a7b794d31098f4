// Package backtest reviews the most recently merged changes of a branch, using only git history.
package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/secrets"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Options configures Run.
type Options struct {
	// Ref is the branch whose history is reviewed. It defaults to the default branch.
	Ref         string
	ChangeCount int
	// PolicyPath is the path of a policy file. It defaults to the policy in the working tree.
	PolicyPath string
	// RunsDir, if set, receives an audit record for each change.
	RunsDir string
	// Models selects the model for the cost estimate. The model is called only if Spend is true.
	Models    pipeline.Models
	CallModel bool
	// LogProgress receives progress messages.
	LogProgress func(string)
}

// A change is slow after these durations, without and with a model.
const (
	slowChecksDuration = 5 * time.Second
	slowModelDuration  = 3 * time.Minute
)

// Run reviews each change against its first parent, using the current policy. If ctx
// is cancelled, it returns the result of the finished changes together with an error.
func Run(ctx context.Context, o Options) (*Result, error) {
	if o.ChangeCount < 1 {
		return nil, fmt.Errorf("--last must be at least 1, got %d", o.ChangeCount)
	}
	repo, err := git.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	b := &backtester{Options: o, repo: repo, result: &Result{Outcomes: map[judge.Outcome]int{}}}
	if err := b.prepare(ctx); err != nil {
		return nil, err
	}

	changes := b.result.Changes
	workerCount := runtime.GOMAXPROCS(0)
	slowDuration := slowChecksDuration
	b.LogProgress(fmt.Sprintf("Trying %d changes.", len(changes)))
	if b.CallModel {
		workerCount = 1 // a single review already uses the policy's concurrency limit
		slowDuration = slowModelDuration
		b.LogProgress(fmt.Sprintf("Calling %s. The ceilings for each change: %s.", b.model.Model, b.model.Ceilings.OrDefault()))
	}
	var mu sync.Mutex
	completedCount := 0
	progressInterval := max(1, len(changes)/20)
	parallel.Limit(workerCount, len(changes), func(i int) {
		if ctx.Err() != nil {
			return
		}
		slowMessage := fmt.Sprintf("Still reviewing %s after %s.", changes[i].formatDescription(), slowDuration)
		slowTimer := time.AfterFunc(slowDuration, func() { b.LogProgress(text.SanitizeLine(slowMessage)) })
		started := time.Now()
		record := b.reviewChange(ctx, &changes[i])
		changes[i].duration = time.Since(started)
		slowTimer.Stop()
		if changes[i].Outcome == "" {
			return
		}
		var saveErr error
		if record != nil && b.RunsDir != "" {
			_, saveErr = recordstore.Save(b.RunsDir, record)
		}
		mu.Lock()
		defer mu.Unlock()
		err = cmp.Or(err, saveErr)
		completedCount++
		if completedCount%progressInterval == 0 || completedCount == len(changes) {
			b.LogProgress(fmt.Sprintf("· %d of %d", completedCount, len(changes)))
		}
	})
	b.result.noteSlowChanges(slowDuration)
	return b.result, errors.Join(err, b.finishResult())
}

// finishResult computes the totals and the suggestions. It returns an error if a change is unfinished.
func (b *backtester) finishResult() error {
	r := b.result
	r.computeTotals()
	r.Suggestions = suggestRules(b.policy, r.Changes)
	if slices.ContainsFunc(r.Changes, func(c Change) bool { return slices.Contains(c.listRules(), "policy/action-pin") }) {
		r.Notes = append(r.Notes, "policy/action-pin stops more here than on pull requests, where a commit passes if GitHub shows it to be the action's own.")
	}
	if r.Unfinished == 0 {
		return nil
	}
	r.Notes = append(r.Notes, fmt.Sprintf("Interrupted: these totals leave out %s.", text.FormatCount(r.Unfinished, "unfinished change")))
	return fmt.Errorf("interrupted after %d of %d changes", len(r.Changes), len(r.Changes)+r.Unfinished)
}

type backtester struct {
	Options
	repo   *git.Repo
	policy policy.Policy
	model  reviewer.Settings
	result *Result
}

// prepare resolves the ref, policy and model, and lists the changes.
func (b *backtester) prepare(ctx context.Context) (err error) {
	if b.Ref == "" {
		b.Ref, err = b.repo.FindDefaultBranch(ctx)
		if errors.Is(err, git.ErrNoDefaultBranch) {
			b.Ref = "HEAD"
		} else if err != nil {
			return err
		}
	}
	tip, err := b.repo.ResolveCommit(ctx, b.Ref)
	if err == nil {
		b.policy, err = b.readPolicy(tip)
	}
	if err != nil {
		return err
	}
	if e := b.policy.Evidence; len(e.Commands)+len(e.Reports) > 0 {
		b.policy.Evidence = reports.Settings{}
		b.result.Notes = append(b.result.Notes, "Git holds no CI results, so the policy's evidence and reports were left out.")
	}
	b.model = b.Models.Settings(b.policy)
	if b.CallModel && b.model.Model == "" {
		return errors.New("--spend requires a model; specify one with --model PROVIDER:NAME")
	}
	if !b.CallModel {
		b.Models = pipeline.Models{Name: pipeline.NoModel}
	}
	b.result.Ref = b.Ref
	b.result.Tip = tip
	b.result.Policy = b.policy.Source
	b.result.Model = b.model.Model
	if b.CallModel {
		b.result.Spent = &modelrecord.Usage{}
	}
	return b.listChanges(ctx, tip)
}

// readPolicy prefers the file in the working tree, so that a policy can be tested before it is merged.
func (b *backtester) readPolicy(tip string) (policy.Policy, error) {
	if b.PolicyPath != "" {
		return policy.ReadFile(b.PolicyPath)
	}
	for _, name := range policy.Paths {
		if data, err := os.ReadFile(filepath.Join(b.repo.Root, name)); err == nil {
			return policy.Parse(name, data)
		}
	}
	return policy.Load(b.repo.OpenTree(tip))
}

func (b *backtester) listChanges(ctx context.Context, tip string) error {
	commits, err := b.repo.ListFirstParentCommits(ctx, tip, fmt.Sprint("--max-count=", b.ChangeCount))
	if err != nil {
		return err
	}
	shallow, err := b.repo.IsShallow(ctx)
	if err != nil {
		return err
	}
	mask := secrets.New(nil).Mask
	for _, commit := range commits {
		// The oldest commit of a shallow clone has no parent, so its diff would add every file.
		if commit.Parent == "" && shallow {
			const advice = `this is a shallow clone; run "git fetch --unshallow" for more history`
			if len(commits) == 1 {
				return errors.New(advice)
			}
			b.result.Notes = append(b.result.Notes, strings.ToUpper(advice[:1])+advice[1:]+".")
			break
		}
		b.result.Changes = append(b.result.Changes, Change{Commit: commit.SHA, Subject: mask(commit.Subject), parent: commit.Parent})
	}
	return nil
}

// reviewChange reviews one change and stores the verdict in entry. It returns nil if git
// cannot read the change. If ctx is cancelled, entry gets no outcome.
func (b *backtester) reviewChange(ctx context.Context, entry *Change) *audit.Record {
	c, err := b.repo.LoadChange(ctx, entry.parent, entry.Commit)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		entry.Outcome = judge.Incomplete
		entry.Reasons = []string{"The change cannot be read: " + err.Error()}
		return nil
	}
	record := pipeline.Run(ctx, pipeline.Request{
		Change: c, Policy: b.policy, Models: b.Models, Subject: audit.Subject{Thread: "commit " + entry.Commit},
	}).Record
	entry.spent = record.Usage
	if ctx.Err() != nil {
		return nil
	}
	entry.setVerdict(record)
	entry.Estimate = reviewer.Estimate(c, b.model)
	return record
}
