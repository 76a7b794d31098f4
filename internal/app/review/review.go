// Package review reviews a change on this machine, for the CLI and the MCP
// server. Past audit records serve as the ledger.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/judge/reports/evidence"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// maxRecalledThreads is the number of other threads whose ledgers the model review loads.
const maxRecalledThreads = 20

// Options selects the change to review. With none set, it is the current branch and its
// uncommitted work, against the default branch.
type Options struct {
	// Dir is a directory in the repository. The default is the current one.
	Dir string
	// Patch, if not nil, is reviewed in place of the repository's changes.
	Patch      []byte
	Base, Head string
	// Staged selects the staged files, against HEAD.
	Staged bool
	// Config names a policy file to use in place of the base branch's.
	Config  string
	RunsDir string

	// These fields are those of pipeline.Request.
	Description string
	Reports     []reports.Source
	Models      pipeline.Models
	Mode        gate.Mode
	Ask         func(gate.Gate, []judge.Finding) gate.Answer
	Progress    func(audit.Event)

	// ExpectedCI selects the evidence and reports that the review requires.
	ExpectedCI pipeline.ExpectedCI
	// CleanEndsStop requests pipeline.Request.CleanEndsStop. See mayLiftStop.
	CleanEndsStop bool
}

// Review runs the pipeline, and returns the record and the directory that contains it.
func Review(ctx context.Context, o Options) (record *audit.Record, directory string, err error) {
	w, err := openChange(ctx, o)
	if err != nil {
		return nil, "", err
	}
	defer w.close()

	request := pipeline.Request{
		Change: w.change, Subject: audit.Subject{Thread: w.thread},
		Description: o.Description, Reports: o.Reports, Models: o.Models, Mode: o.Mode, Ask: o.Ask, Progress: o.Progress,
	}
	request.Policy, err = o.loadPolicy(w.change.Trusted)
	if err != nil {
		return nil, "", err
	}
	unlock, err := recordstore.LockThread(ctx, w.runsDir, w.thread, o.Progress)
	if err != nil {
		return nil, "", err
	}
	defer unlock()
	w.attachLedger(&request)
	commands := request.Policy.Evidence.Commands
	request.CleanEndsStop = o.CleanEndsStop && o.mayLiftStop(request.Policy)
	request = request.WithExpectedCI(o.ExpectedCI)
	if o.Patch == nil && len(commands) > 0 {
		w.attachEvidence(ctx, &request, commands)
	}
	if request.Models.Options.BaseURL != "" && request.Models.Settings(request.Policy).Model == "" {
		return nil, "", errors.New("--base-url needs a model; name one with --model PROVIDER:NAME")
	}

	record = pipeline.Run(ctx, request).Record
	directory, err = recordstore.Save(w.runsDir, record)
	return record, directory, err
}

// mayLiftStop is false for a run that omits inputs which may have stopped the
// branch's loop. A run with separate records, such as the hook, has its own loop.
func (o Options) mayLiftStop(p policy.Policy) bool {
	dropsEvidence := o.ExpectedCI == pipeline.ExpectNoCI && len(p.Evidence.Commands)+len(p.Evidence.Reports) > 0
	return o.RunsDir != "" || o.Staged || (!dropsEvidence && p.Model == "" && o.Config == "")
}

func (o Options) loadPolicy(trusted change.Tree) (policy.Policy, error) {
	if o.Config != "" {
		return policy.ReadFile(o.Config)
	}
	p, err := policy.Load(trusted)
	if err != nil {
		err = fmt.Errorf("the base branch's policy is invalid (--config names another): %w", err)
	}
	return p, err
}

// localChange is a change with the directory of its audit records.
type localChange struct {
	// repo is nil for a patch outside any repository.
	repo            *git.Repo
	change          *change.Change
	thread, runsDir string
}

func openChange(ctx context.Context, o Options) (*localChange, error) {
	// These steps are brief, and an interrupted run needs them to find the
	// directory for its audit.
	repo, err := git.Open(context.WithoutCancel(ctx), cmp.Or(o.Dir, "."))
	if err != nil && !git.IsUnavailable(err) {
		return nil, err
	}
	if err != nil && o.Patch == nil {
		return nil, fmt.Errorf("%w; run this in a repository, or name a patch", err)
	}
	if o.Staged {
		o, err = selectStagedChange(ctx, repo, o)
		if err != nil {
			return nil, err
		}
	}
	w := &localChange{repo: repo, runsDir: o.RunsDir}
	err = w.readChange(ctx, o)
	if err != nil && ctx.Err() != nil {
		w.change = &change.Change{OmissionReason: "the run was interrupted before the change was read; run it again"}
		w.thread = "interrupted"
		err = nil
	}
	if err == nil && w.runsDir == "" {
		w.runsDir, err = recordstore.GetDefaultDir(repo)
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *localChange) close() {
	if w.repo != nil {
		w.repo.Close()
	}
}

// attachEvidence adds what `loopward evidence` saved. A review that expects no
// evidence still uses the saved results for the same content.
func (w *localChange) attachEvidence(ctx context.Context, request *pipeline.Request, commands []evidence.Command) {
	path, err := recordstore.GetEvidencePath(ctx, w.repo)
	if err != nil {
		return
	}
	expected := &request.Policy.Evidence
	if len(expected.Commands) == 0 {
		expected.Commands = reports.FindCompletedCommands(path, w.change, commands)
	}
	if len(expected.Commands) > 0 {
		request.Reports = reports.AppendSavedReport(request.Reports, path)
	}
}

func (w *localChange) attachLedger(request *pipeline.Request) {
	if last, err := recordstore.LoadLatest(w.runsDir, w.thread); err != nil {
		request.Ledger = ledger.NewLostLedger()
		request.Notes = []string{"The last audit record of this work cannot be read: " + err.Error()}
	} else if last != nil {
		request.Ledger = last.Ledger
		request.Ledger.Reports = reports.Cache{} // here, each run names its own reports
	}
	request.Recall = func() (past []ledger.Ledger) {
		for _, record := range recordstore.LoadOtherThreads(w.runsDir, w.thread, maxRecalledThreads) {
			past = append(past, record.Ledger)
		}
		return past
	}
	request.Checkpoint = recordstore.NewCheckpointWriter(w.runsDir)
}
