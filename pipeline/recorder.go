package pipeline

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/secrets"
	"github.com/org/loopward/reviewer/modelrecord"
)

// recorder accumulates the steps' results, and builds the audit record from them.
type recorder struct {
	in *input
	// masker knows only the secret patterns until the checks have run, and
	// from then on also the secret values in the change.
	masker *outputMasker
	// facts holds what the verdict depends on, and record the rest.
	facts  gate.Case
	record audit.Record
	ledger ledger.Ledger
	depths map[string]judge.Depth
	// exceededCeiling names the ceiling that refused a model call.
	exceededCeiling string
	// mu guards record.Events, which the model's workers append to.
	mu sync.Mutex
}

func newRecorder(in *input) *recorder {
	c := in.Change
	started := time.Now().UTC()
	subject := in.Subject
	subject.Base = c.Base
	subject.Head = c.Head
	subject.Change = c.ID()
	subject.Uncommitted = len(c.Uncommitted) > 0
	r := &recorder{
		in: in, masker: newOutputMasker(secrets.New(c.Trusted), nil), ledger: in.Ledger,
		facts: gate.Case{
			Change: subject.Change, Head: c.Head, Threshold: in.Policy.PassingScore(),
			ModelConfigured: in.model.Model != "", Settings: in.Policy.Gating, Mode: in.Mode, Memory: in.Ledger.Gates,
		},
		record: audit.Record{
			Schema: audit.Schema, Subject: subject, Notes: slices.Clone(in.Notes),
			Run:    audit.Run{ID: recordstore.NewRunID(started, subject.Thread), Version: Version, Started: started},
			Policy: audit.Policy{Source: in.Policy.Source, Hash: in.Policy.Hash},
			Loop:   in.Ledger.Loop.GetDecision(in.Policy.Loop),
		},
	}
	r.facts.Gaps = maskValue(r.masker, in.Gaps)
	if r.facts.ModelConfigured {
		r.record.Model = &modelrecord.Log{Model: in.model.Model, Ceilings: in.model.GetEnforcedCeilings()}
	}
	return r
}

// addResult records the findings, gaps and notes of one channel.
func (r *recorder) addResult(result judge.Result, channel judge.Channel) {
	result = prepareResult(r.in, result, channel, r.masker)
	r.facts.Findings = append(r.facts.Findings, result.Findings...)
	r.facts.Gaps = append(r.facts.Gaps, result.Gaps...)
	r.facts.GatesUnknown = r.facts.GatesUnknown || result.GatesUnknown
	r.record.Summaries = append(r.record.Summaries, result.Summaries...)
	for _, note := range result.Notes {
		if !slices.Contains(r.record.Notes, note) {
			r.record.Notes = append(r.record.Notes, note)
		}
	}
}

// setFiles records the status of each file, with the depth that the checks reported for it.
func (r *recorder) setFiles(files []judge.File) {
	for i := range files {
		files[i].Depth = r.depths[files[i].Path]
	}
	r.facts.Files = files
}

func (r *recorder) addChecks(result checksResult) {
	if result.Masker != nil {
		r.masker = newOutputMasker(result.Masker, listLedgerKeys(r.in))
	}
	r.ledger = restoreNames(r.masker, r.ledger)
	r.facts.Memory = restoreNames(r.masker, r.facts.Memory)
	r.depths = result.Depths
	r.setFiles(result.files)
	r.record.Reports = result.reportSummaries
	r.ledger.Reports = result.reportMemory
	r.addResult(result.Result, judge.Checks)
	r.logEvent("checks", fmt.Sprintf("The checks read %s and made %s.", text.FormatCount(len(r.facts.Files), "file"), text.FormatCount(len(r.facts.Findings), "finding")))
}

// addModelProgress records the model's state and this run's usage so far.
func (r *recorder) addModelProgress(state modelrecord.State, usage modelrecord.Usage, before ledger.Ledger) {
	r.record.Usage = usage
	r.ledger.Review = state
	r.ledger.TotalUsage = before.TotalUsage.Plus(usage)
	r.ledger.UsageSinceRelease = before.UsageSinceRelease.Plus(usage)
}

func (r *recorder) addModelReview(result modelResult) {
	r.setFiles(result.files)
	if result.log == nil {
		return
	}
	r.record.Model = result.log
	r.exceededCeiling = result.exceededCeiling
	r.facts.ModelRan = len(result.findings) > 0 || slices.ContainsFunc(result.files, func(f judge.File) bool { return f.Status == judge.Reviewed })
	r.addResult(judge.Result{Findings: result.findings}, judge.Model)
}

func (r *recorder) addDescription(result descriptionResult) {
	if result.assessment == nil {
		return
	}
	r.record.Description = result.assessment
	r.ledger.Intent = result.state
	r.addResult(result.checks, judge.Checks)
	r.addResult(result.model, judge.Model)
}

// logEvent appends an event to the record and returns it.
func (r *recorder) logEvent(kind, message string) audit.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	event := audit.Event{At: time.Now().UTC(), Kind: kind, Message: r.masker.maskText(message)}
	r.record.Events = append(r.record.Events, event)
	return event
}

// buildRecord decides the verdict on the results so far, and masks the entire record.
func (r *recorder) buildRecord() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	decision := gate.Decide(r.facts)
	record := r.record.WithDecision(r.facts, decision)
	record.Ledger = r.ledger.WithDecision(r.facts, decision)
	record.Run.Seconds = time.Since(record.Run.Started).Round(time.Millisecond).Seconds()
	return Result{Record: maskValue(r.masker, record), Clearance: decision.Clearance}
}

// buildFinalResult builds the final record, whose last events state the verdict.
func (r *recorder) buildFinalResult() Result {
	result := r.buildRecord()
	for _, g := range result.Record.Gates {
		r.logEvent("gate", fmt.Sprintf("The %s gate is %s.", g.Name, g.State))
	}
	r.logEvent("outcome", render.FormatHeadline(result.Record))
	result.Record.Events = r.record.Events
	return result
}
