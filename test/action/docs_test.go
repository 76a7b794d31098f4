package action_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/internal/testutil"
)

func TestInputsAndOutputsMatchDocsAndActionYAML(t *testing.T) {
	root := testutil.FindModuleRoot(t)
	var action struct {
		Inputs, Outputs map[string]struct {
			Description string
			Required    bool
		}
	}
	if err := yaml.Unmarshal([]byte(readFile(t, root, "action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(root, "internal/app/action/*.go"))
	var code strings.Builder
	for _, file := range files {
		code.WriteString(readFile(t, file))
	}
	for heading, call := range map[string]string{"Inputs": "getInput", "Outputs": "setOutput"} {
		declared := action.Inputs
		if heading == "Outputs" {
			declared = action.Outputs
		}
		_, section, _ := strings.Cut(readFile(t, root, "docs/action.md"), "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		for name, d := range declared {
			assertContains(t, section, fmt.Sprintf("| `%s` | %s |", name, d.Description))
			if d.Required || !strings.Contains(code.String(), fmt.Sprintf("%s(%q", call, name)) {
				t.Errorf("%s is required, or the code does not use it", name)
			}
		}
		rows := strings.Count(section, "\n| `")
		uses := len(regexp.MustCompile(`\b`+call+`\("`).FindAllString(code.String(), -1))
		if rows != len(declared) || uses != len(declared) {
			t.Errorf("%s: action.yml has %d, docs/action.md %d and the code %d", heading, len(declared), rows, uses)
		}
	}
}
