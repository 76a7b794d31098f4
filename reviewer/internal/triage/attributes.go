package triage

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// attributes reads the base branch's .gitattributes files.
type attributes struct {
	// tree is nil for a patch, which leaves everything unspecified.
	tree  change.Tree
	rules map[string][]attributeRule
}

type attributeRule struct {
	glob, name string
	value      attributeValue
}

type attributeValue int

const (
	unspecified attributeValue = iota
	set
	unset
)

// getValue returns an attribute of a file. As in git, the last line that matches
// wins, and a deeper directory's file comes later.
func (a *attributes) getValue(file, name string) attributeValue {
	value := unspecified
	for dir, rest := "", file; a.tree != nil; {
		for _, rule := range a.loadRules(dir) {
			if rule.name == name && doublestar.MatchUnvalidated(rule.glob, rest) {
				value = rule.value
			}
		}
		segment, remainder, isDirectory := strings.Cut(rest, "/")
		if !isDirectory {
			break
		}
		dir = path.Join(dir, segment)
		rest = remainder
	}
	return value
}

func (a *attributes) loadRules(dir string) []attributeRule {
	rules, isLoaded := a.rules[dir]
	if !isLoaded {
		// A file that cannot be read excludes nothing.
		content, _ := a.tree.Read(path.Join(dir, ".gitattributes"))
		rules = parseAttributes(string(text.Decode(content)))
		if a.rules == nil {
			a.rules = map[string][]attributeRule{}
		}
		a.rules[dir] = rules
	}
	return rules
}

func parseAttributes(content string) []attributeRule {
	var rules []attributeRule
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		// Braces are plain characters to git.
		glob := strings.NewReplacer("{", `\{`, "}", `\}`).Replace(fields[0])
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		if !doublestar.ValidatePattern(glob) {
			continue
		}
		for _, field := range fields[1:] {
			name, value, _ := strings.Cut(field, "=")
			rule := attributeRule{strings.TrimPrefix(glob, "/"), strings.TrimLeft(name, "-!"), set}
			if strings.HasPrefix(name, "!") {
				rule.value = unspecified
			} else if strings.HasPrefix(name, "-") || value == "false" {
				rule.value = unset
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

// isGoVendored reports whether a file is in a directory that "go mod vendor"
// maintains on the base branch.
func (a *attributes) isGoVendored(file string) bool {
	module, _, found := strings.Cut("/"+file, "/vendor/")
	if !found || a.tree == nil {
		return false
	}
	_, err := a.tree.Read(path.Join(strings.TrimPrefix(module, "/"), "vendor/modules.txt"))
	return err == nil
}
