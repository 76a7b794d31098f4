package ci

import (
	"cmp"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

var (
	versionValuePattern = lazyregexp.New(`^(?:(?:[=^~]|>=|v|pypy-?|nightly-)?\d[\d.x*-]*(?:[a-z]{1,5}\.?\d*)?|latest|stable|oldstable|lts/\*)$`)
	versionKeyPattern   = lazyregexp.New(`(?i)version|toolchain|^(?:go|node|python|java|ruby|rust|php|msrv)$`)
	numberPattern       = lazyregexp.New(`\d+(?:\.\d+)*`)
	imagePattern        = lazyregexp.New(`^((?:docker://)?[\w./-]+):v?\d[\w.-]*(?:@sha256:[0-9a-f]+)?$`)

	// performanceInputPattern matches the inputs that affect only speed, storage or logging.
	performanceInputPattern = lazyregexp.New(`(?i)^(?:fetch-depth|fetch-tags|filter|show-progress|check-latest|retention-days|compression-level|verbose|[\w-]*timeout[\w-]*|(?:enable-)?cache(?:-dependency-(?:path|glob))?)$`)
	// setupActionPattern matches the actions that install, cache or transfer files, and check nothing.
	setupActionPattern = lazyregexp.New(`(?i)setup|install|cache|toolchain|^actions/(?:checkout|(?:up|down)load-artifact)$`)
	// sourceInputPattern matches the inputs that select which code runs.
	sourceInputPattern = lazyregexp.New(`(?i)ref$|repo|url|registry|mirror|token|credentials|sparse|script|run|command`)
	// controlVariablePattern matches the variables that select what a tool runs, loads or connects to.
	controlVariablePattern = lazyregexp.New(`(?i)skip|disable|ignore|allow|bypass|fail|strict|threshold|cov|filter|update|opts|options|flags|args|path$|_env$|^env$|^ci$|^ld_|^dyld_|proxy|registry|index|url|host|ssl|tls|verify|sumdb|insecure|unsecure|config|^git_(?:ssh|exec|askpass)`)
	literalPattern         = lazyregexp.New(`^(?:\d+|true|false|always|never)$`)
)

func isVersionValue(n *setting.Node) bool { return versionValuePattern().MatchString(n.GetText()) }

// isVersionChange reports whether the value of key moved to another version of the same tool.
func isVersionChange(key string, before, after *setting.Node) bool {
	if versionKeyPattern().MatchString(key) && isVersionValue(after) {
		return true
	}
	return before != nil && after != nil && assessment.DiffersOnlyInVersions(before.String(), after.String())
}

func isImageBump(before, after *setting.Node) bool {
	oldMatch := imagePattern().FindStringSubmatch(before.GetText())
	newMatch := imagePattern().FindStringSubmatch(after.GetText())
	return oldMatch != nil && newMatch != nil && oldMatch[1] == newMatch[1]
}

func eraseDigits(s string) string { return numberPattern().ReplaceAllString(s, "0") }

// listChangedKeys returns the keys whose values differ by more than a version. It returns
// "" for a value that is not a mapping, such as an expression.
func listChangedKeys(before, after *setting.Node) []string {
	if (before != nil && !before.IsMapping()) || (after != nil && !after.IsMapping()) {
		if setting.IsEqual(before, after) {
			return nil
		}
		return []string{""}
	}
	var keys []string
	for _, key := range setting.ListKeys(before, after) {
		if !setting.IsEqual(before.Get(key), after.Get(key)) && !isVersionChange(key, before.Get(key), after.Get(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *comparison) compareInputs(j job, uses, before, after *setting.Node) {
	action := parseUses(uses)
	for _, key := range listChangedKeys(before, after) {
		value := after.Get(key)
		isHardening := key == "persist-credentials" && value.GetText() == "false"
		isVersionSource := versionKeyPattern().MatchString(key) && setupActionPattern().MatchString(action.Name) && !strings.Contains(value.GetText(), "://")
		isSetup := j.privilege == "" && key != "" && setupActionPattern().MatchString(action.Name) && !sourceInputPattern().MatchString(key)
		if !isHardening && !isVersionSource && !isSetup && !performanceInputPattern().MatchString(key) {
			c.AddRisk(cmp.Or(value, uses).GetLine(), "changes the input %s of %s in %s", assessment.Quote(key), assessment.Quote(action.Name), j.describePrivileged())
		}
	}
}

func (c *comparison) compareEnvironment(j job, before, after *setting.Node) {
	for _, name := range listChangedKeys(before, after) {
		value := after.Get(name)
		isNewLiteral := before.Get(name) == nil && literalPattern().MatchString(value.GetText())
		if name == "" || controlVariablePattern().MatchString(name) || (j.privilege != "" && !isNewLiteral) {
			c.AddRisk(value.GetLine(), "changes the variable %s of %s", assessment.Quote(name), j.describePrivileged())
		}
	}
}
