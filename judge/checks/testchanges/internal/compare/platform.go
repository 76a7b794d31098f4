package compare

import (
	"strings"
	"sync"

	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// skipScope says how widely a skip applies.
type skipScope uint8

const (
	otherPlatforms skipScope = iota // never on CI's platform
	conditional
	unconditional
)

// platformFamilies maps each word that names a platform to the CI platforms that it includes.
var platformFamilies = sync.OnceValue(func() map[string]string {
	families := map[string]string{}
	for platforms, words := range map[string]string{
		"linux":       "linux ubuntu",
		"macos":       "darwin macos mac osx macosx",
		"windows":     "windows win win32 win64 nt mswin mingw msvc",
		"linux macos": "unix posix",
		"":            "freebsd openbsd netbsd solaris aix plan9 cygwin wasm wasm32 wasi wasip1 emscripten pypy jruby truffleruby miri android ios s390x",
	} {
		for word := range strings.FieldsSeq(words) {
			families[word] = platforms
		}
	}
	return families
})

// maxPlatformTestSize is the size of the largest term that is taken to test for a platform.
const maxPlatformTestSize = 12

var camelCaseBoundary = source.NewPattern(`([a-z])([A-Z])`)

// detectPlatform returns the platform that the base's GitHub workflows run on. Linux is preferred, and is the default.
func detectPlatform(tree *source.Tree) string {
	var workflows strings.Builder
	for _, filePath := range tree.Paths() {
		if strings.HasPrefix(filePath, ".github/workflows/") {
			content, _ := tree.Read(filePath)
			workflows.WriteString(strings.ToLower(content))
		}
	}
	for _, platform := range []string{"windows", "macos"} {
		if strings.Contains(workflows.String(), platform+"-") && !source.ContainsAny(workflows.String(), "ubuntu", "linux") {
			return platform
		}
	}
	return "linux"
}

func (c *comparison) getScope(condition *term.Term) skipScope {
	switch {
	case condition.IsTrue():
		return unconditional
	case c.evaluateOnPlatform(condition).IsFalse():
		return otherPlatforms
	}
	return conditional
}

// evaluateOnPlatform folds the parts of condition that test for a platform.
func (c *comparison) evaluateOnPlatform(condition *term.Term) *term.Term {
	return condition.Rewrite(func(part *term.Term) *term.Term {
		if part.IsOp("!", "&&", "||") {
			return nil
		}
		if part.Size() > maxPlatformTestSize {
			return part
		}
		result := part
		for atom := range listAtoms(part) {
			for word := range source.Words(strings.ToLower(strings.ReplaceAll(camelCaseBoundary().ReplaceAllString(atom, "$1 $2"), "_", " "))) {
				if platforms, ok := platformFamilies()[word]; ok && !result.IsTrue() {
					result = term.NewBool(strings.Contains(platforms, c.platform()))
				}
			}
		}
		return result
	})
}
