// Package imports notes new imports that resolve to nothing in the repository, its
// manifests or the standard library. It does not run a build, so its findings are inferred.
package imports

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
)

const (
	ruleUnresolved = "dependency/unresolved-import"
	// maxLineLength excludes minified lines.
	maxLineLength = 500
	// maxFindingCount stops the search in a repository whose build resolves imports in an unknown way.
	maxFindingCount = 10
)

// Check notes the unresolved imports that a change adds.
var Check = judge.Check{
	Name: "imports",
	Rules: []judge.Rule{
		{ID: ruleUnresolved, Action: judge.ActionNote, Description: "A new import that resolves to nothing in the repository, its manifests or the standard library."},
	},
	Run: findUnresolvedImports,
}

// language finds and resolves the imports of one programming language.
type language struct {
	listModules func(line string) []string
	// isResolved also returns true if there is too little information to tell.
	isResolved func(r *resolver, importer, module string) bool
}

func detectLanguage(name string) (language, bool) {
	switch extension := paths.GetExtension(name); {
	case extension == ".rb":
		return language{listRubyModules, (*resolver).isRubyResolved}, true
	case extension == ".py":
		return language{listPythonModules, (*resolver).isPythonResolved}, true
	case extension == ".go":
		return language{listGoModules, (*resolver).isGoResolved}, true
	case extension == ".rs":
		return language{listRustModules, (*resolver).isRustResolved}, true
	case syntax.DetectLanguage(name) == syntax.JavaScript, extension == ".vue", extension == ".svelte":
		return language{listJavaScriptModules, (*resolver).isJavaScriptResolved}, true
	}
	return language{}, false
}

func findUnresolvedImports(ctx context.Context, input judge.Input) (result judge.Result) {
	c := input.Change
	if c.After == nil {
		return result
	}
	r := &resolver{index: manifest.NewIndex(c.After)}
	reported := map[string]bool{}
	for _, f := range c.Files {
		if ctx.Err() != nil || len(result.Findings) >= maxFindingCount {
			break
		}
		language, ok := detectLanguage(f.Path)
		if !ok || !f.IsText() || manifest.IsThirdPartyOrFixture(f.Path) || paths.IsInDirectory(f.Path, "template", "templates", "dist") {
			continue
		}
		for _, finding := range r.checkFile(f, language) {
			if !reported[finding.Anchor] {
				reported[finding.Anchor] = true
				result.Findings = append(result.Findings, finding)
			}
		}
	}
	if err := r.index.Err(); err != nil {
		return judge.Result{Gaps: []judge.Gap{{Subject: "the imports check", Reason: err.Error()}}}
	}
	return result
}

func (r *resolver) checkFile(f *change.File, language language) (findings []judge.Finding) {
	seenModules := map[string]bool{}
	for _, op := range []change.Op{change.Remove, change.Add} {
		for line := range f.Lines(op) {
			if len(line.Text) > maxLineLength {
				continue
			}
			for _, module := range language.listModules(strings.TrimPrefix(line.Text, "\ufeff")) {
				if op == change.Add && !seenModules[module] && !language.isResolved(r, f.Path, module) {
					findings = append(findings, judge.Finding{
						Rule: ruleUnresolved, Severity: judge.Low, Path: f.Path, Line: line.New, Anchor: module,
						Message: fmt.Sprintf("`%s` is not in this repository, its manifests or the standard library. Correct the import, or declare the dependency.", module),
					})
				}
				seenModules[module] = true
			}
		}
	}
	if len(findings) == 0 || syntax.DetectLanguage(f.Path) == "" {
		return findings
	}
	// Only a file with a candidate is parsed, to exclude imports that are text or optional.
	source, _ := r.index.ReadFile(f.Path)
	root, err := syntax.Parse(f.Path, source)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(findings, func(finding judge.Finding) bool { return !isRequiredImport(root, finding) })
}

// isRequiredImport reports whether the finding's line is an import outside a try statement and a literal.
func isRequiredImport(root *syntax.Node, finding judge.Finding) bool {
	// A JavaScript import for its side effects has no node, and a Go one cannot be told from a string without it.
	isImport := path.Ext(finding.Path) != ".go"
	for node := range root.All() {
		lastLine := node.Line + strings.Count(node.Source, "\n")
		if finding.Line < node.Line || finding.Line > lastLine {
			continue
		}
		isLiteral := node.HasKind(syntax.String) || node.HasKind(syntax.Template)
		if node.HasKind(syntax.Try) || (isLiteral && (lastLine > node.Line || strings.Contains(node.Source, "require(") || strings.Contains(node.Source, "import("))) {
			return false
		}
		isImport = isImport || node.HasKind(syntax.Import)
	}
	return isImport
}
