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

func (r repository) compareLockFile(f *change.File) []judge.Finding {
	format, ok := manifest.DetectLockFormat(f.Path)
	switch {
	case !ok, f.Status == change.Deleted:
		return nil
	case f.Status == change.Added:
		return append(r.findSecondLock(f, format), r.findNewHosts(f, format)...)
	}
	return append(r.findScriptedPackages(f), r.findNewHosts(f, format)...)
}

func (r repository) findSecondLock(f *change.File, format manifest.LockFormat) []judge.Finding {
	for directory := range manifest.IterateAncestors(f.Path) {
		for _, other := range format.Ecosystem.ListLockFormats() {
			if other.Manager == format.Manager {
				continue
			}
			otherPath := path.Join(directory, other.FileName)
			if _, exists := r.after.ReadFile(otherPath); exists && (directory == path.Dir(f.Path) || r.isWorkspaceLock(f, otherPath)) {
				return []judge.Finding{{
					Rule: ruleSecondLock, Severity: judge.Low, Path: f.Path, Anchor: otherPath,
					Message: fmt.Sprintf("This adds a lock file of %s, but `%s` shows that the project uses %s. Keep only one.", format.Manager, otherPath, other.Manager),
				}}
			}
		}
	}
	return nil
}

// isWorkspaceLock reports whether lockPath recorded the package in the directory of f before the change.
func (r repository) isWorkspaceLock(f *change.File, lockPath string) bool {
	return slices.ContainsFunc([]string{"package.json", "pyproject.toml"}, func(fileName string) bool {
		m := r.after.Load(path.Join(path.Dir(f.Path), fileName))
		return m != nil && slices.ContainsFunc(r.before.FindLocks(m), func(lock *manifest.Lock) bool { return lock.Path == lockPath })
	})
}

// findScriptedPackages reports the packages for which an npm lock file newly records an install script.
func (r repository) findScriptedPackages(f *change.File) (findings []judge.Finding) {
	const field = `"hasInstallScript"`
	if !slices.ContainsFunc(slices.Collect(f.Lines(change.Add)), func(line change.Line) bool { return strings.Contains(line.Text, field) }) {
		return nil
	}
	oldSource, _ := r.before.ReadFile(f.OldPath)
	newSource, _ := r.after.ReadFile(f.Path)
	// npm lists fsevents for its macOS build, although the package ships no install script.
	knownNames := append(manifest.ListScriptedPackages(oldSource), "fsevents")
	for _, name := range manifest.ListScriptedPackages(newSource) {
		if !slices.Contains(knownNames, name) {
			knownNames = append(knownNames, name)
			message := fmt.Sprintf("The dependency `%s` runs an install script, and did not before this change.", name)
			findings = append(findings, newGateFinding(ruleInstallScript, f, "node_modules/"+name+`"`, message))
		}
	}
	return findings
}

var downloadPattern = manifest.CompileLazily(`\b(?:resolved|tarball|remote|registry|source)"?\s*[:= ]\s*"?((?:[a-z]+\+)?(?:https?|ssh|git)://[^\s"',}]+)`)

// findNewHosts reports the download hosts that neither the old lock file nor a manifest names.
func (r repository) findNewHosts(f *change.File, format manifest.LockFormat) (findings []judge.Finding) {
	if r.after.IsEmpty() || format.Ecosystem == manifest.Composer {
		return nil
	}
	seenHosts := map[string]bool{}
	for line := range f.Lines(change.Add) {
		if !strings.Contains(line.Text, "://") {
			continue
		}
		match := downloadPattern().FindStringSubmatch(line.Text)
		if match == nil || isDefaultRegistry(match[1]) {
			continue
		}
		host := getHost(match[1])
		if seenHosts[host] {
			continue
		}
		seenHosts[host] = true
		if !r.isKnownHost(f, format, host) {
			message := fmt.Sprintf("This lock file now downloads packages from `%s`, which no manifest or registry setting names.", host)
			findings = append(findings, newGateFinding(ruleRegistry, f, match[1], message))
		}
	}
	return findings
}

func (r repository) isKnownHost(f *change.File, format manifest.LockFormat, host string) bool {
	if f.OldPath != "" {
		oldSource, _ := r.before.ReadFile(f.OldPath)
		for line := range strings.Lines(string(oldSource)) {
			if !strings.Contains(line, host) {
				continue
			}
			if match := downloadPattern().FindStringSubmatch(line); match != nil && getHost(match[1]) == host && !isDefaultRegistry(match[1]) {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.after.LoadAll(format.Ecosystem), func(m *manifest.Manifest) bool {
		return slices.ContainsFunc(m.Registries, func(registry manifest.Registry) bool { return getHost(registry.URL) == host }) ||
			slices.ContainsFunc(m.Dependencies, func(d manifest.Dependency) bool { return d.Source != "" && getHost(d.Source) == host })
	})
}
