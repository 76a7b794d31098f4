package coverage

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports/internal/pathmap"
)

// ChangedLines maps the path of a changed file to one state for each of its added lines.
// Indexing by added line, not by line number, keeps a measurement of a test merge valid
// for the pull request's head.
type ChangedLines map[string]string

// The states of a line, in ascending order of precedence when reports are merged.
const (
	// stateOtherLanguage is a line of code in a language of which the report has no file.
	stateOtherLanguage = '.'
	// stateMissing is a line of code in a file that the report lacks.
	stateMissing       = '?'
	stateNotExecutable = '-'
	stateUncovered     = '0'
	stateCovered       = '1'
)

const statePrecedence = ".?-01"

// Merge returns the union of l and other: a line is covered if either covers it.
func (l ChangedLines) Merge(other ChangedLines) ChangedLines {
	if l == nil {
		return other
	}
	merged := maps.Clone(l)
	for file, states := range other {
		combined := []byte(states)
		if previous := l[file]; len(previous) == len(states) {
			for i := range combined {
				if strings.IndexByte(statePrecedence, previous[i]) > strings.IndexByte(statePrecedence, states[i]) {
					combined[i] = previous[i]
				}
			}
		}
		merged[file] = string(combined)
	}
	return merged
}

// MayBeCovered reports whether a test may execute the added line of file at addedIndex. A
// report can omit the later lines of a statement, so those take the preceding line's state.
func (l ChangedLines) MayBeCovered(file string, addedIndex int) bool {
	states := l[file]
	if addedIndex >= len(states) {
		return false
	}
	preceding := strings.TrimRight(states[:addedIndex+1], string(stateNotExecutable))
	return preceding == "" || preceding[len(preceding)-1] == stateCovered
}

// MapToChange returns the coverage of the lines that c adds.
func (p *Profile) MapToChange(c *change.Change) (ChangedLines, error) {
	blocksByFile, err := p.resolveFiles(c)
	if err != nil {
		return nil, fmt.Errorf("cannot resolve the paths of the coverage report: %w", err)
	}
	measuredLanguages := map[string]bool{}
	for name := range p.blocks {
		measuredLanguages[getLanguage(name)] = true
	}
	changed := ChangedLines{}
	for _, f := range c.Files {
		added := slices.Collect(f.Lines(change.Add))
		blocks, isMeasured := blocksByFile[f.Path]
		switch {
		case len(added) == 0 || !f.IsText():
		case isMeasured:
			changed[f.Path] = mapBlocks(blocks, added)
		case needsCoverage(c, f) && measuredLanguages[getLanguage(f.Path)]:
			changed[f.Path] = markCodeLines(added, stateMissing)
		case needsCoverage(c, f):
			changed[f.Path] = markCodeLines(added, stateOtherLanguage)
		}
	}
	return changed, nil
}

func mapBlocks(blocks []block, added []change.Line) string {
	states := []byte(strings.Repeat(string(stateNotExecutable), len(added)))
	for _, b := range blocks {
		i, _ := slices.BinarySearchFunc(added, b.firstLine, func(line change.Line, n int) int { return line.New - n })
		for ; i < len(added) && added[i].New <= b.lastLine; i++ {
			if b.isCovered {
				states[i] = stateCovered
			} else if states[i] != stateCovered {
				states[i] = stateUncovered
			}
		}
	}
	return string(states)
}

// markCodeLines gives state to each line that is neither blank nor a comment.
func markCodeLines(added []change.Line, state byte) string {
	states := make([]byte, len(added))
	for i, line := range added {
		code := strings.TrimSpace(line.Text)
		states[i] = state
		if code == "" || slices.ContainsFunc([]string{"//", "# ", "/*", "* ", "*/"}, func(prefix string) bool { return strings.HasPrefix(code+" ", prefix) }) {
			states[i] = stateNotExecutable
		}
	}
	return string(states)
}

