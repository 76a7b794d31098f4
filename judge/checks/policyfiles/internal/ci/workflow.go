// Package ci decides whether an edit to a GitHub Actions workflow or action
// changes what CI can reach or enforce. A key that it does not know is a risk.
package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// Context is what a comparison needs besides the two versions of the file.
type Context struct {
	Path string
	// Actions lists the actions that the base uses.
	Actions *ActionIndex
	// IsExpectedArtifact is nil unless the policy expects a report from this workflow.
	IsExpectedArtifact func(name string) bool
	// IsDependencyBot is true if a dependency bot made and signed the whole change.
	IsDependencyBot bool
}

// comparison accumulates the effects of the edit to one file.
type comparison struct {
	Context
	assessment.Assessment
}

// CompareWorkflows assesses the edit from before to after. before is nil for a new workflow.
func CompareWorkflows(before, after *setting.Node, context Context) assessment.Assessment {
	c := &comparison{Context: context}
	c.compareTriggers(before.Get("on"), after.Get("on"))
	for _, key := range setting.ListKeys(before, after) {
		// The jobs inherit permissions, env and defaults, and compareJob covers them.
		isKnown := slices.Contains([]string{"on", "jobs", "permissions", "env", "defaults", "name", "run-name", "concurrency"}, key)
		if !isKnown && !setting.IsEqual(before.Get(key), after.Get(key)) {
			c.AddRisk(after.Get(key).GetLine(), "changes %s", assessment.Quote(key))
		}
	}
	oldJobs := c.listJobs(before)
	unmatched := slices.Clone(oldJobs)
	for _, newJob := range c.listJobs(after) {
		index := slices.IndexFunc(unmatched, func(j job) bool { return j.id == newJob.id })
		if index < 0 {
			index = slices.IndexFunc(unmatched, func(j job) bool {
				return after.Get("jobs", j.id) == nil && setting.IsEqual(j.Omit("name"), newJob.Omit("name"))
			})
		}
		if index < 0 {
			c.assessNewJob(newJob, oldJobs)
			continue
		}
		c.compareJob(unmatched[index], newJob)
		unmatched = slices.Delete(unmatched, index, index+1)
	}
	for _, removed := range unmatched {
		c.AddRisk(0, "removes %s", removed.label)
	}
	return c.Assessment
}

// CompareActions assesses the edit to an action.yml. Its steps count as privileged,
// because they run with the permissions of any caller.
func CompareActions(before, after *setting.Node, context Context) assessment.Assessment {
	c := &comparison{Context: context}
	for _, d := range setting.Compare(before.Omit("runs", "name", "author", "branding"), after.Omit("runs", "name", "author", "branding")) {
		if d.GetKey() != "description" && !isVersionChange(d.FormatPath(), d.Before, d.After) {
			c.AddRisk(d.After.GetLine(), "changes %s", assessment.Quote(d.FormatPath()))
		}
	}
	if !setting.IsEqual(before.Get("runs").Omit("steps"), after.Get("runs").Omit("steps")) {
		c.AddRisk(after.Get("runs").GetLine(), "changes what the action runs")
	}
	action := job{label: "the action", privilege: "runs with its caller's permissions"}
	c.compareSteps(action, before.Get("runs", "steps").ListItems(), after.Get("runs", "steps").ListItems())
	return c.Assessment
}

// listEvents accepts the three forms of "on": a name, a list and a mapping.
func listEvents(on *setting.Node) []string {
	if on.IsMapping() {
		return setting.ListKeys(on)
	}
	var events []string
	for _, event := range on.ListItems() {
		events = append(events, event.String())
	}
	return events
}

func (c *comparison) compareTriggers(before, after *setting.Node) {
	oldEvents := listEvents(before)
	newEvents := listEvents(after)
	for _, event := range oldEvents {
		if !slices.Contains(newEvents, event) {
			c.AddRisk(after.GetLine(), "removes the trigger %s", assessment.Quote(event))
		}
	}
	for _, event := range newEvents {
		if !slices.Contains(oldEvents, event) {
			c.AddRisk(after.GetLine(), "adds the trigger %s", assessment.Quote(event))
			continue
		}
		if event == "schedule" {
			continue
		}
		for _, d := range setting.Compare(before.Get(event).Omit(), after.Get(event).Omit()) {
			if len(d.Path) > 0 && !isRoutineFilterChange(d) {
				c.AddRisk(cmp.Or(d.After, after).GetLine(), "changes %s of the trigger %s", assessment.Quote(d.Path[0]), assessment.Quote(event))
			}
		}
	}
}

// isRoutineFilterChange accepts an edited description, and a path filter that matches more files.
func isRoutineFilterChange(d setting.Difference) bool {
	if strings.HasPrefix(d.Before.GetText(), "!") || strings.HasPrefix(d.After.GetText(), "!") {
		return false
	}
	switch d.GetKey() {
	case "description":
		return true
	case "paths":
		return d.IsItem && (d.After != nil) != d.IsWholeList
	case "paths-ignore":
		return d.IsItem && d.After == nil
	}
	return false
}

// listJobs returns the jobs of workflow, with their privilege and protection set.
func (c *comparison) listJobs(workflow *setting.Node) []job {
	var jobs []job
	for _, id := range setting.ListKeys(workflow.Get("jobs")) {
		j := job{Node: workflow.Get("jobs", id), workflow: workflow, id: id, label: "job " + assessment.Quote(id)}
		j.privilege = j.findPrivilege()
		jobs = append(jobs, j)
	}
	for i, producer := range jobs {
		isConsumer := func(j job) bool { return j.canPublish() && slices.Contains(j.listNeeds(), producer.id) }
		if producer.privilege == "" && len(producer.listArtifacts()) > 0 && slices.ContainsFunc(jobs, isConsumer) {
			jobs[i].privilege = "builds the artifact of a publishing job"
		}
	}
	makesReport := func(j job) bool {
		return slices.ContainsFunc(j.listArtifacts(), func(name string) bool { return strings.Contains(name, "${{") || c.IsExpectedArtifact(name) })
	}
	isOwnWorkflow := mentionsLoopward(path.Base(c.Path)) || mentionsLoopward(workflow.Get("name").GetText())
	// If no upload step is visible, a called workflow or action of any job may be the uploader.
	isUploaderUnknown := c.IsExpectedArtifact != nil && !slices.ContainsFunc(jobs, makesReport)
	for i, j := range jobs {
		switch {
		case isOwnWorkflow || mentionsLoopward(j.id+j.String()):
			jobs[i].protection = "is part of loopward's own review"
		case isUploaderUnknown || (c.IsExpectedArtifact != nil && makesReport(j)):
			jobs[i].protection = "makes a report that the policy expects"
		}
	}
	return jobs
}

func mentionsLoopward(s string) bool { return strings.Contains(strings.ToLower(s), "loopward") }
