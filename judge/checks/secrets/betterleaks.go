package secrets

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
	_ "unsafe" // for go:linkname

	_ "github.com/betterleaks/betterleaks/v2/config" // defines betterleaksTOML
	"github.com/pelletier/go-toml/v2"
)

// betterleaksTOML is the text of betterleaks' default configuration. The package exports
// it only through config.Default, which parses and validates all 900 KB and takes longer
// than a small review. TestRuleIndexEqualsDefaultConfig compares the two.
//
//go:linkname betterleaksTOML github.com/betterleaks/betterleaks/v2/config.defaultConfig
var betterleaksTOML string

const ruleHeader = "[[rules]]\n"

// maxUnwindowedRegexBytes separates the rules for one format from those that describe
// every syntax in which a name can precede a value.
const maxUnwindowedRegexBytes = 900

// supersededRules match the same secrets as a rule in credentials.go or as private-key,
// but also default passwords, or the text around the secret.
var supersededRules = []string{connectionURLID, passwordID, "mongodb-connection-string", "gcp-service-account"}

// releasedIDs maps betterleaks' ids to those that gitleaks has for the same secrets.
var releasedIDs = map[string]string{"datadog-api-key": "datadog-access-token", "etsy-open-api-key": "etsy-access-token"}

// standaloneRules identify a secret without an issuer prefix and without their components.
var standaloneRules = []string{"algolia-api-key", "azure-ad-client-secret"}

// sampleProneRules match by a format that sample values share.
var sampleProneRules = []string{
	"curl-auth-header", "curl-auth-user", "hashicorp-tf-password", "jwt", "jwt-base64",
	"kubernetes-secret-yaml", "nuget-config-password", "pkcs12-file",
}

// betterleaksRule is a rule in betterleaks' format. It omits validate, analyze and
// revoke, which would send a secret to its issuer.
type betterleaksRule struct {
	ID, Regex, Path, Confidence, Filter string
	ValueGroup                          int
	SkipReport                          bool
	Components                          []struct {
		ID, Within string
		Optional   bool
	}
}

// globalFilters are the filters that apply to every built-in rule.
type globalFilters struct{ path, match *filter }

var loadGlobalFilters = sync.OnceValue(func() globalFilters {
	header, _, _ := strings.Cut(betterleaksTOML, ruleHeader)
	var file struct{ Prefilter, Filter string }
	mustUnmarshalTOML(header, &file)
	return globalFilters{path: newFilter(file.Prefilter), match: newFilter(file.Filter)}
})

func mustUnmarshalTOML[T any](source string, target *T) {
	if err := toml.Unmarshal([]byte(source), target); err != nil {
		panic("parsing betterleaks' default configuration: " + err.Error())
	}
}

// indexBetterleaksRules reads the id and the keywords of each rule. It relies on the
// layout of betterleaks' generated file, and leaves the other fields unparsed.
func indexBetterleaksRules() []*ruleEntry {
	var entries []*ruleEntry
	for _, section := range strings.Split(betterleaksTOML, ruleHeader)[1:] {
		id := findBetween(section, `id = "`, `"`)
		if slices.Contains(supersededRules, id) {
			continue
		}
		regex := findBetween(section, "\nregex = ", "\n")
		_, afterRegex, _ := strings.Cut(section, "\nconfidence = ")
		entry := &ruleEntry{
			id: normalizeRuleID(id), isPathOnly: regex == "", isComponent: strings.Contains(afterRegex, "skipReport = true"),
			keywords: listQuotedStrings(findBetween(afterRegex, "keywords = [", "]\n")),
		}
		if id == genericKeyID {
			entry.keywords = append(entry.keywords, "passw")
		}
		entry.getRule = sync.OnceValue(func() *rule { return parseBetterleaksRule(section) })
		if len(regex) > maxUnwindowedRegexBytes && !entry.isComponent {
			entry.getWindowKeywords = sync.OnceValue(func() *keywordMatcher { return newKeywordMatcher(entry.keywords) })
		}
		entries = append(entries, entry)
	}
	return entries
}

// findBetween returns the text between the first prefix in s and the next suffix, or "".
func findBetween(s, prefix, suffix string) string {
	_, rest, _ := strings.Cut(s, prefix)
	between, _, _ := strings.Cut(rest, suffix)
	return between
}

// listQuotedStrings returns the double-quoted strings in s, which must have no escapes.
func listQuotedStrings(s string) []string {
	fields := strings.Split(s, `"`)
	quoted := fields[:0]
	for i := 1; i < len(fields); i += 2 {
		quoted = append(quoted, fields[i])
	}
	return quoted
}

// normalizeRuleID removes the revision suffix of id, as in "cloudflare-api-key.2", so that
// policies and ignore files do not depend on it.
func normalizeRuleID(id string) string {
	id, _, _ = strings.Cut(id, ".")
	if released, ok := releasedIDs[id]; ok {
		return released
	}
	return id
}

func parseBetterleaksRule(section string) *rule {
	var source betterleaksRule
	mustUnmarshalTOML(section, &source)
	if source.ID == genericKeyID {
		// gitleaks reports passwords under this id, and ignore files name it.
		source.Regex = strings.ReplaceAll(source.Regex, "|creds|", "|creds|passw(?:or)?d|")
	}
	r := &rule{
		ID: normalizeRuleID(source.ID), Regex: newPattern(widenDelimiters(source.Regex)), Path: newPattern(source.Path),
		SecretGroup: source.ValueGroup, SkipReport: source.SkipReport,
		filter: newFilter(source.Filter), isContextual: isContextualRegex(source.Regex),
	}
	r.hasLowConfidence = slices.Contains(sampleProneRules, r.ID) || (r.isContextual && source.Confidence != "high")
	// betterleaks requires the components that it needs to test a key, such as an account's
	// URL. A key with an issuer prefix is a secret without them.
	if len(source.Components) == 0 || slices.Contains(standaloneRules, r.ID) || hasIssuerPrefix(source.Regex) {
		return r
	}
	for _, component := range source.Components {
		if !component.Optional {
			r.Required = append(r.Required, requiredRule{ID: normalizeRuleID(component.ID), WithinLines: parseLineDistance(component.Within)})
		}
	}
	return r
}

// hasIssuerPrefix reports whether regex is for a value that starts with a fixed prefix.
func hasIssuerPrefix(regex string) bool {
	const minPrefixLength = 4
	if !strings.HasPrefix(regex, `\b`) || isContextualRegex(regex) {
		return false
	}
	tree, _ := syntax.Parse(regex, syntax.Perl) // TestBuiltInRulesCompile validates it
	prefixes, _ := extractLiteralPrefixes(tree)
	return !slices.ContainsFunc(prefixes, func(prefix string) bool { return len(prefix) < minPrefixLength })
}

// parseLineDistance returns the line count in a window such as "7L,200C", or nil if it has none.
func parseLineDistance(window string) *int {
	for part := range strings.SplitSeq(window, ",") {
		count, isLines := strings.CutSuffix(part, "L")
		if lines, err := strconv.Atoi(strings.TrimLeft(count, "+-")); isLines && err == nil {
			return &lines
		}
	}
	return nil
}
