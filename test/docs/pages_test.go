package docs_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/policy"
)

func TestLinksResolveAndREADMEListsEveryPage(t *testing.T) {
	names, text := readPages(t)
	for _, name := range names {
		if name != "README.md" && !strings.Contains(text["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text[name], -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			if _, err := os.Stat(filepath.Join(testutil.FindModuleRoot(t), target)); err != nil || (link[2] != "" && !hasHeading(text[target], link[2])) {
				t.Errorf("%s links to %s, which does not exist", name, link[0])
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(strings.ToLower(page), -1) {
		if strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading[1], ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestPolicyExamplesAreValid(t *testing.T) {
	keys := buildPolicySchema(t).Properties
	names, text := readPages(t)
	tried := 0
	for _, name := range names {
		for _, block := range regexp.MustCompile("(?s)```ya?ml\n((?:#[^\n]*\n)*([a-z-]+):.*?)```").FindAllStringSubmatch(text[name], -1) {
			if keys[block[2]] != nil {
				tried++
				if _, err := policy.Parse(name, []byte(block[1])); err != nil {
					t.Error(err)
				}
			}
		}
	}
	if tried == 0 {
		t.Error("found no example of a policy")
	}
}

// The Action's tests run the workflow in docs/action.md.
func TestREADMEWorkflowEqualsTestedWorkflow(t *testing.T) {
	workflow := regexp.MustCompile("(?s)```yaml\n.*?```")
	if workflow.FindString(readFile(t, "README.md")) != workflow.FindString(readFile(t, "docs/action.md")) {
		t.Error("the first workflows of README.md and docs/action.md differ")
	}
}
