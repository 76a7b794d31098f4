package leftovers

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

var licenseNamePattern = manifest.CompileLazily(`^(?:mit-)?(?:(?:un)?licen[cs]e|copying)(?:[-_.](?:mit|apache|bsd|[al]?gpl|mpl|lesser|lib)[\d.v-]*)?(?:\.(?:md|txt|rst))?$`)

func isLicense(name string) bool {
	base := strings.ToLower(path.Base(name))
	return sourceline.ContainsAny(base, "licen", "copying") && licenseNamePattern().MatchString(base) && !manifest.IsThirdPartyOrFixture(name)
}

func isEmptied(f *change.File) bool { return len(f.Hunks) == 1 && f.Hunks[0].NewLines == 0 }

func (c fileChecker) checkRemovedLicense(f *change.File) judge.Result {
	directory := path.Dir(f.OldPath)
	isReplacement := func(other *change.File) bool {
		isInScope := path.Dir(other.Path) == directory && isLicense(other.Path)
		return other.Status == change.Added && (isInScope || strings.EqualFold(path.Dir(other.Path), path.Join(directory, "licenses")))
	}
	if slices.ContainsFunc(c.change.Files, isReplacement) || (directory != "." && !containsDirectory(c.after, directory)) {
		return judge.Result{}
	}
	return newResult(judge.Finding{
		Rule: ruleDeletedLicense, Severity: judge.Medium, Gate: judge.GatePolicy, Path: f.Path, Anchor: f.OldPath,
		Message: fmt.Sprintf("This removes the license `%s`, while the files that it covers remain.", f.OldPath),
	})
}
