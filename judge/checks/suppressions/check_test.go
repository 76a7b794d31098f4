package suppressions_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/suppressions"
)

func TestCheckReportsOnlyNewSuppressions(t *testing.T) {
	checktest.RunCases(t, suppressions.Check, []checktest.Case{
		{"noqa.py", "", "import os  # noqa: F401\n", "lint:1?"},
		{"ignore.py", "", "x = f('#')  # type: ignore[arg-type]\n", "type:1?"},
		{"edited.ts", "f(1); // biome-ignore lint: old\n", "f(2); // biome-ignore lint: old\n", ""},
		{"string.ts", "", "const help = 'write // @ts-ignore above it';\n", ""},
		{"nocheck.ts", "", "// @ts-nocheck\n", "type:1?"},
		{"eslint.js", "", "/* eslint-disable */\n", "lint:1?"},
		{"nolint.go", "", "package a\n\nvar x = f() //nolint:errcheck\n", "lint:3?"},
		{"allow.rs", "", "#[allow(dead_code)]\nfn f() {}\n", "lint:1?"},
		{"Warnings.java", "", "@SuppressWarnings(\"unchecked\")\nclass A {}\n", "lint:1?"},
		{"cover.py", "", "if x:  # pragma: no cover\n    pass\n", "coverage:1?"},
		{"manual.md", "", "Write `# noqa`, or // ... rest of the code here\n", ""},
	})
}
