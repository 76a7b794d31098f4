package install

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"github.com/org/loopward/judge/reports/evidence"
)

// testJob is the job in which `loopward evidence` should run.
type testJob struct {
	// WorkflowFile and WorkflowName identify the workflow. ID is empty if init writes it.
	WorkflowFile, WorkflowName, ID string
	// Condition restricts the steps to Linux and to the events that have a base.
	Condition string
	HasMatrix bool
}

var newTestJob = testJob{WorkflowFile: "loopward-evidence.yml", WorkflowName: "loopward evidence"}

// findTestJob returns the Linux job that runs the ordinary tests of every pull request, or
// newTestJob if there is none.
func (p *project) findTestJob() testJob {
	specialPurpose := regexp.MustCompile(`(?i)muta(nt|tion)|mutmut|stryker|pitest|fuzz|bench|e2e|nightly|release|deploy|loopward|\bdocs?\b`)
	// The file name is inserted into YAML unquoted.
	plainScalar := regexp.MustCompile(`^[\w.-]+$`)
	best := newTestJob
	bestScore := 0
	for _, w := range p.workflows {
		if !w.runsOnEveryPullRequest() || !plainScalar.MatchString(w.File) || specialPurpose.MatchString(w.File+" "+w.Name) {
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(w.tree.Jobs)) {
			job := w.tree.Jobs[id]
			runsTests := slices.ContainsFunc(job.Steps, func(step *actionlint.Step) bool {
				run, ok := step.Exec.(*actionlint.ExecRun)
				return ok && run.Run != nil && isTestScript(run.Run.Value) && !specialPurpose.MatchString(strings.ReplaceAll(run.Run.Value, "--release", ""))
			})
			if !runsTests || specialPurpose.MatchString(id) || !w.mayRunOnLinux(job) || isAllowedToFail(job) {
				continue
			}
			candidate := newExistingTestJob(w, job)
			score := 1 + countTrue(!candidate.HasMatrix, job.If == nil, strings.Contains(id, "test"))
			if score > bestScore {
				best = candidate
				bestScore = score
			}
		}
	}
	return best
}

func isTestScript(script string) bool {
	commands := regexp.MustCompile(`[\n;&]`).Split(script, -1)
	return evidence.Command{Run: script}.RunsTests() || slices.ContainsFunc(commands, runsTestTask)
}

// runsTestTask reports whether command starts a task runner for a purpose other than static analysis.
func runsTestTask(command string) bool {
	if regexp.MustCompile(`(?i)\b(pipx? install|lint\w*|format|style|mypy|typing|pre-commit)\b`).MatchString(command) {
		return false
	}
	return slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		return slices.Contains([]string{"tox", "nox", "verify", "./gradlew"}, word)
	})
}

// isAllowedToFail is true for a job such as one on a prerelease toolchain, whose failures would block every review.
func isAllowedToFail(job *actionlint.Job) bool {
	return job.ContinueOnError != nil && job.ContinueOnError.Value
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(condition bool) bool { return !condition }))
}

func newExistingTestJob(w workflow, job *actionlint.Job) testJob {
	var conditions []string
	if w.hasTrigger("push") {
		conditions = append(conditions, "github.event_name != 'push'")
	}
	if strings.Contains(getRunnerLabels(job), "${{") {
		conditions = append(conditions, "runner.os == 'Linux'")
	}
	return testJob{w.File, w.Name, job.ID.Value, strings.Join(conditions, " && "), job.Strategy != nil && job.Strategy.Matrix != nil}
}

// runsOnEveryPullRequest is false with a path filter, which would leave reviews waiting.
func (w workflow) runsOnEveryPullRequest() bool {
	return slices.ContainsFunc(w.tree.On, func(e actionlint.Event) bool {
		hook, ok := e.(*actionlint.WebhookEvent)
		return ok && e.EventName() == "pull_request" && hook.Paths.IsEmpty() && hook.PathsIgnore.IsEmpty()
	})
}

func getRunnerLabels(job *actionlint.Job) string {
	if job.RunsOn == nil {
		return ""
	}
	var labels []string
	for _, label := range append(slices.Clip(job.RunsOn.Labels), job.RunsOn.LabelsExpr) {
		if label != nil {
			labels = append(labels, strings.ToLower(label.Value))
		}
	}
	return strings.Join(labels, " ")
}

func (w workflow) mayRunOnLinux(job *actionlint.Job) bool {
	labels := getRunnerLabels(job)
	if strings.Contains(labels, "${{") {
		return strings.Contains(w.source, "ubuntu") || strings.Contains(w.source, "linux")
	}
	return !strings.Contains(labels, "windows") && !strings.Contains(labels, "macos")
}
