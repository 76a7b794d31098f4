package dependencies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
)

// maxListedCount limits the packages that one summary names.
const maxListedCount = 12

// packageUse is one package across the changed manifests, so that a move between them is no change.
type packageUse struct {
	name          string
	before, after packageSide
}

type packageSide struct {
	// directCount is the number of entries that declare the package as a direct dependency.
	directCount int
	versions    []string
}

func (s *packageSide) add(dependency manifest.Dependency) {
	s.directCount++
	if match := versionPattern().FindStringSubmatch(dependency.Version); match != nil {
		s.versions = append(s.versions, match[1])
	}
}

// versionPattern matches the major and minor version of a constraint's lower bound.
var versionPattern = manifest.CompileLazily(`(?:^|,)[\s^~>=v\[(]*(\d+(?:\.\d+)?)`)

func summarizeChanges(changes []manifestChange) (summaries []judge.Summary) {
	uses := collectUses(changes)
	var added, removed, moved []string
	for _, key := range slices.Sorted(maps.Keys(uses)) {
		use := uses[key]
		name := "`" + use.name + "`"
		newVersion := findOtherMajor(use.after.versions, use.before.versions)
		oldVersion := findOtherMajor(use.before.versions, use.after.versions)
		switch {
		case use.before.directCount == 0:
			added = append(added, strings.TrimSpace(name+" "+newVersion))
		case use.after.directCount == 0:
			removed = append(removed, name)
		case newVersion != "" && oldVersion != "":
			moved = append(moved, fmt.Sprintf("%s from %s to %s", name, oldVersion, newVersion))
		case newVersion != "" && len(use.before.versions) > 0:
			added = append(added, name+" "+newVersion)
		}
	}
	return slices.Concat(formatSummary("Adds", added), formatSummary("Removes", removed), formatSummary("Moves", moved))
}

func collectUses(changes []manifestChange) map[string]*packageUse {
	uses := map[string]*packageUse{}
	for _, changed := range changes {
		for _, m := range []*manifest.Manifest{changed.before, changed.after} {
			for _, dependency := range m.Dependencies {
				if dependency.IsLocal || dependency.IsIndirect {
					continue
				}
				name := dependency.Name
				if m.Ecosystem == manifest.Go {
					name, _, _ = module.SplitPathVersion(name)
				}
				key := m.Ecosystem.NormalizeName(name) + " " + string(m.Ecosystem)
				if uses[key] == nil {
					uses[key] = &packageUse{name: name}
				}
				if m == changed.before {
					uses[key].before.add(dependency)
				}
				if m == changed.after {
					uses[key].after.add(dependency)
				}
			}
		}
	}
	return uses
}

// findOtherMajor returns the first of versions whose major version is not in others, or "".
func findOtherMajor(versions, others []string) string {
	for _, version := range versions {
		major, _, _ := strings.Cut(version, ".")
		if !slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other+".", major+".") }) {
			return version
		}
	}
	return ""
}

func formatSummary(verb string, items []string) []judge.Summary {
	if len(items) == 0 {
		return nil
	}
	list := strings.Join(items[:min(len(items), maxListedCount)], ", ")
	if len(items) > maxListedCount {
		list += fmt.Sprintf(" and %d more", len(items)-maxListedCount)
	}
	return []judge.Summary{{Topic: judge.TopicDependencies, Text: verb + " " + list}}
}