// resolveFiles returns the blocks of p by repository path.
func (p *Profile) resolveFiles(c *change.Change) (map[string][]block, error) {
	files, isFullTree, err := pathmap.ListFiles(c)
	if err != nil {
		return nil, err
	}
	var modules map[string]string
	if p.hasImportPaths && isFullTree {
		modules = findGoModules(c.After, files)
	}
	blocksByFile := map[string][]block{}
	blocksByName := map[string][]block{}
	for name, blocks := range p.blocks {
		if file, found := resolveImportPath(modules, name); found {
			blocksByFile[file] = append(blocksByFile[file], blocks...)
		} else if p.hasImportPaths {
			blocksByName["/"+name] = blocks // like an absolute path, it has an unknown prefix
		} else {
			blocksByName[name] = blocks
		}
	}
	for name, candidates := range pathmap.Resolve(slices.Collect(maps.Keys(blocksByName)), files, isFullTree) {
		if file, found := p.selectCandidate(name, candidates); found {
			blocksByFile[file] = append(blocksByFile[file], blocksByName[name]...)
		}
	}
	return blocksByFile, nil
}

// selectCandidate prefers the longest path that lies in one of p.sourceRoots, and then the
// path relative to the repository's root. An ambiguous path measures no file.
func (p *Profile) selectCandidate(name string, candidates []pathmap.Candidate) (file string, found bool) {
	for _, candidate := range candidates {
		isInRoot := func(root string) bool {
			return strings.HasSuffix(pathmap.Normalize("/"+root+"/"+name), "/"+candidate.File)
		}
		if len(candidate.File) > len(file) && slices.ContainsFunc(p.sourceRoots, isInRoot) {
			file = candidate.File
		}
	}
	if file != "" {
		return file, true
	}
	candidates = pathmap.FilterPreferred(candidates, pathmap.Candidate.IsRelativeToRoot)
	if len(candidates) != 1 {
		return "", false
	}
	return candidates[0].File, true
}

// findGoModules maps the path of each Go module in tree to its directory.
func findGoModules(tree change.Tree, files []string) map[string]string {
	modules := map[string]string{}
	for _, file := range files {
		if path.Base(file) != "go.mod" {
			continue
		}
		data, _ := tree.Read(file) // without its module, a path resolves by suffix
		for line := range strings.Lines(string(data)) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
				modules[strings.Trim(words[1], `"`)] = path.Dir(file)
			}
		}
	}
	return modules
}

func resolveImportPath(modules map[string]string, name string) (file string, found bool) {
	for module := path.Dir(name); module != "." && module != "/"; module = path.Dir(module) {
		if directory, isModule := modules[module]; isModule {
			return path.Join(directory, strings.TrimPrefix(name, module+"/")), true
		}
	}
	return "", false
}

// getLanguage returns the family of languages that one coverage tool measures, or "" if
// name is not source code.
func getLanguage(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return ".js"
	case ".java", ".kt", ".scala":
		return ".java"
	case ".c", ".cc", ".cpp", ".cxx":
		return ".c"
	case ".go", ".py", ".rs", ".rb", ".cs", ".fs", ".php", ".swift", ".dart", ".ex":
		return extension
	}
	return ""
}

// unmeasuredPathPattern matches the files that coverage tools omit: tests, examples,
// declarations and build scripts.
var unmeasuredPathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|mocks?|e2e|examples?|docs?|benches|benchmarks?|vendor)(?:[/._-])|` +
		`(?-i:(?:Tests?|Spec)\.\w+$)|\.(?:d|config)\.\w+$|(?:^|/)(?:conftest\.py|setup\.py|noxfile\.py|build\.rs|\.[^/]+)$`)
})

// needsCoverage reports whether a coverage report is expected to contain f.
func needsCoverage(c *change.Change, f *change.File) bool {
	language := getLanguage(f.Path)
	if language == "" || unmeasuredPathPattern().MatchString(f.Path) {
		return false
	}
	if language == ".go" && c.After != nil { // a Go profile lists only files with a function
		data, err := c.After.Read(f.Path)
		return err != nil || strings.Contains(string(data), "\nfunc ")
	}
	return true
}
