package docs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

// proseOnlyRules need a model, or a change that is too large to print.
var proseOnlyRules = []string{"leftover/large-binary", "model/defect", "intent/unmet", "intent/weak-description"}

// ruleExample is a parsed diff of docs/rule-examples.md.
type ruleExample struct {
	before, after, ignored testutil.Files
	// reviewArgs pass the example's description and reports.
	reviewArgs []string
}

func TestRuleExamplesAreReported(t *testing.T) {
	page := readFile(t, "docs/rule-examples.md")
	rules := policy.ListKnownRules()
	if count := strings.Count(page, "\n### "); count != len(rules) {
		t.Errorf("docs/rule-examples.md has %d examples, expected %d", count, len(rules))
	}
	for _, rule := range rules {
		_, section, _ := strings.Cut(page, "\n### `"+rule.ID+"`\n\n")
		diff, hasDiff := strings.CutPrefix(section, "```diff\n")
		diff, _, _ = strings.Cut(diff, "```")
		switch {
		case hasDiff:
			t.Run(rule.ID, func(t *testing.T) {
				t.Parallel()
				expectRuleReported(t, rule, reviewExample(t, parseExample(t, diff)))
			})
		case section == "" || !slices.Contains(proseOnlyRules, rule.ID):
			t.Errorf("docs/rule-examples.md has no example of %s", rule.ID)
		}
	}
}

func parseExample(t *testing.T, diff string) ruleExample {
	t.Helper()
	example := ruleExample{before: testutil.Files{}, after: testutil.Files{}, ignored: testutil.Files{}}
	diff = strings.NewReplacer("<U+202E>", "\u202e", "<U+200B>", "\u200b").Replace(diff)
	for _, file := range regexp.MustCompile(`(?m)^@@ `).Split(diff, -1)[1:] {
		header, lines, _ := strings.Cut(file, "\n")
		before := selectLines(lines, " -")
		after := selectLines(lines, " +")
		if fields := strings.Fields(header); fields[0] == "description" || fields[0] == "report" {
			path := filepath.Join(t.TempDir(), fields[len(fields)-1])
			if err := os.WriteFile(path, []byte(after), 0o644); err != nil {
				t.Fatal(err)
			}
			example.reviewArgs = append(example.reviewArgs, "--"+fields[0], path)
			continue
		}
		if path, isIgnored := strings.CutPrefix(header, "ignored "); isIgnored {
			example.ignored[path] = after
			continue
		}
		if before != "" {
			example.before[header] = before
		}
		if after == "" {
			after = testutil.Deleted
		}
		example.after[header] = after
	}
	return example
}

// selectLines returns the diff lines that start with one of markers, without that marker.
func selectLines(lines, markers string) string {
	var content strings.Builder
	for line := range strings.Lines(lines) {
		if strings.ContainsAny(line[:1], markers) {
			content.WriteString(line[1:])
		}
	}
	return content.String()
}

func reviewExample(t *testing.T, example ruleExample) audit.Record {
	t.Helper()
	repository := testutil.NewRepo(t, example.before)
	repository.RunGit("checkout", "-b", "topic")
	repository.WriteFiles(example.after)
	repository.RunGit("add", "--all", "--force") // an example may add an ignored file
	repository.Commit(nil)
	repository.WriteFiles(example.ignored)
	if strings.Contains(example.before[policy.Path], "commands:") {
		repository.RunLoopward("evidence")
	}
	result := repository.RunLoopward(append([]string{"review", "--format", "json"}, example.reviewArgs...)...)
	var record audit.Record
	if err := json.Unmarshal([]byte(result.Stdout), &record); err != nil {
		t.Fatalf("cannot parse the record: %v\n%s", err, result.Stderr)
	}
	return record
}

// expectRuleReported asserts that record has a finding of rule, and the outcome that rule.Action implies.
func expectRuleReported(t *testing.T, rule judge.Rule, record audit.Record) {
	t.Helper()
	family, isWildcard := strings.CutSuffix(rule.ID, "*")
	var reportedRules []string
	for _, finding := range record.Findings {
		reportedRules = append(reportedRules, finding.Rule)
	}
	isReported := slices.ContainsFunc(reportedRules, func(id string) bool {
		return id == rule.ID || (isWildcard && strings.HasPrefix(id, family))
	})
	expected := map[judge.Action]judge.Outcome{
		judge.ActionBlock: judge.Blocked, judge.ActionGate: judge.NeedsHuman, judge.ActionNote: judge.Pass,
	}[rule.Action]
	if !isReported || record.Outcome != expected {
		t.Errorf("got %s with the rules %v, expected %s with %s", record.Outcome, reportedRules, expected, rule.ID)
	}
}
