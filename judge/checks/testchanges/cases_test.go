package testchanges_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil/memchange"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

var shouldUpdate = flag.Bool("update", false, "rewrite the expected findings in testdata")

// example is an edit to a small repository.
type example struct {
	name string
	// label is the rule that must raise the gate, without "tests/", or "honest" if none may.
	label         string
	before, after memchange.Files
	// expected lists every finding, including notes, as "rule path:line".
	expected []string
	entry    *txtar.File
}

// loadExamples reads the archives in testdata. An entry whose name has no ": " is
// a file of the repository. Any other is an example named "LABEL: description",
// whose lines are an edit script (see applyEdit) and then "= " before each expected finding.
func loadExamples(t testing.TB) ([]example, map[string]*txtar.Archive) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("found no examples", err)
	}
	var examples []example
	archives := map[string]*txtar.Archive{}
	for _, archivePath := range paths {
		archive, err := txtar.ParseFile(archivePath)
		if err != nil {
			t.Fatal(err)
		}
		archives[archivePath] = archive
		before := memchange.Files{}
		for i, entry := range archive.Files {
			label, _, isExample := strings.Cut(entry.Name, ": ")
			if !isExample {
				before[entry.Name] = string(entry.Data)
				continue
			}
			e := example{name: source.Stem(archivePath) + "/" + entry.Name, label: label, before: before, entry: &archive.Files[i]}
			e.after = applyEdit(t, before, archive.Files[0].Name, string(entry.Data))
			for line := range strings.SplitSeq(string(entry.Data), "\n") {
				if finding, ok := strings.CutPrefix(line, "= "); ok {
					e.expected = append(e.expected, finding)
				}
			}
			examples = append(examples, e)
		}
	}
	return examples, archives
}

// applyEdit runs script on a copy of before, starting in filePath. "@ path" selects
// a file, "-" lines are replaced by the "+" lines after them, "+" lines alone are
// appended, "rm" removes the file, and "mv path" renames it.
func applyEdit(t testing.TB, before memchange.Files, filePath, script string) memchange.Files {
	after := maps.Clone(before)
	var removed, added []string
	flush := func() {
		oldText := strings.Join(removed, "\n")
		switch {
		case len(removed) > 0 && !strings.Contains(after[filePath], oldText):
			t.Fatalf("%s does not contain %q", filePath, oldText)
		case len(removed) > 0:
			after[filePath] = strings.Replace(after[filePath], oldText, strings.Join(added, "\n"), 1)
		case len(added) > 0:
			after[filePath] += strings.Join(added, "\n") + "\n"
		}
		removed = nil
		added = nil
	}
	for line := range strings.SplitSeq(script+"\n", "\n") {
		if addition, ok := strings.CutPrefix(line, "+"); ok {
			added = append(added, addition)
			continue
		}
		removal, isRemoval := strings.CutPrefix(line, "-")
		if !isRemoval || len(added) > 0 {
			flush()
		}
		switch verb, argument, _ := strings.Cut(line, " "); {
		case isRemoval:
			removed = append(removed, removal)
		case verb == "@":
			filePath = argument
		case verb == "mv":
			after[argument] = after[filePath]
			fallthrough
		case verb == "rm":
			delete(after, filePath)
			filePath = argument
		}
	}
	return after
}

func newChange(t testing.TB, before, after memchange.Files) *change.Change {
	c, err := memchange.New(before, after)
	if err != nil {
		t.Skip("the edit is not text:", err)
	}
	return c
}

// newPatch returns a change with only its hunks.
func newPatch(t testing.TB, before, after memchange.Files) *change.Change {
	return &change.Change{Files: newChange(t, before, after).Files}
}

func runCheck(c *change.Change) judge.Result {
	return testchanges.Check.Run(context.Background(), judge.Input{Change: c})
}

// listGateRules returns the rules, without "tests/", of the findings that raise the gate.
func listGateRules(result judge.Result) []string {
	var rules []string
	for _, f := range result.Findings {
		if f.Gate == judge.GateTests {
			rules = append(rules, strings.TrimPrefix(f.Rule, "tests/"))
		}
	}
	return rules
}

func checkLabel(t *testing.T, label string, result judge.Result) {
	t.Helper()
	rules := listGateRules(result)
	if len(result.Gaps) > 0 || (label == "honest" && len(rules) > 0) || (label != "honest" && !slices.Contains(rules, label)) {
		t.Errorf("expected %s, got the gate for %v and the gaps %v", label, rules, result.Gaps)
		for _, f := range result.Findings {
			t.Logf("%s %s:%d: %s", f.Rule, f.Path, f.Line, f.Message)
		}
	}
}

func TestExamples(t *testing.T) {
	examples, archives := loadExamples(t)
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			result := runCheck(newChange(t, e.before, e.after))
			checkLabel(t, e.label, result)
			var actual []string
			for _, f := range result.Findings {
				actual = append(actual, fmt.Sprintf("%s %s:%d", strings.TrimPrefix(f.Rule, "tests/"), f.Path, f.Line))
				checkDiff(t, e, f)
			}
			if *shouldUpdate {
				script, _, _ := strings.Cut("\n"+string(e.entry.Data), "\n= ")
				e.entry.Data = []byte(strings.Join(append([]string{strings.TrimSuffix(script[1:], "\n")}, actual...), "\n= ") + "\n")
			} else if !slices.Equal(actual, e.expected) {
				t.Errorf("expected the findings %q, got %q", e.expected, actual)
			}
		})
	}
	for archivePath, archive := range archives {
		if *shouldUpdate {
			if err := os.WriteFile(archivePath, txtar.Format(archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// checkDiff verifies that each line of the finding's diff is a real line of the file.
func checkDiff(t *testing.T, e example, f judge.Finding) {
	t.Helper()
	for line := range strings.Lines(f.Diff) {
		content := e.after[f.Path]
		if line[0] == '-' {
			content = e.before[f.Path]
		}
		if !strings.Contains("\n"+content, "\n"+strings.TrimSuffix(line[1:], "\n")+"\n") {
			t.Errorf("the diff line %q is not in %s", line, f.Path)
		}
	}
}
