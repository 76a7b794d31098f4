// Package audit defines the record of one run. Every output is rendered from the
// record alone, and its verdict can be recomputed from it offline.
package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/judge/intent"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Schema is the format that this release writes.
const Schema = 1

// Record is the result of one run. Its strings have secrets masked and are not
// escaped: each output format applies its own escaping.
type Record struct {
	Schema int `json:"schema"`
	// Decision gives the outcome, the score, the reasons and the gates.
	gate.Decision
	Findings []judge.Finding `json:"findings"`
	Files    []judge.File    `json:"files"`
	Gaps     []judge.Gap     `json:"gaps,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
	// Summaries are the rows of the verdict's summary table.
	Summaries []judge.Summary `json:"summaries,omitempty"`
	// Usage covers this run only. Ledger contains the total.
	Usage modelrecord.Usage `json:"usage"`
	// Loop indicates whether the authoring agent may push again.
	Loop convergence.Decision `json:"loop"`

	Run     Run     `json:"run"`
	Subject Subject `json:"subject"`
	Policy  Policy  `json:"policy"`
	// Model is nil if only the deterministic checks ran.
	Model   *modelrecord.Log  `json:"model"`
	Reports []reports.Summary `json:"reports,omitempty"`
	// Description is nil when the run had no description to judge.
	Description *intent.Assessment `json:"description,omitempty"`

	// Inputs is the input of the verdict, except for Findings, Files and Gaps, which
	// are top-level fields.
	Inputs gate.Case     `json:"inputs"`
	Ledger ledger.Ledger `json:"ledger"`
	Events []Event       `json:"events,omitempty"`
}

// Run identifies one run.
type Run struct {
	// ID sorts chronologically and is the name of the run's directory.
	ID      string    `json:"id"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
}

// Subject identifies the reviewed change.
type Subject struct {
	// Repository has the form "owner/name". With Number, it identifies a pull request.
	Repository string `json:"repository,omitempty"`
	Number     int    `json:"number,omitempty"`
	// Title and URL are those of the pull request.
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
	// Thread is the key under which local runs share a ledger.
	Thread string `json:"thread,omitempty"`
	// Base and Head are the commits compared, and Change is change.Change.ID.
	Base   string `json:"base,omitempty"`
	Head   string `json:"head,omitempty"`
	Change string `json:"change"`
	// Uncommitted is true if the change includes working tree changes on top of Head.
	Uncommitted bool `json:"uncommitted,omitempty"`
}

// Policy identifies the policy that was applied. Both fields are empty for the
// default policy.
type Policy struct {
	Source string `json:"source,omitempty"`
	Hash   string `json:"hash,omitempty"`
}

// Event is one entry in the run's event log.
type Event struct {
	At      time.Time `json:"at"`
	Kind    string    `json:"kind"`
	Message string    `json:"message"`
}

// Read parses audit.json.
func Read(data []byte) (*Record, error) {
	var r Record
	err := json.Unmarshal(text.Decode(data), &r)
	switch {
	case r.Schema > Schema:
		return nil, fmt.Errorf("unsupported audit record schema %d: the maximum supported schema is %d; upgrade loopward", r.Schema, Schema)
	case err != nil:
		return nil, fmt.Errorf("invalid audit record: %w", err)
	case r.Schema < 1 || r.Outcome == "":
		return nil, errors.New(`invalid audit record: "schema" or "outcome" is missing`)
	}
	return &r, nil
}

// WriteJSON writes audit.json.
func (r *Record) WriteJSON(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(r)
}

// WriteEvents writes events.jsonl, one event a line.
func (r *Record) WriteEvents(w io.Writer) error {
	out := json.NewEncoder(w)
	for _, event := range r.Events {
		if err := out.Encode(event); err != nil {
			return err
		}
	}
	return nil
}

// Blocks reports whether the finding fails this run's threshold on its own.
func (r *Record) Blocks(f judge.Finding) bool { return f.Blocks(r.Threshold()) }

// Threshold returns the lowest passing score of this run.
func (r *Record) Threshold() float64 { return cmp.Or(r.Inputs.Threshold, judge.DefaultThreshold) }
