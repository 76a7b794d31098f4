package conflicts_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/conflicts"
)

func TestCheckReportsNewConflictMarkers(t *testing.T) {
	formatConflict := func(width int, label string) string {
		formatMarker := func(char string) string { return strings.Repeat(char, width) }
		return formatMarker("<") + label + "\na\n" + formatMarker("=") + "\nb\n" + formatMarker(">") + label + "\n"
	}
	checktest.RunCases(t, conflicts.Check, []checktest.Case{
		{"two.py", "", "x\n" + formatConflict(7, " HEAD") + formatConflict(7, " HEAD"), "marker:2 marker:7"},
		{"crlf.py", "", strings.ReplaceAll(formatConflict(7, " ours"), "\n", "\r\n"), "marker:1"},
		{"wide.py", "", formatConflict(12, ""), "marker:1"},
		{"leftover.py", "", "a\n" + strings.Repeat(">", 7) + " topic\n", "marker:2"},
		{"prose.md", "", "Usage\n\n" + formatConflict(7, " main"), "marker:3"},
		{"heading.md", "", "License\n=======\n", ""},
		{"headings.rst", "", "Install\n<<<<<<<\n\nUpgrade\n>>>>>>>\n\nHistory\n=======\n", ""},
		{"banner.sh", "", "<<<<<<<<<<<< start\n>>>>>>>>>>>> end\n", ""},
		{"sample.md", "", "```\n" + formatConflict(7, " yours") + "```\n", "marker:2?"},
		{"testdata/merge.txt", "", formatConflict(7, " left"), "marker:1?"},
		{"old.py", formatConflict(7, " old"), formatConflict(7, " old") + "more\n", ""},
		{"endings.py", formatConflict(7, " same"), strings.ReplaceAll(formatConflict(7, " same"), "\n", "\r\n"), ""},
	})
}
