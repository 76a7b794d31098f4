package syntaxerrors

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/org/loopward/judge/checks/internal/paths"
)

var templatePattern = sync.OnceValue(func() *regexp.Regexp {
	const unquoted = `^(?:[^"'#]|"[^"]*"|'[^']*')*?`
	return regexp.MustCompile(unquoted + `(?:` + strings.Join([]string{
		`(?:^|[^$"'#])\{\{[- .\w$/#]`, // but not GitHub's ${{ }}
		`"\{\{[^}"]*"[^}]*\}\}`,       // "{{ include "name" . }}"
		`\{%`, `<%`,
		`:\s*@[\w.-]+@`, // Maven's filtering
	}, "|") + `)|":\s*\$\{\w`)
})

// isTemplate reports whether the file becomes JSON or YAML only once it is rendered.
func isTemplate(name string, source []byte) bool {
	if paths.IsInDirectory(name, "template", "templates") && bytes.Contains(source, []byte("{{")) {
		return true
	}
	const maxLinePrefix = 400
	for line := range bytes.Lines(source) {
		if bytes.ContainsAny(line, "{%@") && templatePattern().Match(line[:min(len(line), maxLinePrefix)]) {
			return true
		}
	}
	return false
}
