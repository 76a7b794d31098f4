package judge_test

import (
	"context"
	"fmt"
	"log"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks"
)

// Run the built-in checks on a patch, and score what they find.
func Example() {
	c, err := change.Parse([]byte("--- /dev/null\n+++ b/config.json\n@@ -0,0 +1 @@\n+{\"retries\": 3\n"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := judge.RunChecks(context.Background(), checks.All, judge.Input{Change: c})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Println(f.Severity, f.Rule, f.Path)
	}
	fmt.Println(judge.Fuse(result.Findings, false).Final)
	// Output:
	// high syntax/json config.json
	// 0.6
}
