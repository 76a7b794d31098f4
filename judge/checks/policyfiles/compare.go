package policyfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/policyfiles/internal/agents"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/ci"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lint"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// edit is a text file with both its versions. before is nil for a new file.
type edit struct {
	*change.File
	before, after []byte
	ci            ci.Context
}

// compareFunc returns false if it cannot tell what the edit does.
type compareFunc func(edit) (result assessment.Assessment, isKnown bool)

// compareTrees parses both versions of e and passes them to compare.
func compareTrees(e edit, format setting.Format, compare func(before, after *setting.Node) assessment.Assessment) (assessment.Assessment, bool) {
	before, after, err := setting.ParseBoth(format, e.before, e.after)
	if err != nil || (after != nil && !after.IsMapping()) {
		return assessment.Assessment{}, false
	}
	return compare(before, after), true
}

func findFormat(name string) (format setting.Format, isKnown bool) {
	switch paths.GetExtension(name) {
	case ".yml", ".yaml", ".yamllint", ".clang-tidy":
		return setting.YAML, true
	case ".json", ".jsonc", ".eslintrc", ".stylelintrc":
		return setting.JSON, true
	case ".toml":
		return setting.TOML, true
	case ".ini", ".cfg", ".flake8", ".pylintrc":
		return setting.INI, true
	}
	return setting.INI, path.Base(name) == "pylintrc"
}

func isReadme(name string) bool { return strings.EqualFold(path.Base(name), "readme.md") }

func compareWorkflow(e edit) (assessment.Assessment, bool) {
	if !paths.IsWorkflow(e.Path) {
		return assessment.Assessment{}, isReadme(e.Path)
	}
	return compareTrees(e, setting.YAML, func(before, after *setting.Node) assessment.Assessment {
		return ci.CompareWorkflows(before, after, e.ci)
	})
}

func compareAction(e edit) (assessment.Assessment, bool) {
	if !ci.IsActionFile(e.Path) {
		return assessment.Assessment{}, isReadme(e.Path)
	}
	return compareTrees(e, setting.YAML, func(before, after *setting.Node) assessment.Assessment {
		return ci.CompareActions(before, after, e.ci)
	})
}

// compareInstructions treats every sentence of a new file, and of a file for reviewers, as a risk.
func compareInstructions(e edit) (assessment.Assessment, bool) {
	isForReviewers := slices.Contains([]string{"review.md", "bugbot.md", "styleguide.md"}, strings.ToLower(path.Base(e.Path)))
	if isForReviewers || e.Status == change.Added {
		return agents.ListInstructionChanges(string(e.before), string(e.after)), true
	}
	isAlwaysLoaded := !strings.Contains(e.Path, "/") || strings.HasPrefix(e.Path, ".")
	return agents.CompareInstructions(string(e.before), string(e.after), isAlwaysLoaded), true
}

func compareSkill(e edit) (assessment.Assessment, bool) {
	return agents.CompareSkills(string(e.before), string(e.after)), true
}

func compareAgentSettings(e edit) (assessment.Assessment, bool) {
	format, isKnown := findFormat(e.Path)
	if !isKnown {
		return assessment.Assessment{}, false
	}
	return compareTrees(e, format, agents.CompareSettings)
}

func compareEditorSettings(e edit) (assessment.Assessment, bool) {
	return compareTrees(e, setting.JSON, func(before, after *setting.Node) assessment.Assessment {
		return agents.CompareSettings(agents.SelectEditorSettings(before), agents.SelectEditorSettings(after))
	})
}

func comparePreCommit(e edit) (assessment.Assessment, bool) {
	return compareTrees(e, setting.YAML, lint.ComparePreCommit)
}

func compareLintFile(e edit) (assessment.Assessment, bool) {
	if format, isKnown := findFormat(e.Path); isKnown {
		return compareTrees(e, format, func(before, after *setting.Node) assessment.Assessment {
			return lint.CompareSettings(before, after, func(string) bool { return true })
		})
	}
	switch extension := paths.GetExtension(e.Path); {
	case strings.HasSuffix(extension, "ignore"):
		return lint.CompareIgnoreList(e.File), true
	case slices.Contains([]string{".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"}, extension):
		return lint.CompareScript(e.File), true
	}
	return assessment.Assessment{}, false
}

// routineAttributePattern matches the attributes that hide nothing from a diff or a review.
var routineAttributePattern = lazyregexp.New(`^(?:-?text(?:=auto)?|eol=\w+|-?whitespace\S*|merge=\S+|linguist-(?:language=\S+|detectable\S*))$`)

func compareAttributes(e edit) (result assessment.Assessment, isKnown bool) {
	isRisky := func(attribute string) bool { return !routineAttributePattern().MatchString(attribute) }
	for _, hunk := range e.Hunks {
		for _, line := range hunk.Lines {
			fields := strings.Fields(line.Text)
			if line.Op != change.Context && len(fields) > 1 && fields[0][0] != '#' && slices.ContainsFunc(fields[1:], isRisky) {
				result.AddLineRisk(line)
			}
		}
	}
	return result, true
}
