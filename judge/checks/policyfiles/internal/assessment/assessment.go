// Package assessment collects what an edit to one policy file changes.
package assessment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
)

// Assessment lists the effects of an edit. The zero value is a routine edit.
type Assessment struct {
	// Risks need a maintainer's approval.
	Risks []Effect
	// Bumps are new versions of an action or a hook that was already in use.
	Bumps []Effect
	// Pins are commits that the base does not use. They are risks unless verified.
	Pins []Pin
}

// Effect is one consequence of an edit.
type Effect struct {
	// Line is in the new file, or 0.
	Line int
	// Text is a predicate in the present tense, such as "removes job `test`".
	Text string
}

// Pin is a reference to a commit of an action or a hook. GitHub resolves such a
// reference in every fork of Repository, so the commit may be anyone's.
type Pin struct {
	Effect
	// Repository is "owner/name" on GitHub, or the URL of a hook that is hosted elsewhere.
	Repository, Commit string
}

// AddRisk records an effect that needs approval, unless its text is already recorded.
func (a *Assessment) AddRisk(line int, format string, args ...any) {
	a.Risks = appendEffect(a.Risks, Effect{Line: line, Text: fmt.Sprintf(format, args...)})
}

// AddLineRisk records an added or removed line as a risk.
func (a *Assessment) AddLineRisk(line change.Line) {
	verb := "adds"
	if line.Op == change.Remove {
		verb = "removes"
	}
	a.AddRisk(line.New, "%s %s", verb, Quote(line.Text))
}

// maxEffects is far above the number that a finding lists.
const maxEffects = 500

func appendEffect(effects []Effect, effect Effect) []Effect {
	if len(effects) == maxEffects || slices.ContainsFunc(effects, func(other Effect) bool { return other.Text == effect.Text }) {
		return effects
	}
	return append(effects, effect)
}

// Reference is a version of an action or a hook.
type Reference struct {
	// Name is what the file calls it. Repository is as in Pin.
	Name, Repository, Version string
	Line                      int
}

var (
	commitPattern  = lazyregexp.New(`^[0-9a-fA-F]{7,64}$`)
	releasePattern = lazyregexp.New(`^(?:[A-Za-z][\w.-]*[-/@])?[vV]?\d+(?:\.\d+)*(?:[-+]?[A-Za-z0-9][\w.]*)?$`)
)

// IsCommit reports whether r.Version is a full or abbreviated commit SHA.
func (r Reference) IsCommit() bool { return commitPattern().MatchString(r.Version) }

// IsRelease reports whether r.Version is a version number, as opposed to a branch.
func (r Reference) IsRelease() bool { return releasePattern().MatchString(r.Version) }

// AddVersionChange classifies the move from before to after. isInUse is true if
// the base already refers to after.Version.
func (a *Assessment) AddVersionChange(before, after Reference, isInUse bool) {
	effect := Effect{Line: after.Line, Text: fmt.Sprintf("moves %s from %s to %s", Quote(after.Name), before.formatVersion(), after.formatVersion())}
	switch {
	case after.IsCommit() && !isInUse:
		a.AddPin(after)
	case before.IsCommit() && !after.IsCommit():
		a.AddRisk(after.Line, "%s, which unpins it", effect.Text)
	case !after.IsCommit() && !after.IsRelease():
		a.AddRisk(after.Line, "%s, which is not a release", effect.Text)
	default:
		a.Bumps = appendEffect(a.Bumps, effect)
	}
}

// AddPin records r, whose Version is a commit.
func (a *Assessment) AddPin(r Reference) {
	effect := Effect{Line: r.Line, Text: fmt.Sprintf("pins %s to %s", Quote(r.Name), r.formatVersion())}
	a.Pins = append(a.Pins, Pin{Effect: effect, Repository: strings.ToLower(r.Repository), Commit: strings.ToLower(r.Version)})
}

func (r Reference) formatVersion() string {
	if r.IsCommit() {
		return fmt.Sprintf("commit `%.12s`", r.Version)
	}
	return Quote(r.Version)
}

// Quote returns s as a short code span on one line. It drops whole words only,
// because the masker would not recognise part of a secret.
func Quote(s string) string {
	const maxBytes = 140
	var words []string
	size := 0
	for word := range strings.FieldsSeq(strings.ReplaceAll(s, "`", "'")) {
		size += len(word) + 1
		if size > maxBytes {
			words = append(words, "…")
			break
		}
		words = append(words, word)
	}
	return "`" + strings.Join(words, " ") + "`"
}

var versionPattern = lazyregexp.New(`(?:@|==|~=|>=|\bv)v?\d+(?:\.\d+){0,2}\b|(?:^|[^\d.])\d+\.\d+\.\d+(?:$|[^\d.])`)

// DiffersOnlyInVersions reports whether a and b are equal apart from version numbers, such
// as those in "tool@2", "tool==2.1" and "2.1.0". A bare "80" or "0.8" is not a version.
func DiffersOnlyInVersions(a, b string) bool { return EraseVersions(a) == EraseVersions(b) }

// EraseVersions replaces the digits of each version number in s with a zero byte.
func EraseVersions(s string) string {
	return versionPattern().ReplaceAllStringFunc(s, func(version string) string {
		return strings.Map(func(r rune) rune {
			if r == '.' || (r >= '0' && r <= '9') {
				return -1
			}
			return r
		}, version) + "\x00"
	})
}
