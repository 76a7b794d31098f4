package policyfiles

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lint"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// detectLintSectionChange reports whether the linter section of a general
// configuration file changed. isCertain is false if only a part of file is available.
func detectLintSectionChange(file content.File) (changed, isCertain bool, err error) {
	var extract func([]byte) []string
	switch strings.ToLower(path.Base(file.Path)) {
	case "pyproject.toml", "setup.cfg", "tox.ini", "cargo.toml":
		extract = extractLintSections
	case "package.json":
		extract = extractESLintFields
	}
	if extract == nil || !file.IsText() {
		return false, true, nil
	}
	before, err := file.ReadBefore()
	if err != nil {
		return false, false, err
	}
	after, err := file.ReadAfter()
	if err != nil {
		return false, false, err
	}
	oldSettings := extract(before)
	newSettings := extract(after)
	// A Rust crate that inherits its workspace's lints disables none.
	inheritsWorkspace := oldSettings == nil && slices.Equal(newSettings, []string{"lints.workspace=true"})
	return !inheritsWorkspace && !slices.Equal(oldSettings, newSettings), file.IsComplete(), nil
}

var lintKeyPattern = lazyregexp.New(`^(?:(?:tool[.:])?(?:ruff|flake8|pycodestyle|pylint|mypy|pyright|basedpyright|bandit)|(?:workspace\.)?lints)(?:[.=-]|$)`)

// extractLintSections returns the lines of a TOML or INI file that configure a linter.
// It is line-based, so that it also works on the hunks of a patch.
func extractLintSections(source []byte) []string {
	var lines []string
	section := ""
	normalizer := strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "")
	for line := range strings.Lines(string(source)) {
		line = normalizer.Replace(strings.TrimSpace(line))
		if line == "" || line[0] == '#' {
			continue
		}
		if name, _, closed := strings.Cut(line, "]"); line[0] == '[' && closed && !strings.Contains(line, ",") {
			section = strings.TrimLeft(name, "[") + "."
		} else if lintKeyPattern().MatchString(section + line) {
			lines = append(lines, section+line)
		}
	}
	return lines
}

func extractESLintFields(source []byte) []string {
	var manifest struct {
		Config json.RawMessage `json:"eslintConfig"`
		Ignore json.RawMessage `json:"eslintIgnore"`
	}
	_ = json.Unmarshal(source, &manifest) // the syntax check reports invalid JSON
	return strings.Fields(string(manifest.Config) + " " + string(manifest.Ignore))
}

// compareLintSections compares the keys of a manifest that configure a linter.
func compareLintSections(e edit) (assessment.Assessment, bool) {
	format, _ := findFormat(e.Path)
	return compareTrees(e, format, func(before, after *setting.Node) assessment.Assessment {
		return lint.CompareSettings(before, after, func(keyPath string) bool {
			return lintKeyPattern().MatchString(keyPath) || strings.HasPrefix(keyPath, "eslint") || keyPath == "tool" || keyPath == "workspace"
		})
	})
}
