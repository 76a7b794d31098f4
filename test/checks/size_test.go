//go:build linux

package checks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

// BenchmarkLargeInput reviews changes at the size limits. Each has a secret at
// its end, so that a blocked verdict proves that the entire input was scanned.
func BenchmarkLargeInput(b *testing.B) {
	newSingleFile := func(name, start, unit string, count int, end string) func() testutil.Files {
		return func() testutil.Files {
			return testutil.Files{name: start + strings.Repeat(unit, count) + end + token + "\n"}
		}
	}
	for _, input := range []struct {
		name    string
		files   func() testutil.Files
		results int
	}{
		{"a million lines in 5000 files", generateManyFiles, 0},
		{"the same with 200000 lint results", generateManyFiles, 200_000},
		{"a line of 50 MB", newSingleFile("a.js", "", "if(a.key===b.token){tasks.push(keyOf(c),d)};", 1_200_000, "//"), 0},
		{"a line of 50 MB of escapes", newSingleFile("a.txt", "", "%41 ", 13_000_000, ""), 0},
		{"a million lines of YAML", newSingleFile("a.yml", "", "- name: value\n", 1_000_000, "# "), 0},
		{"16 MB of Go", newSingleFile("a.go", "package a\n\nvar v = []int{\n", "1,2,3,4,5,6,7,8,\n", 950_000, "} // "), 0},
	} {
		b.Run(input.name, func(b *testing.B) {
			r := testutil.NewBranch(b, nil, input.files())
			results := make([]string, input.results)
			for i := range results {
				results[i] = fmt.Sprintf(`{"ruleId":"style","message":{"text":"Result %d."},"locations":[{"physicalLocation":`+
					`{"artifactLocation":{"uri":"file:///ci/pkg%d/a.go"},"region":{"startLine":%d}}}]}`, i, i%5000, 1+i/5000)
			}
			report := filepath.Join(b.TempDir(), "lint.sarif")
			if err := os.WriteFile(report, []byte(`{"runs":[{"results":[`+strings.Join(results, ",")+`]}]}`), 0o644); err != nil {
				b.Fatal(err)
			}
			testutil.BuildBinary(b)
			for b.Loop() {
				cmd := testutil.NewCommand(b, r.Dir, "review", "--head", "HEAD", "--format", "json", "--report", report)
				expect.Verdict(b, testutil.Run(b, cmd), judge.Blocked)
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
			}
		})
	}
}

func generateManyFiles() testutil.Files {
	files := testutil.Files{"z.env": token}
	for i := range 5000 {
		var code strings.Builder
		fmt.Fprintf(&code, "package pkg%d\n", i)
		for j := range 50 {
			fmt.Fprintf(&code, "\nfunc lookUp%d(key string) int {\n\treturn len(tokens[key]) + %d\n}\n", j, i)
		}
		files[fmt.Sprintf("pkg%d/a.go", i)] = code.String()
	}
	return files
}
