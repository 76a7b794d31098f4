package syntaxerrors

import (
	"errors"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/parsing"
	"github.com/org/loopward/judge/checks/internal/paths"
)

// format is a kind of file whose syntax is checked.
type format struct {
	name, rule string
	// parsers has one parser for each dialect allowed for the file name, strictest
	// first. A changed file must remain valid in the dialect of its old content.
	parsers []func([]byte) error
}

func detectFormat(name string) (format, bool) {
	switch paths.GetExtension(name) {
	case ".go":
		return format{"Go", ruleGo, []func([]byte) error{parseGo}}, true
	case ".json", ".jsonc":
		return format{"JSON", ruleJSON, selectJSONParsers(name)}, true
	case ".yml", ".yaml":
		return format{"YAML", ruleYAML, []func([]byte) error{checkYAML}}, !paths.IsWorkflow(name)
	}
	return format{}, false
}

// checkFile parses a large file only while holding largeFileLock, so that the
// per-file limits also bound the total memory.
func (f format) checkFile(file content.File, largeFileLock sync.Locker) error {
	const largeFileBytes = 512 << 10
	if !file.IsComplete() && (!file.HasOnlyLeadingHunk() || f.findOldDialect(file) < 0) {
		return errPartialContent
	}
	after, err := file.ReadAfter()
	if err != nil {
		return err
	}
	if len(after) > largeFileBytes {
		largeFileLock.Lock()
		defer largeFileLock.Unlock()
	}
	if f.rule == ruleGo && file.IsComplete() && parsesWithoutUnchangedFunctions(file.File, after) {
		return nil
	}
	err = f.parsers[0](after)
	if _, isSyntaxError := errors.AsType[*parsing.SyntaxError](err); !isSyntaxError {
		return err
	}
	if f.rule != ruleGo && isTemplate(file.Path, after) {
		return nil
	}
	if file.Status == change.Added {
		if allowsInvalidSyntax(file.Path) || (f.rule == ruleJSON && isJSONCOrJSONLines(file.Path, after)) {
			return nil
		}
		return err
	}
	if _, err := file.ReadBefore(); err != nil {
		return err
	}
	if dialect := f.findOldDialect(file); dialect >= 0 {
		return f.parsers[dialect](after)
	}
	return nil
}

// findOldDialect returns the index of the first parser that accepts the old content, or -1.
func (f format) findOldDialect(file content.File) int {
	before, _ := file.ReadBefore() // checkFile reports read errors
	for i, parse := range f.parsers {
		if parse(before) == nil {
			return i
		}
	}
	return -1
}

// allowsInvalidSyntax reports whether a new file may be intentionally invalid.
func allowsInvalidSyntax(name string) bool {
	if paths.GetExtension(name) == ".go" {
		return paths.IsFixture(name) || paths.IsInDirectory(name, "template", "templates")
	}
	return paths.IsTestData(name)
}
