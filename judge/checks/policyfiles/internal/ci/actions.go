package ci

import (
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// ActionIndex lists the actions that the workflows of one commit use.
type ActionIndex struct {
	// load returns a set with "repository" and "repository@version" for each action.
	load func() map[string]bool
}

// NewActionIndex reads tree on first use. tree is nil for a patch. The actions
// of a file that cannot be read count as new.
func NewActionIndex(tree change.Tree) *ActionIndex {
	return &ActionIndex{load: sync.OnceValue(func() map[string]bool {
		index := map[string]bool{}
		if tree == nil {
			return index
		}
		names, _ := tree.Paths()
		for _, name := range names {
			isLocalAction := strings.HasPrefix(name, ".github/actions/") && IsActionFile(name)
			if !paths.IsWorkflow(name) && !isLocalAction {
				continue
			}
			source, _ := tree.Read(name)
			root, _ := setting.Parse(setting.YAML, text.Decode(source))
			for _, action := range listActions(root) {
				index[action.Repository] = true
				index[action.Repository+"@"+action.Version] = true
			}
		}
		return index
	})}
}

// IsActionFile reports whether name is the metadata file of an action.
func IsActionFile(name string) bool {
	name = "/" + strings.ToLower(name)
	return strings.HasSuffix(name, "/action.yml") || strings.HasSuffix(name, "/action.yaml")
}

func (x *ActionIndex) containsVersion(action assessment.Reference) bool {
	return x.load()[action.Repository+"@"+action.Version]
}

func listActions(root *setting.Node) []assessment.Reference {
	owners := root.Get("runs").ListItems()
	for _, id := range setting.ListKeys(root.Get("jobs")) {
		owners = append(owners, root.Get("jobs", id))
	}
	var actions []assessment.Reference
	for _, owner := range owners {
		actions = append(actions, parseUses(owner.Get("uses")))
		for _, step := range owner.Get("steps").ListItems() {
			actions = append(actions, parseUses(step.Get("uses")))
		}
	}
	return actions
}

// parseUses splits "owner/name/path@version". A local action and an image have no version.
func parseUses(uses *setting.Node) assessment.Reference {
	action := ParseAction(uses.String())
	action.Line = uses.GetLine()
	return action
}

// ParseAction parses the value of a "uses" key.
func ParseAction(uses string) assessment.Reference {
	if strings.HasPrefix(uses, "./") || strings.HasPrefix(uses, "docker://") {
		return assessment.Reference{Name: uses, Repository: uses}
	}
	name, version, _ := strings.Cut(uses, "@")
	parts := strings.SplitN(strings.ToLower(name), "/", 3)
	return assessment.Reference{Name: name, Repository: strings.Join(parts[:min(len(parts), 2)], "/"), Version: version}
}

func isPublishedByGitHub(action assessment.Reference) bool {
	return strings.HasPrefix(action.Repository, "actions/") || strings.HasPrefix(action.Repository, "github/")
}

// assessNewAction accepts a local action, one of GitHub's, and one that the base uses. uses may be nil.
func (c *comparison) assessNewAction(uses *setting.Node) {
	action := parseUses(uses)
	switch {
	case uses == nil || strings.HasPrefix(action.Name, "./") || c.Actions.containsVersion(action):
	case !isPublishedByGitHub(action) && !c.Actions.load()[action.Repository]:
		c.AddRisk(action.Line, "adds the third-party action %s", assessment.Quote(action.Name))
	case action.IsCommit():
		c.AddPin(action)
	case !action.IsRelease():
		c.AddRisk(action.Line, "adds %s, which is not a release", assessment.Quote(uses.String()))
	}
}

func (c *comparison) compareUses(j job, before, after *setting.Node) {
	oldAction := parseUses(before)
	newAction := parseUses(after)
	switch {
	case isImageBump(before, after) && strings.HasPrefix(newAction.Name, "docker://"):
	case !strings.EqualFold(oldAction.Name, newAction.Name):
		c.AddRisk(newAction.Line, "replaces %s with %s in %s", assessment.Quote(oldAction.Name), assessment.Quote(newAction.Name), j.label)
	case mentionsLoopward(newAction.Name) && !c.IsDependencyBot:
		c.AddRisk(newAction.Line, "changes the version of loopward itself to %s", assessment.Quote(newAction.Version))
	default:
		c.AddVersionChange(oldAction, newAction, newAction.IsCommit() && c.Actions.containsVersion(newAction))
	}
}
