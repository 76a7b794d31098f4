package interpreter

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Files is the test code on one side of a change.
type Files struct {
	*source.Tree
	// Parse returns the syntax tree of a file.
	Parse  func(path string) (*syntax.Node, error)
	Budget *budget.Budget
	// declarations maps a directory to the files that declare each top-level name in it.
	declarations map[string]map[string]string
}

// FindDeclaringFile returns the test code in directory, with extension, that
// declares name at its top level, or "". It parses no file.
func (f *Files) FindDeclaringFile(directory, extension, name string) string {
	if f.declarations == nil {
		f.declarations = map[string]map[string]string{}
	}
	if f.declarations[directory] == nil {
		f.declarations[directory] = map[string]string{}
		for _, filePath := range f.TestPaths() {
			if path.Ext(filePath) == extension && path.Dir(filePath) == directory {
				for _, block := range f.File(filePath).Outline() {
					if block.Kind == source.Declaration && !strings.HasPrefix(block.Heading, "func (") {
						f.declarations[directory][block.Name] = filePath
					}
				}
			}
		}
	}
	return f.declarations[directory][name]
}

// HasTestCode reports whether filePath exists and is test code.
func (f *Files) HasTestCode(filePath string) bool {
	_, found := slices.BinarySearch(f.Paths(), filePath)
	return found && source.IsTestCode(filePath)
}

// Module is a file of test code or a nested module. Scope is nil until it has run.
type Module struct {
	Path  string
	Root  *syntax.Node
	Scope *Scope
	// Resolve, if set, finds the names of a module that spans several files.
	Resolve func(name string) *term.Term
	// wildcardImports holds the modules from which all names were imported.
	wildcardImports []*Module
}

// Loader runs files of test code and resolves imports between them.
type Loader struct {
	*Files
	Modules     map[string]*Module
	interpreter *Interpreter
}

// LoadModule runs the top level of a file, once. What the file defines outlives
// the test that first needed it.
func (l *Loader) LoadModule(filePath string) *Module {
	if module := l.Modules[filePath]; module != nil {
		return module
	}
	root, err := l.Parse(filePath)
	if err != nil {
		panic(abort{fmt.Errorf("parsing %s: %w", filePath, err)})
	}
	in := l.interpreter
	module := &Module{Path: filePath, Root: root, Scope: in.NewScope(nil)}
	module.Scope.Module = module
	module.Scope.Frame = &Region{Kind: InFunction}
	l.Modules[filePath] = module
	undoLog := in.undoLog
	regions := in.regions
	recorder := *in.Recorder
	in.regions = regions[:1:1]
	in.Within(module.Scope.Frame, func() { in.Language.RunModule(module) })
	in.undoLog = undoLog
	in.regions = regions
	in.effectsHash = recorder.effectsHash
	in.LastOperation = recorder.LastOperation
	in.Position = recorder.Position
	return module
}

// LoadFirst loads the first of paths that is test code, or returns nil.
func (l *Loader) LoadFirst(paths ...string) *Module {
	if index := slices.IndexFunc(paths, l.HasTestCode); index >= 0 {
		return l.LoadModule(paths[index])
	}
	return nil
}

// ImportValue returns name from a module, or the module itself for "". Code outside the tests is a symbol.
func (l *Loader) ImportValue(fromPath, moduleName, name string) *term.Term {
	if value := l.interpreter.Language.Import(fromPath, moduleName, name); value != nil {
		return value
	}
	if name == "" {
		return term.NewSymbol(moduleName[strings.LastIndexAny(moduleName, "./")+1:]).WithOrigin(moduleName + ":")
	}
	return term.NewSymbol(name).WithOrigin(moduleName + ":" + name)
}

// lazyImport is an imported name whose module is loaded when the name is first read.
type lazyImport struct{ load func() *term.Term }

// ImportLazily declares the name that node imports without loading its module,
// because a test uses few of the helpers that its file and its conftest.py import.
func (l *Loader) ImportLazily(node *syntax.Node, scope *Scope) {
	var value *term.Term
	load := func() *term.Term {
		if value == nil {
			value = term.NewSymbol(node.Child(0).Text) // it ends a cycle of imports
			value = l.ImportValue(scope.Module.Path, node.Text, node.Child(1).DottedName())
		}
		return value
	}
	l.interpreter.Declare(scope, node.Child(0).Text, term.NewHandle("import", &lazyImport{load}))
}

// Get returns the value of a name that the scope itself declares, or nil.
func (s *Scope) Get(name string) *term.Term {
	value := s.Names[name]
	if value != nil {
		if imported, ok := value.Ref.(*lazyImport); ok {
			return imported.load()
		}
	}
	return value
}

func (l *Loader) runImport(node *syntax.Node, scope *Scope) {
	local := node.Child(0)
	name := node.Child(1).DottedName()
	value := l.ImportValue(scope.Module.Path, node.Text, strings.TrimSuffix(name, "*"))
	if name == "default" && value.Kind == term.Symbol && local != nil {
		value = term.NewSymbol(local.Text).WithOrigin(node.Text + ":")
	}
	if module, ok := value.Ref.(*Module); ok && name == "*" {
		scope.Module.wildcardImports = append(scope.Module.wildcardImports, module)
	}
	if local != nil {
		l.interpreter.Declare(scope, local.Text, value)
	}
}

// GetExport returns name from module, or module itself for "". It returns nil if either is missing.
func (l *Loader) GetExport(module *Module, name string) *term.Term {
	switch {
	case module == nil:
		return nil
	case name == "":
		return term.NewHandle(source.Stem(module.Path), module)
	}
	return l.findExport(module, name, 0)
}

// maxWildcardDepth ends the search through modules that import each other.
const maxWildcardDepth = 3

func (l *Loader) findExport(module *Module, name string, depth int) *term.Term {
	if module.Resolve != nil {
		return module.Resolve(name)
	}
	if module.Scope == nil {
		module = l.LoadModule(module.Path)
	}
	if value := module.Scope.Get(name); value != nil || depth == maxWildcardDepth {
		return value
	}
	for _, imported := range module.wildcardImports {
		l.interpreter.Spend(1)
		if value := l.findExport(imported, name, depth+1); value != nil {
			return value
		}
	}
	return nil
}

// ListAncestors returns the directory of filePath and those above it, nearest first.
func ListAncestors(filePath string) []string {
	var directories []string
	for filePath != "." && filePath != "/" {
		filePath = path.Dir(filePath)
		directories = append(directories, filePath)
	}
	return directories
}
