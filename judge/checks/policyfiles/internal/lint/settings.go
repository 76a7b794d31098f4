// Package lint decides whether an edit loosens a linter's settings. An edit whose
// direction it cannot tell is a risk.
package lint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// The patterns match keys in lower case, with hyphens for underscores.
var (
	neutralKeyPattern = lazyregexp.New(`^(?:\$schema|(?:(?:target|python|required|py|ecma|targetruby)-?)?version|go|msrv|timeout|concurrency|jobs|cache-dir|output|output-format|pretty|show-[\w-]+|colou?r(?:-output)?|description|reason|msg|desc)$`)
	// More under a permissive key, or a true value, means fewer reports.
	permissiveKeyPattern = lazyregexp.New(`^(?:extend-)?(?:per-file-)?(?:ignor|exclu|disable|skip|allow|suppress)|^eslintignore$|^ignorepatterns$`)
	// More under a restrictive key, or a true value, means more reports.
	restrictiveKeyPattern = lazyregexp.New(`^(?:extend-)?(?:select$|enable|strict|disallow|deny|forbid|banned|warn-|check-|no-implicit|recommended$|plugins$)`)
	limitKeyPattern       = lazyregexp.New(`^max|line-?(?:length|width)$|complexity|threshold$`)
)

// CompareSettings assesses the edit from before to after, at the dotted
// key paths that satisfy isLintKey.
func CompareSettings(before, after *setting.Node, isLintKey func(keyPath string) bool) (result assessment.Assessment) {
	for _, d := range setting.Compare(before, after) {
		if isLintKey(d.FormatPath()) && !isAsStrict(d) {
			result.AddRisk(d.After.GetLine(), "%s", describeDifference(d))
		}
	}
	return result
}

func describeDifference(d setting.Difference) string {
	key := assessment.Quote(d.FormatPath())
	switch {
	case d.IsItem && d.After != nil:
		return "adds " + assessment.Quote(d.After.String()) + " to " + key
	case d.IsItem:
		return "removes " + assessment.Quote(d.Before.String()) + " from " + key
	case d.After == nil:
		return "removes " + key
	}
	return "sets " + key + " to " + assessment.Quote(d.After.String())
}

// isAsStrict reports whether d is known to keep every report of the linter.
func isAsStrict(d setting.Difference) bool {
	keys := make([]string, len(d.Path))
	for i, key := range d.Path {
		keys[i] = strings.ToLower(strings.ReplaceAll(key, "_", "-"))
	}
	if len(keys) == 0 {
		return false
	}
	key := keys[len(keys)-1]
	isPermissive := slices.ContainsFunc(keys, permissiveKeyPattern().MatchString)
	isRestrictive := restrictiveKeyPattern().MatchString(key)
	oldText := strings.ToLower(d.Before.GetText())
	newText := strings.ToLower(d.After.GetText())
	switch {
	case neutralKeyPattern().MatchString(key) || keys[0] == "output":
		return true
	case d.IsItem && key == "overrides" && d.After.IsMapping():
		isLooser := func(d setting.Difference) bool { return !isAsStrict(d) }
		return !slices.ContainsFunc(setting.Compare(nil, d.After.Omit("files", "include", "includes", "module")), isLooser)
	case d.IsItem:
		return isItemAsStrict(d, key, isPermissive, isRestrictive)
	case isBoolean(oldText) || isBoolean(newText):
		// An absent key has the linter's default, which may be either value.
		if isPermissive && permissiveKeyPattern().MatchString(key) {
			return newText == "false" || (oldText == "true" && d.After == nil)
		}
		return !isPermissive && isRestrictive && (newText == "true" || (oldText == "false" && d.After == nil))
	case isPermissive:
		return false
	case limitKeyPattern().MatchString(key):
		oldLimit, oldErr := strconv.Atoi(oldText)
		newLimit, newErr := strconv.Atoi(newText)
		return oldErr == nil && newErr == nil && newLimit > 0 && newLimit < oldLimit
	}
	return isSeverityAsStrict(keys, d.Before, d.After)
}

func isItemAsStrict(d setting.Difference, key string, isPermissive, isRestrictive bool) bool {
	isAdded := d.After != nil
	item := cmp.Or(d.After, d.Before).GetText()
	switch {
	case strings.HasPrefix(item, "!") || strings.HasPrefix(item, "-") || (isPermissive && isRestrictive):
		return false
	case isPermissive:
		return !isAdded && !strings.HasSuffix(key, "except")
	case isRestrictive:
		return isAdded && (!d.IsWholeList || key != "select") // a first "select" replaces the default rules
	}
	return false
}

func isBoolean(text string) bool { return text == "true" || text == "false" }

// The severities of ESLint, Biome, Pyright and Rust, lowest first.
const (
	severityUnknown = iota
	severityOff
	severityWarning
	severityError
)

func rankSeverity(text string) int {
	switch text {
	case "off", "allow", "none":
		return severityOff
	case "warn", "warning":
		return severityWarning
	case "error", "deny", "forbid":
		return severityError
	}
	return severityUnknown
}

func isSeverityAsStrict(keys []string, before, after *setting.Node) bool {
	oldRank := rankSeverity(before.GetText())
	newRank := rankSeverity(after.GetText())
	switch {
	case after == nil:
		return oldRank == severityOff
	case before == nil:
		// A new warning may lower the severity that a preset gives the rule. Cargo has no presets.
		return newRank == severityError || (newRank == severityWarning && slices.Contains(keys, "lints"))
	}
	return oldRank != severityUnknown && newRank >= oldRank
}
