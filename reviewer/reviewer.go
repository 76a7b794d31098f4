// Package reviewer is the model's review of a change. It packs the new code into
// batches, adds related code from the repository, asks a finder for defects within
// a budget, checks each quotation, and has a verifier judge every finding.
package reviewer

import (
	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/triage"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// Reviewer holds the models. It keeps nothing between reviews, and is safe
// for concurrent use.
type Reviewer struct {
	// Model is required. Fallback may be nil, and a nil Verifier means Model.
	Model, Fallback, Verifier provider.Model
	// Strategies are tried before the built-in ones that handle the same
	// failure. Tools are offered beside the built-in ones.
	Strategies []Strategy
	Tools      []Tool
}

// Open returns the reviewer that the settings name, or nil if they name no
// model. The options' key, base URL and headers apply only to the provider of
// settings.Model, so that a policy cannot send them to another.
func Open(settings Settings, options provider.Options) (*Reviewer, error) {
	return OpenWith(settings, func(spec string) (provider.Model, error) {
		return provider.Open(spec, selectOptions(spec, settings.Model, options))
	})
}

// OpenWith is Open with a function that opens each model.
func OpenWith(settings Settings, openModel func(spec string) (provider.Model, error)) (*Reviewer, error) {
	if settings.Model == "" {
		return nil, nil
	}
	var models [3]provider.Model
	for i, spec := range []string{settings.Model, settings.Fallback, settings.Verifier} {
		if spec == "" {
			continue
		}
		model, err := openModel(spec)
		if err != nil {
			return nil, err
		}
		models[i] = model
	}
	return &Reviewer{Model: models[0], Fallback: models[1], Verifier: models[2]}, nil
}

func selectOptions(spec, primarySpec string, options provider.Options) provider.Options {
	name, _, _ := provider.Parse(spec)
	if primaryName, _, _ := provider.Parse(primarySpec); name != primaryName {
		options.BaseURL = ""
		options.Key = ""
	}
	return options
}

// Triage returns the status of each changed file, in order, before any model is
// called. A file is Excluded by a named rule, Unreviewed if its content is missing,
// and otherwise Reviewed, which is final if the checks run alone. With no model
// there are no tokens to save, so no file is opened to look for a generator's marker.
func Triage(c *change.Change, settings Settings) []judge.File {
	return triage.ClassifyFiles(c, settings.Exclude, settings.Model != "")
}

// Request is one review's input. Only Change is required.
type Request struct {
	Change *change.Change
	// Mask hides secrets and keeps the number of lines. It sees all text that
	// goes to a model, paths included, and all of a model's text that is kept.
	Mask func(string) string
	// Checks are the deterministic findings, shown beside the code near them.
	// Notes on tests are put to the model as questions.
	Checks   []judge.Finding
	Settings Settings
	// PathInstructions are shown only with the files that they match.
	PathInstructions []PathInstruction
	// Threshold decides which findings would block. 0 means the default.
	Threshold float64
	// Description is the pull request's text with its linked issues. Only the
	// intent pass sees it, and an empty one skips that pass.
	Description string
	// NeedIntent is true if the policy enforces the intent pass. Otherwise that
	// pass is advice, and runs only when there is new code to review.
	NeedIntent bool

	// Previous is the State of the last run.
	Previous modelrecord.State
	// Spent is what the pull request has used of its current allowance.
	Spent modelrecord.Usage
	// Dismissed lists the ids that a person has dismissed. Those findings stay
	// in the result, and cost no more calls.
	Dismissed []string
	// SkipReason, if set, says why no model may be called. Stored answers are
	// reused, and the other files are deferred with this reason.
	SkipReason string

	// Recall returns the reviews of other pull requests. It is called at most
	// once, and only when a model call is due.
	Recall func() []Past
	// Checkpoint receives the state and this run's usage after each batch, so
	// that a killed run pays only for what is left. Calls never overlap.
	Checkpoint func(modelrecord.State, modelrecord.Usage)
	// Events receives progress.
	Events func(Event)
}

// PathInstruction tells the model something about some files. Changing it has
// those files, and no others, reviewed again.
type PathInstruction struct {
	Name string
	// Paths has globs in the syntax of Settings.Exclude. If it is empty, every file matches.
	Paths []string
	Text  string
}

// Past is the review of another pull request.
type Past struct {
	State modelrecord.State
	// Dismissals has the reason for each dismissed finding, by id.
	Dismissals map[string]string
}

// Result is one review's output.
type Result struct {
	// Findings are all that are open, from this round and earlier ones.
	Findings []judge.Finding
	// Files has one entry for each changed file, in the change's order.
	Files []judge.File
	// Usage is this run's alone.
	Usage modelrecord.Usage
	Log   modelrecord.Log
	State modelrecord.State
	// Ceiling, if set, says which ceiling for the whole pull request refused
	// a call. Only a new allowance lets the review continue.
	Ceiling string
}

// Event reports progress. Events arrive one at a time.
type Event struct {
	// Kind is "start", "attempt", "jump", "wait", "step", "unit" or "verdict".
	Kind string `json:"kind"`
	// Message is one masked line for a person.
	Message string `json:"message"`
}
