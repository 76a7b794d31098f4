package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const ruleScannerConfig = "policy/scanner-config"

const (
	configPath = ".gitleaks.toml"
	ignorePath = ".gitleaksignore"
	// maxExtends is gitleaks' limit on a chain of extend.path.
	maxExtends = 2
)

// formerIDs are the gitleaks rules that matched secrets which now have another id. A
// fingerprint with one of them still applies to its line.
var formerIDs = []string{genericKeyID, "bittrex-secret-key", "jfrog-api-key", "jfrog-identity-token"}

// configFile is a file in gitleaks' format.
type configFile struct {
	Extend struct {
		Path          string
		DisabledRules []string
	}
	Rules []*rule
	allowlists
}

// settings is the built-in rules plus the base branch's rules and exemptions.
type settings struct {
	*ruleSet
	exemptions    []*allowlist
	disabledRules []string
	// ignoredFingerprints contains the lines of .gitleaksignore.
	ignoredFingerprints map[string]bool
	// extendedPaths lists the files that extend.path names.
	extendedPaths []string
}

// loadSettings reads the gitleaks configuration from trusted. With an error, it also
// returns usable settings that have only the built-in rules.
func loadSettings(trusted change.Tree) (*settings, error) {
	defaults := &settings{ruleSet: loadDefaultRules()}
	if trusted == nil {
		return defaults, nil
	}
	s := &settings{ruleSet: loadDefaultRules(), ignoredFingerprints: map[string]bool{}}
	raw, err := trusted.Read(configPath)
	if err == nil {
		if err := s.applyConfig(trusted, raw, 0); err != nil {
			return defaults, fmt.Errorf("%s: %w", configPath, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return defaults, err
	}
	raw, err = trusted.Read(ignorePath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return defaults, err
	}
	for line := range strings.Lines(string(text.Decode(raw))) {
		s.ignoredFingerprints[strings.ReplaceAll(strings.TrimSpace(line), `\`, "/")] = true
	}
	return s, nil
}

// applyConfig applies a configuration file, after the one that it extends.
func (s *settings) applyConfig(trusted change.Tree, raw []byte, depth int) error {
	file, err := parseConfig(raw)
	if err != nil {
		return err
	}
	if name := file.Extend.Path; name != "" && depth < maxExtends {
		s.extendedPaths = append(s.extendedPaths, path.Clean(name))
		raw, err := trusted.Read(path.Clean(name))
		if err == nil {
			err = s.applyConfig(trusted, raw, depth+1)
		}
		if err != nil {
			return fmt.Errorf("extend.path %s: %w", name, err)
		}
	}
	s.disabledRules = append(s.disabledRules, file.Extend.DisabledRules...)
	s.exemptions = append(s.exemptions, file.getAllowlists()...)
	entries := slices.Clone(s.entries)
	for _, r := range file.Rules {
		for _, a := range r.getAllowlists() {
			a.TargetRules = []string{r.ID}
			s.exemptions = append(s.exemptions, a)
		}
		r.allowlists = allowlists{}
		isOverride := false
		for i, entry := range entries {
			if entry.id == r.ID {
				entries[i] = entry.applyOverride(r)
				isOverride = true
			}
		}
		if !isOverride {
			entries = append(entries, newRuleEntry(r))
		}
	}
	s.ruleSet = newRuleSet(entries)
	return nil
}

func parseConfig(raw []byte) (*configFile, error) {
	var file configFile
	if err := toml.Unmarshal(text.Decode(raw), &file); err != nil {
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decodeErr.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	var patterns []pattern
	lists := file.getAllowlists()
	for _, r := range file.Rules {
		if r.ID == "" {
			return nil, errors.New("a [[rules]] entry has no id")
		}
		patterns = append(patterns, r.Regex, r.Path)
		lists = append(lists, r.getAllowlists()...)
	}
	for _, a := range lists {
		patterns = append(append(patterns, a.Paths...), a.Regexes...)
	}
	for _, p := range patterns {
		if err := p.validate(); err != nil {
			return nil, err
		}
	}
	return &file, nil
}

// applyOverride returns e with the fields that override sets.
func (e *ruleEntry) applyOverride(override *rule) *ruleEntry {
	merged := *e
	merged.getRule = sync.OnceValue(func() *rule { return e.getRule().mergeOverride(override) })
	merged.keywords = slices.Concat(e.keywords, override.Keywords)
	if override.Regex.isSet() {
		merged.isPathOnly = false
		merged.isComponent = false
	}
	if override.Regex.isSet() || override.Entropy > 0 || len(override.Keywords) > 0 {
		merged.getWindowKeywords = nil
	}
	return &merged
}

func (r *rule) mergeOverride(other *rule) *rule {
	merged := *r
	if other.Regex.isSet() {
		// Many configurations are copies of gitleaks' default, with its narrow delimiters.
		merged.Regex = newPattern(widenDelimiters(other.Regex.source))
		if merged.Regex.validate() != nil {
			merged.Regex = other.Regex
		}
		merged.Required = other.Required
		merged.SkipReport = other.SkipReport
		merged.acceptsMatch = nil
	}
	if other.Path.isSet() {
		merged.Path = other.Path
	}
	merged.Entropy = cmp.Or(other.Entropy, r.Entropy)
	merged.SecretGroup = cmp.Or(other.SecretGroup, r.SecretGroup)
	return &merged
}

// findExtendedFileChanges raises the policy gate for the files that extend.path names,
// except those that the policy check matches by name.
func (s *settings) findExtendedFileChanges(c *change.Change) (findings []judge.Finding) {
	for _, f := range c.Files {
		matchesByName, _ := path.Match("*gitleaks*.toml", path.Base(f.OldPath))
		if !matchesByName && f.Status != change.Copied && slices.Contains(s.extendedPaths, f.OldPath) {
			findings = append(findings, judge.Finding{
				Rule: ruleScannerConfig, Severity: judge.Medium, Gate: judge.GatePolicy, Path: f.Path, Anchor: f.ID(),
				Message: "This changes a file that " + configPath + " extends. A maintainer must approve, since that decides how changes are judged.",
			})
		}
	}
	return findings
}

// isExempt reports whether the base branch exempts match on the given line.
func (s *settings) isExempt(match *ruleMatch, location matchLocation, line int) bool {
	isIgnored := func(id string) bool {
		fingerprint := fmt.Sprintf("%s:%s:%d", location.path, id, line)
		return s.ignoredFingerprints[fingerprint] || s.ignoredFingerprints[location.commit+":"+fingerprint]
	}
	return isIgnored(match.rule.ID) || slices.ContainsFunc(formerIDs, isIgnored) || match.rule.isNamedIn(s.disabledRules) ||
		slices.ContainsFunc(s.exemptions, func(a *allowlist) bool { return a.allowsMatch(match, match.line, location) })
}
