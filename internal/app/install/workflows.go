package install

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"github.com/org/loopward/internal/text"
)

const (
	workflowDir = ".github/workflows"
	relayName   = "loopward relay"
)

// A workflow is one of the repository's workflow files.
type workflow struct {
	// File is the base name. Name is the name that a workflow_run trigger references.
	File, Name string
	source     string
	tree       *actionlint.Workflow
}

// readWorkflows returns the workflows that have a syntax tree. It ignores other parse
// errors, because GitHub's syntax is often newer than actionlint's.
func readWorkflows(files fs.FS) (workflows []workflow) {
	entries, _ := fs.ReadDir(files, workflowDir)
	for _, entry := range entries {
		name := path.Join(workflowDir, entry.Name())
		if ext := path.Ext(name); ext != ".yml" && ext != ".yaml" {
			continue
		}
		data, _ := fs.ReadFile(files, name)
		data = text.Decode(data)
		if tree, _ := actionlint.Parse(data); tree != nil {
			if tree.Name != nil {
				name = tree.Name.Value
			}
			workflows = append(workflows, workflow{entry.Name(), name, string(data), tree})
		}
	}
	return workflows
}

func (w workflow) getPath() string { return path.Join(workflowDir, w.File) }

func (w workflow) hasTrigger(event string) bool {
	return slices.ContainsFunc(w.tree.On, func(e actionlint.Event) bool { return e.EventName() == event })
}

// runsAfter reports whether w has a workflow_run trigger for other.
func (w workflow) runsAfter(other workflow) bool {
	return slices.ContainsFunc(w.tree.On, func(e actionlint.Event) bool {
		hook, ok := e.(*actionlint.WebhookEvent)
		return ok && slices.ContainsFunc(hook.Workflows, func(pattern *actionlint.String) bool {
			matched, _ := path.Match(pattern.Value, other.Name)
			return matched || pattern.Value == other.Name
		})
	})
}

// A gateJob is a job that runs the Action.
type gateJob struct {
	workflow
	job  *actionlint.Job
	step *actionlint.ExecAction
}

func findGateJobs(workflows []workflow) (jobs []gateJob) {
	for _, w := range workflows {
		for _, id := range slices.Sorted(maps.Keys(w.tree.Jobs)) {
			for _, step := range w.tree.Jobs[id].Steps {
				if action, ok := step.Exec.(*actionlint.ExecAction); ok && action.Uses != nil && isLoopwardAction(w, action.Uses.Value) {
					jobs = append(jobs, gateJob{w, w.tree.Jobs[id], action})
				}
			}
		}
	}
	return jobs
}

// isLoopwardAction reports whether uses references the Action under any owner, or as
// "./" or "$/" in loopward's own repository.
func isLoopwardAction(w workflow, uses string) bool {
	repo, _, _ := strings.Cut(strings.ToLower(uses), "@")
	return path.Base(repo) == "loopward" || ((repo == "./" || repo == "$/") && w.Name == "loopward")
}

func (g gateJob) getInput(name string) string {
	if in := g.step.Inputs[name]; in != nil && in.Value != nil {
		return strings.TrimSpace(in.Value.Value)
	}
	return ""
}

// getCheckName returns the name of the check run that job creates.
func getCheckName(job *actionlint.Job) string {
	if job.Name != nil {
		return job.Name.Value
	}
	return job.ID.Value
}

// hasPermission reports whether the job's token has a permission such as "statuses: write".
func (g gateJob) hasPermission(permission string) bool {
	scope, level, _ := strings.Cut(permission, ": ")
	isSufficient := func(s *actionlint.String) bool {
		return s != nil && (strings.HasPrefix(s.Value, "write") || strings.HasPrefix(s.Value, level))
	}
	block := g.job.Permissions
	if block == nil {
		block = g.tree.Permissions
	}
	return block != nil && (isSufficient(block.All) || (block.Scopes[scope] != nil && isSufficient(block.Scopes[scope].Value)))
}
