package dependencies

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
)

// newGateFinding returns a finding on the first added line of f that contains searchText.
func newGateFinding(rule string, f *change.File, searchText, message string) judge.Finding {
	finding := judge.Finding{Rule: rule, Severity: judge.Medium, Gate: judge.GatePolicy, Path: f.Path, Anchor: message, Message: message}
	for line := range f.Lines(change.Add) {
		if strings.Contains(line.Text, searchText) {
			finding.Line = line.New
			break
		}
	}
	return finding
}

func findInstallScripts(changed manifestChange) (findings []judge.Finding) {
	for _, script := range changed.after.Scripts {
		if !slices.Contains(changed.before.Scripts, script) {
			message := fmt.Sprintf("The `%s` script now runs `%s` during installation.", script.Name, script.Command)
			findings = append(findings, newGateFinding(ruleInstallScript, changed.file, script.Name, message))
		}
	}
	for _, name := range changed.after.TrustedPackages {
		if !slices.Contains(changed.before.TrustedPackages, name) {
			message := fmt.Sprintf("This allows the dependency `%s` to run its scripts at installation.", name)
			findings = append(findings, newGateFinding(ruleInstallScript, changed.file, name, message))
		}
	}
	return findings
}

// findBuildScript reports a new build.rs, which Cargo runs without an entry in the manifest.
func (r repository) findBuildScript(f *change.File) []judge.Finding {
	isNew := f.Status != change.Deleted && path.Base(f.Path) == "build.rs" && path.Base(f.OldPath) != "build.rs"
	if !isNew || manifest.IsThirdPartyOrFixture(f.Path) || r.after.Load(path.Join(path.Dir(f.Path), "Cargo.toml")) == nil {
		return nil
	}
	finding := newGateFinding(ruleInstallScript, f, "fn main", "Cargo runs this new build script on every machine that builds the crate.")
	finding.Anchor = f.ID()
	return []judge.Finding{finding}
}

func (r repository) findSources(changed manifestChange) (findings []judge.Finding) {
	type sourceKey struct{ name, source string }
	reported := map[sourceKey]bool{}
	for _, dependency := range changed.after.Dependencies {
		key := sourceKey{dependency.Name, dependency.Source}
		hasSource := func(m *manifest.Manifest) bool {
			return slices.ContainsFunc(m.Dependencies, func(old manifest.Dependency) bool { return key == sourceKey{old.Name, old.Source} })
		}
		if dependency.Source == "" || reported[key] || hasSource(changed.before) || slices.ContainsFunc(r.before.LoadAll(changed.after.Ecosystem), hasSource) {
			continue
		}
		reported[key] = true
		message := fmt.Sprintf("`%s` now comes from `%s` instead of its published release.", dependency.Name, stripCredentials(dependency.Source))
		findings = append(findings, newGateFinding(ruleSource, changed.file, strings.TrimPrefix(dependency.Source, "github:"), message))
	}
	return findings
}

func (r repository) findRegistries(changed manifestChange) (findings []judge.Finding) {
	ecosystem := changed.after.Ecosystem
	addsDefault := false
	for _, registry := range changed.after.Registries {
		if slices.Contains(changed.before.Registries, registry) {
			continue
		}
		if isDefaultRegistry(registry.URL) {
			addsDefault = true
		} else if !containsRegistry(r.before.LoadAll(ecosystem), registry) {
			message := fmt.Sprintf("%s can now come from `%s`, which this repository did not use for them.", describeScope(registry), stripCredentials(registry.URL))
			findings = append(findings, newGateFinding(ruleRegistry, changed.file, registry.URL, message))
		}
	}
	// npm has one registry for each scope, so removing it selects the public one.
	if len(findings) > 0 || (!addsDefault && ecosystem != manifest.NPM) {
		return findings
	}
	for _, registry := range changed.before.Registries {
		if !isDefaultRegistry(registry.URL) && !slices.Contains(changed.after.Registries, registry) && !containsRegistry(r.after.LoadAll(ecosystem), registry) {
			message := fmt.Sprintf("%s now come from the public registry instead of `%s`.", describeScope(registry), stripCredentials(registry.URL))
			findings = append(findings, newGateFinding(ruleRegistry, changed.file, "://", message))
		}
	}
	return findings
}

func containsRegistry(manifests []*manifest.Manifest, registry manifest.Registry) bool {
	return slices.ContainsFunc(manifests, func(m *manifest.Manifest) bool { return slices.Contains(m.Registries, registry) })
}

func describeScope(registry manifest.Registry) string {
	if registry.Scope == "" {
		return "Packages"
	}
	return "`" + registry.Scope + "` packages"
}

func (r repository) findUnlocked(changed manifestChange) (findings []judge.Finding) {
	ecosystem := changed.after.Ecosystem
	knownNames := map[string]bool{ecosystem.NormalizeName(changed.after.Name): true}
	for _, dependency := range changed.before.Dependencies {
		if !dependency.IsUnlocked {
			knownNames[ecosystem.NormalizeName(dependency.Name)] = true
		}
	}
	for _, dependency := range changed.after.Dependencies {
		name := ecosystem.NormalizeName(dependency.Name)
		if knownNames[name] || dependency.IsLocal || dependency.IsUnlocked || dependency.Source != "" {
			continue
		}
		knownNames[name] = true
		locks := r.selectLocks(changed.after)
		if len(locks) == 0 || r.isLocked(ecosystem, dependency, locks) {
			continue
		}
		message := fmt.Sprintf("The new dependency `%s` is not in `%s`, so nothing shows that it exists. Check its name, install it and commit the lock file.", dependency.Name, locks[0].Path)
		findings = append(findings, newGateFinding(ruleNotLocked, changed.file, dependency.Name, message))
	}
	return findings
}

// selectLocks returns the lock files of m, without a second package manager's new one.
func (r repository) selectLocks(m *manifest.Manifest) []*manifest.Lock {
	locks := r.after.FindLocks(m)
	if len(locks) < 2 {
		return locks
	}
	existing := slices.DeleteFunc(slices.Clone(locks), func(lock *manifest.Lock) bool {
		_, existed := r.before.ReadFile(lock.Path)
		return !existed
	})
	if len(existing) == 0 {
		return locks
	}
	return existing
}

func (r repository) isLocked(ecosystem manifest.Ecosystem, dependency manifest.Dependency, locks []*manifest.Lock) bool {
	isListed := func(d manifest.Dependency) bool {
		return slices.ContainsFunc(locks, func(lock *manifest.Lock) bool {
			return lock.Names[ecosystem.NormalizeName(d.Name)] || (ecosystem == manifest.NPM && lock.Names[d.GetLocalName()])
		})
	}
	if isListed(dependency) || r.after.DefinesPackage(ecosystem, dependency.Name) {
		return true
	}
	// The workspace's entry may rename an inherited dependency, or point to a directory.
	return dependency.IsInherited && slices.ContainsFunc(r.after.LoadAll(ecosystem), func(m *manifest.Manifest) bool {
		return slices.ContainsFunc(m.Dependencies, func(entry manifest.Dependency) bool {
			return entry.GetLocalName() == dependency.Name && (entry.IsLocal || isListed(entry))
		})
	})
}
