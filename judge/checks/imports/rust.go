package imports

import (
	"regexp"
	"strings"

	"github.com/org/loopward/judge/checks/internal/manifest"
)

const rustBuiltins = "std core alloc crate self super proc_macro test"

var rustImportPattern = manifest.CompileLazily(`^\s*(?:pub(?:\([^)]*\))?\s+)?(?:use\s+(?:::)?|extern\s+crate\s+)([a-z][a-z0-9_]*)\b`)

func listRustModules(line string) []string {
	if !strings.Contains(line, "use ") && !strings.Contains(line, "extern ") {
		return nil
	}
	if match := rustImportPattern().FindStringSubmatch(line); match != nil && !containsWord(rustBuiltins, match[1]) {
		return match[1:]
	}
	return nil
}

func (r *resolver) isRustResolved(importer, crate string) bool {
	manifests := r.loadAncestors(importer, "Cargo.toml")
	matches := newPackageMatcher(crate)
	if len(manifests) == 0 || isDeclared(manifests, matches) {
		return true
	}
	// The first element of a path may also be a module that the file declares or imports.
	source, _ := r.index.ReadFile(importer)
	if regexp.MustCompile(`(?:\bmod\s+|\bas\s+|\w::|[{,]\s*)` + crate + `\s*(?:[;,{}]|::\{\s*self)`).Match(source) {
		return true
	}
	if len(r.findStems(crate)) > 0 {
		return true
	}
	// A library target may have another name than its package.
	for _, m := range r.index.LoadAll(manifest.Cargo) {
		if source, _ := r.index.ReadFile(m.Path); strings.Contains(string(source), `name = "`+crate+`"`) {
			return true
		}
	}
	return false
}
