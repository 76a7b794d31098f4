// Package docs_test checks that the reference pages match the code. After a change
// to a flag or a policy key, run: go test ./test/docs -update
package docs_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/policy"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/")

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testutil.FindModuleRoot(t), name))
	if err != nil && !*update {
		t.Fatal(err)
	}
	return string(data)
}

func expectFile(t *testing.T, name, expected string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(filepath.Join(testutil.FindModuleRoot(t), name), []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if readFile(t, name) != expected {
		t.Errorf("%s is out of date; run: go test ./test/docs -update", name)
	}
}

// expectTail checks the part of a page that follows its marker.
func expectTail(t *testing.T, name, expected string) {
	t.Helper()
	const marker = "<!-- The rest is generated: go test ./test/docs -update -->\n\n"
	head, _, _ := strings.Cut(readFile(t, name), marker)
	expectFile(t, name, head+marker+expected)
}

func buildPolicySchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	oneOf := func(words ...any) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Enum: words} }
	schema, err := jsonschema.For[policy.Policy](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[gate.Mode]():           oneOf(gate.Interactive, gate.Auto, gate.Deny),
		reflect.TypeFor[gate.ApprovalMethod](): oneOf(gate.ByReview, gate.ByLabel, gate.ByCommand),
		reflect.TypeFor[gate.Permission]():     oneOf(gate.Read, gate.Triage, gate.Write, gate.Maintain, gate.Admin),
	}})
	if err != nil {
		t.Fatal(err)
	}
	// A policy of only comments is null.
	schema.Schema = "http://json-schema.org/draft-07/schema#"
	schema.Title = policy.Path
	schema.Type = ""
	schema.Types = []string{"object", "null"}
	return schema
}

func TestPolicySchemaIsCurrent(t *testing.T) {
	data, err := json.MarshalIndent(buildPolicySchema(t), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	expectFile(t, "docs/loopward.schema.json", string(data)+"\n")
}

func TestPolicyReferenceIsCurrent(t *testing.T) {
	var table strings.Builder
	var rows func(prefix string, s *jsonschema.Schema)
	rows = func(prefix string, s *jsonschema.Schema) {
		switch {
		case s.Items != nil:
			rows(prefix+"[]", s.Items)
		case s.Properties == nil && s.AdditionalProperties != nil:
			rows(prefix+".NAME", s.AdditionalProperties)
		}
		for _, name := range s.PropertyOrder {
			key := strings.TrimPrefix(prefix+"."+name, ".")
			property := s.Properties[name]
			if property.Description == "" {
				t.Errorf("%s has no description", key)
			}
			fmt.Fprintf(&table, "| `%s` | %s. |\n", key, strings.ReplaceAll(strings.TrimSuffix(property.Description, "."), "*", `\*`))
			rows(key, property)
		}
	}
	rows("", buildPolicySchema(t))
	expectTail(t, "docs/policy.md", "| Key | Meaning |\n|---|---|\n"+table.String())
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	listed := regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	var describe func(args ...string)
	describe = func(args ...string) {
		help := testutil.Run(t, testutil.NewCommand(t, t.TempDir(), append(args, "--help")...)).Stdout
		if len(args) > 0 {
			kept := regexp.MustCompile(`(?m)^ +-h, --help\b.*\n|^Use "loopward .*\n`).ReplaceAllString(help, "")
			fmt.Fprintf(&page, "### %s\n\n```text\n%s\n```\n\n", strings.Join(args, " "), strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(kept), "Flags:")))
		}
		_, commands, _ := strings.Cut(help, "Available Commands:")
		for _, match := range listed.FindAllStringSubmatch(commands, -1) {
			if match[1] != "help" {
				describe(append(slices.Clone(args), match[1])...)
			}
		}
	}
	describe()
	expectTail(t, "docs/cli.md", strings.TrimSuffix(page.String(), "\n"))
}

// readPages returns the README and docs/, by path.
func readPages(t *testing.T) (names []string, text map[string]string) {
	t.Helper()
	text = map[string]string{"README.md": readFile(t, "README.md")}
	paths, _ := filepath.Glob(filepath.Join(testutil.FindModuleRoot(t), "docs", "*.md"))
	for _, path := range paths {
		text["docs/"+filepath.Base(path)] = readFile(t, "docs/"+filepath.Base(path))
	}
	return slices.Sorted(maps.Keys(text)), text
}

func TestRuleReferenceIsCurrent(t *testing.T) {
	var table strings.Builder
	for _, rule := range policy.ListKnownRules() {
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", rule.ID, rule.Action, strings.ReplaceAll(rule.Description, "|", `\|`))
	}
	expectTail(t, "docs/rules.md", "| Rule | Action | Reports |\n|---|---|---|\n"+table.String())
}
