package reviewer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/batching"
	"github.com/org/loopward/reviewer/internal/budget"
	"github.com/org/loopward/reviewer/internal/contenthash"
	"github.com/org/loopward/reviewer/internal/finder"
	"github.com/org/loopward/reviewer/internal/findings"
	"github.com/org/loopward/reviewer/internal/instructions"
	"github.com/org/loopward/reviewer/internal/intent"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/promptdata"
	"github.com/org/loopward/reviewer/internal/retrieval"
	"github.com/org/loopward/reviewer/internal/reuse"
	"github.com/org/loopward/reviewer/internal/runlog"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/internal/tools"
	"github.com/org/loopward/reviewer/internal/triage"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// newReviewRun splits the change into chunks, and restores what the previous run stored.
func newReviewRun(models *Reviewer, request Request) *reviewRun {
	request = applyDefaults(models, request)
	settings := request.Settings
	run := &reviewRun{models: models, request: request, startTime: time.Now()}

	notes := instructions.Load(request.Change.Trusted, settings.Guidance, request.Mask)
	notes.AddScoped(convertInstructions(request.PathInstructions))
	run.sources, run.files = loadSources(request.Change, settings.Exclude, request.Mask, notes)
	run.data = &promptdata.Builder{Sources: run.sources, Retriever: retrieval.New(run.sources), Instructions: notes, ChecksByPath: groupByPath(request.Checks)}

	log := modelrecord.Log{
		Model: settings.Model, Fallback: settings.Fallback, Verifier: settings.Verifier, PromptHash: prompt.Hash(notes.Global()), Ceilings: settings.GetEnforcedCeilings(),
	}
	run.configHash = contenthash.Sum(log.Model, log.Fallback, log.Verifier, log.PromptHash, settings.Effort, fmt.Sprint(request.Threshold)).Short()
	run.sessions = &session.Environment{
		Budget:  budget.New(settings.Ceilings.OrDefault(), settings.findPrice, request.Spent),
		Log:     runlog.New(log, func(kind, message string) { request.Events(Event{Kind: kind, Message: message}) }),
		Tools:   tools.NewSet(run.sources.Head, request.Mask, convertTools(models.Tools)),
		Sources: run.sources, Profiles: &session.Profiles{}, Effort: settings.Effort, Checkpoint: run.saveCheckpoint,
	}
	run.findings = findings.NewStore(run.sources, run.sessions.Log, request.Threshold, request.Dismissed)
	run.intent = &intent.Pass{
		Sources: run.sources, Description: request.Description, ConfigHash: run.configHash, IsRequired: request.NeedIntent, Stored: request.Previous.Intent,
	}
	run.restoreState(request.Previous)
	return run
}

func applyDefaults(models *Reviewer, request Request) Request {
	if request.Mask == nil {
		request.Mask = keepUnmasked
	}
	if request.Events == nil {
		request.Events = func(Event) {}
	}
	request.Threshold = cmp.Or(request.Threshold, judge.DefaultThreshold)
	// Prices are looked up for the models that are really called.
	request.Settings.Model = getModelName(models.Model)
	request.Settings.Fallback = getModelName(models.Fallback)
	request.Settings.Verifier = getModelName(models.Verifier)
	request.Settings.Effort = strings.ToLower(request.Settings.Effort)
	return request
}

func keepUnmasked(text string) string { return text }

func getModelName(model provider.Model) string {
	if model == nil {
		return ""
	}
	return model.Name()
}

func convertInstructions(fromPolicy []PathInstruction) (scoped []instructions.Scoped) {
	for _, instruction := range fromPolicy {
		globs := instruction.Paths
		if len(globs) == 0 {
			globs = []string{"**"}
		}
		scoped = append(scoped, instructions.Scoped{Name: instruction.Name, Globs: globs, Text: instruction.Text})
	}
	return scoped
}

func groupByPath(checks []judge.Finding) map[string][]judge.Finding {
	byPath := map[string][]judge.Finding{}
	for _, check := range checks {
		byPath[check.Path] = append(byPath[check.Path], check)
	}
	return byPath
}

// loadSources returns the files that need a review, the riskiest first, and the
// status of every changed file.
func loadSources(c *change.Change, excludeGlobs []string, mask func(string) string, notes *instructions.Set) (*source.Set, []judge.File) {
	files := triage.ClassifyFiles(c, excludeGlobs, true)
	var indexes []int
	for i, file := range files {
		if file.Status == judge.Reviewed {
			indexes = append(indexes, i)
		}
	}
	slices.SortFunc(indexes, func(a, b int) int { return batching.CompareRisk(c.Files[a], c.Files[b]) })
	sources := source.NewSet(c, excludeGlobs, mask)
	for _, i := range indexes {
		files[i].Status, files[i].Reason = sources.Add(c.Files[i], strings.Join(notes.ListScoped(c.Files[i].Path), ""))
	}
	return sources, files
}

// restoreState reuses the previous run's answers, findings and knowledge of the model.
func (r *reviewRun) restoreState(previous modelrecord.State) {
	r.history = finder.NewHistory(nil)
	if previous.Model == r.models.Model.Name() {
		r.history = finder.NewHistory(previous.Strategies)
		r.sessions.Profiles.Update(previous.Model, func(profile *modelrecord.Profile) { *profile = previous.Profile })
	}
	chunks := r.sources.Chunks
	reuse.MarkReviewed(chunks, previous, r.configHash)
	r.findings.Restore(previous, r.files)
	r.withdrawal = reuse.InvalidateWithdrawn(r.sources, previous.CreatedPaths)
	r.data.WithdrawalNotice = r.withdrawal.FormatNotice()

	if snapshot, found := reuse.FindSnapshot(previous.Snapshots, r.takeSnapshot()); found {
		// Returning to an earlier form may have fixed the findings made since.
		for _, chunk := range chunks {
			chunk.Reviewed = true
		}
		r.findings.MarkAddressedExcept(snapshot.Open)
	} else {
		reuse.InvalidateUsers(r.sources, r.data.Retriever)
	}
	r.sessions.Log.Update(func(log *modelrecord.Log) {
		log.ChunkCount = len(chunks)
		log.Reused = len(chunks) - len(source.Filter(chunks, (*source.Chunk).IsPending))
	})
}
