package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/hmarr/codeowners"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// maxCodeOwnersBytes is the size at which GitHub stops loading the file.
const maxCodeOwnersBytes = 3 << 20

// ReadCodeOwners returns the content of the CODEOWNERS file that GitHub would load
// from trusted. It returns "" if there is none, or if no gate requires code
// owners.
func (s Settings) ReadCodeOwners(trusted change.Tree) (string, error) {
	needsCodeOwners := func(name string) bool { return s.Gates[name].CodeOwners }
	if trusted == nil || !slices.ContainsFunc(s.listGateNames(), needsCodeOwners) {
		return "", nil
	}
	for _, path := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		data, err := trusted.Read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return "", fmt.Errorf("reading %s: %w", path, err)
		case len(data) >= maxCodeOwnersBytes:
			return "", fmt.Errorf("%s has %d bytes: GitHub requires fewer than %d", path, len(data), maxCodeOwnersBytes)
		}
		return string(text.Decode(data)), nil
	}
	return "", nil
}

// ownerRules is a parsed CODEOWNERS file.
type ownerRules codeowners.Ruleset

// parseOwnerRules parses each line separately, because GitHub skips an invalid
// line whereas the library rejects the file. It accepts any token as an owner, so
// a misspelled owner blocks approval instead of allowing every user.
func parseOwnerRules(file string) ownerRules {
	anyOwner := codeowners.WithOwnerMatchers([]codeowners.OwnerMatcher{
		codeowners.OwnerMatchFunc(func(s string) (codeowners.Owner, error) { return codeowners.Owner{Value: s}, nil }),
	})
	var rules ownerRules
	for line := range strings.Lines(file) {
		if parsed, err := codeowners.ParseFile(strings.NewReader(escapeUnsupportedRunes(line)), anyOwner); err == nil {
			rules = append(rules, parsed...)
		}
	}
	return rules
}

// escapeUnsupportedRunes hex-encodes the characters that GitHub accepts in a
// pattern and the library rejects, such as "é" and "$". It must be applied to both
// patterns and paths.
func escapeUnsupportedRunes(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r > unicode.MaxASCII || strings.ContainsRune("!\"$&',:;<=>[]^`{|}~", r) {
			fmt.Fprintf(&b, "(%x)", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (o ownerRules) findOwners(path string) []string {
	rule, _ := codeowners.Ruleset(o).Match(escapeUnsupportedRunes(path)) // matching a parsed pattern cannot fail
	if rule == nil {
		return nil
	}
	owners := make([]string, len(rule.Owners))
	for i, owner := range rule.Owners {
		owners[i] = owner.Value
	}
	return owners
}

// listApproverGroups returns the groups that must each approve the gate: a single
// group or, if r.CodeOwners is set, one per distinct owner set of paths.
func (r Rule) listApproverGroups(o ownerRules, paths []string) []approverGroup {
	if !r.CodeOwners || len(paths) == 0 {
		return []approverGroup{r.buildApproverGroup()}
	}
	var groups []approverGroup
	seen := map[string]bool{}
	for _, path := range paths {
		group := r.buildApproverGroup(o.findOwners(path)...)
		if key := strings.Join(group, " "); !seen[key] {
			seen[key] = true
			groups = append(groups, group)
		}
	}
	return groups
}
