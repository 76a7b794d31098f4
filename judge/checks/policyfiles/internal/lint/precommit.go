package lint

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// hook is one entry under "hooks", with the "repos" entry that contains it.
type hook struct {
	*setting.Node
	repository *setting.Node
}

func (h hook) getReference() assessment.Reference {
	url := h.repository.Get("repo").GetText()
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(url, "https://github.com/"), "/"), ".git")
	revision := h.repository.Get("rev")
	return assessment.Reference{Name: name, Repository: name, Version: revision.GetText(), Line: revision.GetLine()}
}

func listHooks(root *setting.Node) []hook {
	var hooks []hook
	for _, repository := range root.Get("repos").ListItems() {
		for _, entry := range repository.Get("hooks").ListItems() {
			hooks = append(hooks, hook{entry, repository})
		}
	}
	return hooks
}

// ComparePreCommit assesses the edit to a .pre-commit-config.yaml. It accepts
// new versions, and new hooks that are local or from a repository already in use.
func ComparePreCommit(before, after *setting.Node) (result assessment.Assessment) {
	for _, d := range setting.Compare(before.Omit("repos"), after.Omit("repos")) {
		isServiceOption := d.Path[0] == "ci" && strings.HasPrefix(d.GetKey(), "auto")
		if !isServiceOption && !strings.HasSuffix(d.Path[0], "_version") {
			result.AddRisk(d.After.GetLine(), "%s", describeDifference(d))
		}
	}
	oldHooks := listHooks(before)
	unmatched := slices.Clone(oldHooks)
	for _, h := range listHooks(after) {
		reference := h.getReference()
		hasSameRepository := func(other hook) bool { return other.getReference().Name == reference.Name }
		hasSameVersion := func(other hook) bool {
			return hasSameRepository(other) && other.getReference().Version == reference.Version
		}
		switch index := slices.IndexFunc(oldHooks, hasSameRepository); {
		case reference.Name == "local" || reference.Name == "meta" || slices.ContainsFunc(oldHooks, hasSameVersion):
		case index < 0:
			result.AddRisk(h.repository.GetLine(), "adds hooks from %s", assessment.Quote(reference.Name))
		default:
			result.AddVersionChange(oldHooks[index].getReference(), reference, false)
		}
		index := slices.IndexFunc(unmatched, func(other hook) bool {
			return hasSameRepository(other) && setting.IsEqual(other.Get("id"), h.Get("id"))
		})
		if index >= 0 {
			compareHook(&result, unmatched[index], h)
			unmatched = slices.Delete(unmatched, index, index+1)
		}
	}
	for _, h := range unmatched {
		result.AddRisk(0, "removes the hook %s", assessment.Quote(h.Get("id").String()))
	}
	return result
}

func compareHook(result *assessment.Assessment, before, after hook) {
	for _, key := range setting.ListKeys(before.Node, after.Node) {
		isLabel := key == "name" || key == "description" || key == "language_version"
		if !isLabel && !assessment.DiffersOnlyInVersions(before.Get(key).Encode(), after.Get(key).Encode()) {
			result.AddRisk(after.GetLine(), "changes %s of the hook %s", assessment.Quote(key), assessment.Quote(after.Get("id").String()))
		}
	}
}
