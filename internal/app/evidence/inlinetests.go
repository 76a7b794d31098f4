package evidence

import (
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
)

// rustSource is a Rust file, split into its top-level test items and all other lines.
type rustSource struct {
	code, tests string
	// isTestLine is indexed by line number.
	isTestLine map[int]bool
}

func splitRustSource(name string, content []byte) (rustSource, error) {
	root, err := syntax.Parse(name, content)
	if err != nil {
		return rustSource{}, err
	}
	source := rustSource{isTestLine: map[int]bool{}}
	for _, item := range root.Children {
		if item == nil || !slices.ContainsFunc(item.Annotations, isTestAttribute) {
			continue
		}
		for line := min(item.Line, item.Annotations[0].Line); line <= item.Line+strings.Count(item.Source, "\n"); line++ {
			source.isTestLine[line] = true
		}
	}
	var code, tests strings.Builder
	for i, line := range strings.Split(string(content), "\n") {
		if source.isTestLine[i+1] {
			tests.WriteString(line + "\n")
		} else {
			code.WriteString(line + "\n")
		}
	}
	source.code = strings.TrimSpace(code.String()) + "\n"
	source.tests = tests.String()
	return source, nil
}

// isTestAttribute reports whether attribute is #[test], #[tokio::test] or #[cfg(test)].
func isTestAttribute(attribute *syntax.Node) bool {
	name := attribute.DottedName()
	if name != "cfg" {
		return name == "test" || strings.HasSuffix(name, ".test")
	}
	return slices.ContainsFunc([]string{"cfg(test)", "cfg(all(test"}, func(s string) bool { return strings.Contains(attribute.Source, s) })
}

// keepInlineTests makes variant combine the base's code of the Rust file f with its new
// inline tests, and reports which of the two parts the change edits.
func (r *commandRunner) keepInlineTests(f *change.File, variant *baseCodeVariant) (isTestChanged, isCodeChanged bool, err error) {
	after, err := readRustSource(r.change.After, f.Path)
	if err != nil {
		return false, false, err
	}
	if f.Status == change.Added || f.Status == change.Copied {
		variant.dropsTests = variant.dropsTests || after.tests != ""
		return after.tests != "", true, nil
	}
	before, err := readRustSource(r.change.Before, f.OldPath)
	if err != nil {
		return false, false, err
	}
	if before.tests != after.tests {
		i := slices.IndexFunc(variant.edits, func(edit fileEdit) bool { return edit.path == f.OldPath && edit.mode != "" })
		if i >= 0 {
			variant.edits[i].content = []byte(before.code + after.tests)
		}
	}
	return before.tests != after.tests && after.tests != "", before.code != after.code || f.Status == change.Renamed, nil
}

func readRustSource(tree change.Tree, name string) (rustSource, error) {
	content, err := tree.Read(name)
	if err != nil {
		return rustSource{}, err
	}
	return splitRustSource(name, content)
}
