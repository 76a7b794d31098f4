package imports

import (
	"path"
	"strings"

	"github.com/org/loopward/judge/checks/internal/manifest"
)

// rubyImportPattern excludes `require`, whose argument is unrelated to a gem's name, and
// indented lines, which in tests are mostly inside a heredoc.
var rubyImportPattern = manifest.CompileLazily(`^require_relative[\s(]+["']([\w./-]+)["']`)

func listRubyModules(line string) []string {
	if !strings.HasPrefix(line, "require_relative") {
		return nil
	}
	if match := rubyImportPattern().FindStringSubmatch(line); match != nil {
		return match[1:]
	}
	return nil
}

func (r *resolver) isRubyResolved(importer, module string) bool {
	target := path.Join(path.Dir(importer), module)
	return r.hasFile(target, ".rb", "") || r.mayBeUntracked(target+".rb") || r.mayBeUntracked(target+".so")
}
