package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/manifest"
)

// goImportPattern requires a dot in the first element, which excludes the standard library.
var goImportPattern = manifest.CompileLazily(`^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w-]+\.[\w.-]+/[\w./~-]+)"\s*(?://.*)?$`)

func listGoModules(line string) []string {
	if !strings.Contains(line, `"`) || !strings.Contains(line, "/") {
		return nil
	}
	if match := goImportPattern().FindStringSubmatch(line); match != nil {
		return match[1:]
	}
	return nil
}

func (r *resolver) isGoResolved(importer, importPath string) bool {
	manifests := r.loadAncestors(importer, "go.mod")
	if len(manifests) == 0 {
		return true
	}
	own := manifests[0]
	providesImport := func(module string) bool { return strings.HasPrefix(importPath+"/", module+"/") }
	if slices.ContainsFunc(own.Dependencies, func(dependency manifest.Dependency) bool { return providesImport(dependency.Name) }) {
		return true
	}
	if providesImport(own.Name) && r.hasGoPackage(own, importPath) {
		return true
	}
	// In a workspace, each module can import the others and their dependencies.
	return slices.ContainsFunc(r.index.LoadAll(manifest.Go), func(m *manifest.Manifest) bool {
		return m.Name != own.Name && isDeclared([]*manifest.Manifest{m}, func(module string) bool { return module != own.Name && providesImport(module) })
	})
}

func (r *resolver) hasGoPackage(module *manifest.Manifest, importPath string) bool {
	directory := path.Join(path.Dir(module.Path), strings.TrimPrefix(importPath, module.Name))
	if importPath == module.Name || r.hasFile(path.Join(directory, path.Base(directory)), ".go") {
		return true
	}
	return slices.Contains(r.findStems(directory), directory) || r.mayBeUntracked(directory+"/x.pb.go")
}
