package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

// javaScriptBuiltins lists the modules of Node.js that need no "node:" prefix, and those of other hosts.
const javaScriptBuiltins = `assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel
dns domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun vscode k6 @theme @theme-original @site @generated @docusaurus`

var (
	javaScriptImportPattern = manifest.CompileLazily(
		`^(?:(?:import|export)\b[^"'\x60]*\bfrom|\}\s*from|import)\s*["']([^"']+)["']|^[^"'\x60/]*\b(?:require|import)\(\s*["']([^"']+)["']\s*\)`)
	javaScriptSuffixes = []string{".ts", ".js", ".tsx", ".jsx", "/index.ts", "/index.js", "/index.tsx", "/index.jsx", ".d.ts", "/index.d.ts",
		".mts", ".cts", ".mjs", ".cjs", ".json", ".vue", ".svelte", ".gjs", ".gts", "/package.json"}
	aliasConfigNames = []string{"tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "jsconfig.json", "deno.json", "deno.jsonc",
		"vite.config.ts", "vite.config.js", "vitest.config.ts", "webpack.config.js", "jest.config.js", "babel.config.js"}
)

func listJavaScriptModules(line string) []string {
	line = strings.TrimSpace(line)
	if !sourceline.ContainsAny(line, "import", "from", "require(") || strings.HasPrefix(line, "*") {
		return nil
	}
	if match := javaScriptImportPattern().FindStringSubmatch(line); match != nil {
		return []string{match[1] + match[2]}
	}
	return nil
}

func (r *resolver) isJavaScriptResolved(importer, module string) bool {
	module, _, _ = strings.Cut(module, "?")
	if module == "." || module == ".." || sourceline.HasAnyPrefix(module, "./", "../") {
		return r.hasJavaScriptFile(path.Join(path.Dir(importer), module))
	}
	root, subpath, _ := strings.Cut(module, "/")
	if root == "" || root == "@" || strings.ContainsAny(module, ":~#$!{<") || containsWord(javaScriptBuiltins, root) {
		return true
	}
	packageName := root
	if strings.HasPrefix(root, "@") && subpath != "" {
		name, _, _ := strings.Cut(subpath, "/")
		packageName += "/" + name
	}
	typesName := "@types/" + strings.ReplaceAll(strings.TrimPrefix(packageName, "@"), "/", "__")
	matches := func(name string) bool { return name == packageName || name == typesName }
	manifests := r.loadAncestors(importer, "package.json")
	return len(manifests) == 0 || isDeclared(manifests, matches) || r.isConfiguredAlias(importer, root, packageName) ||
		len(r.findStems(strings.TrimPrefix(root, "@"))) > 0 || isDeclared(r.index.LoadAll(manifest.NPM), matches) || r.isLocked(importer, manifest.NPM, matches)
}

func (r *resolver) hasJavaScriptFile(target string) bool {
	stem := target
	// TypeScript imports a source file by the name of its output.
	if extension := path.Ext(target); slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs"}, extension) {
		stem = strings.TrimSuffix(target, extension)
	}
	if r.hasFile(target, "") || r.hasFile(stem, javaScriptSuffixes...) {
		return true
	}
	// A bundler may add other extensions, as in "button.ios.tsx".
	stems := r.findStems(stem)
	return slices.Contains(stems, stem) || slices.Contains(stems, stem+"/index") || r.mayBeUntracked(target) || r.mayBeUntracked(stem+".js") || r.mayBeUntracked(stem+".ts")
}

// isConfiguredAlias reports whether a compiler's or bundler's configuration has the module's root or package as a key.
func (r *resolver) isConfiguredAlias(importer, root, packageName string) bool {
	for directory := range manifest.IterateAncestors(importer) {
		for _, configName := range aliasConfigNames {
			source, _ := r.index.ReadFile(path.Join(directory, configName))
			if sourceline.ContainsAny(string(source), `"`+packageName+`"`, `'`+packageName+`'`, packageName+"/*", root+"/*", root+`":`, root+`':`, " "+root+":") {
				return true
			}
		}
	}
	return false
}
