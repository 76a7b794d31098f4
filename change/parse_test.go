package change_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
)

func generateLines(prefix string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s line %d\n", prefix, i+1)
	}
	return b.String()
}

// createEdgeCaseRepo creates a branch with every type of diff entry that git emits.
func createEdgeCaseRepo(t *testing.T) *testutil.Repo {
	t.Helper()
	r := testutil.NewBranch(t, testutil.Files{
		"old name.txt": generateLines("kept", 20), "moved.txt": generateLines("moved", 20), "run.sh": "true\n",
		"gone.txt": "bye\n", "query.sql": "-- a/other\n", "dos.txt": "a\r\nb\r\n", "last.txt": "one", "link": "a file\n",
	}, testutil.Files{
		"old name.txt": testutil.Deleted, "new b/name.txt": generateLines("kept", 20),
		"moved.txt": testutil.Deleted, "déplacé.txt": generateLines("moved", 21),
		"gone.txt": testutil.Deleted, "link": testutil.Deleted, "empty": "",
		"query.sql": "++ b/other\n@@ -1 +1 @@\ndiff --git a/x b/x\n",
		"dos.txt":   "a\r\nc\r\n", "last.txt": "two",
		"tab\tquote\"\nline.txt": "x\n", " spaced ": "x\n", "日本語.md": "x\n",
		"logo.png": "\x89PNG\x00\x01",
	})
	err := errors.Join(os.Chmod(filepath.Join(r.Dir, "run.sh"), 0o755), os.Symlink("run.sh", filepath.Join(r.Dir, "link")))
	if err != nil {
		t.Fatal(err)
	}
	r.RunGit("add", "-A")
	r.RunGit("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",sub")
	r.RunGit("commit", "-q", "--amend", "-m", "Subject\n\ndiff --git a/prose b/prose\nis only mentioned, like\n@@ -1 +1 @@")
	return r
}

var edgeCaseFiles = []string{
	`added " spaced " +["x"]`,
	`added "empty" +[]`,
	`added "logo.png" binary`,
	`added "sub" special`,
	`added "tab\tquote\"\nline.txt" +["x"]`,
	`added "日本語.md" +["x"]`,
	`deleted "gone.txt" +[]`,
	`modified "dos.txt" +["c"]`,
	`modified "last.txt" +["two"]`,
	`modified "link" special`,
	`modified "query.sql" +["++ b/other" "@@ -1 +1 @@" "diff --git a/x b/x"]`,
	`modified "run.sh" +[]`,
	`renamed "déplacé.txt" +["moved line 21"] from "moved.txt"`,
	`renamed "new b/name.txt" +[] from "old name.txt"`,
}

func describeFiles(c *change.Change) []string {
	var out []string
	for _, f := range c.Files {
		var added []string
		for l := range f.Lines(change.Add) {
			added = append(added, l.Text)
		}
		line := fmt.Sprintf("%s %q ", f.Status, f.Path)
		switch {
		case f.Binary:
			line += "binary"
		case !f.IsText():
			line += "special"
		default:
			line += fmt.Sprintf("+%q", added)
		}
		if f.Status == change.Renamed || f.Status == change.Copied {
			line += fmt.Sprintf(" from %q", f.OldPath)
		}
		out = append(out, line)
	}
	slices.Sort(out)
	return out
}

func assertFiles(t *testing.T, c *change.Change, expected ...string) {
	t.Helper()
	if got := describeFiles(c); !slices.Equal(got, expected) {
		t.Errorf("got\n  %s\nexpected\n  %s", strings.Join(got, "\n  "), strings.Join(expected, "\n  "))
	}
}

func mustParse(t *testing.T, patch string) *change.Change {
	t.Helper()
	c, err := change.Parse([]byte(patch))
	if err != nil {
		t.Fatalf("%v\n%s", err, patch)
	}
	return c
}

func TestParseEquivalentPatchFormats(t *testing.T) {
	r := createEdgeCaseRepo(t)
	assertFiles(t, changetest.FromRepo(t, r), edgeCaseFiles...)

	plain := r.RunGitRaw("diff", "main", "HEAD")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, patch := range map[string]string{
		"plain":       plain,
		"CRLF":        strings.ReplaceAll(plain, "\n", "\r\n"),
		"BOM":         "\ufeff" + plain,
		"UTF-16":      utf16,
		"blank lines": "\n\n" + plain + "\n\n",
		"colour":      r.RunGitRaw("diff", "--color=always", "main", "HEAD"),
		"no prefix":   r.RunGitRaw("diff", "--no-prefix", "main", "HEAD"),
		"own prefix":  r.RunGitRaw("diff", "--src-prefix=old/", "--dst-prefix=newer/", "main", "HEAD"),
		"unquoted":    r.RunGitRaw("-c", "core.quotePath=false", "diff", "main", "HEAD"),
		"no context":  r.RunGitRaw("diff", "-U0", "--binary", "--stat", "-p", "main", "HEAD"),
		"mail":        r.RunGitRaw("format-patch", "--stdout", "main"),
		"show":        r.RunGitRaw("show"),
	} {
		t.Run(name, func(t *testing.T) { assertFiles(t, mustParse(t, patch), edgeCaseFiles...) })
	}
}

func TestParseCopiesAndUnifiedDiffs(t *testing.T) {
	r := testutil.NewBranch(t, testutil.Files{"a.txt": generateLines("a", 20)}, testutil.Files{"b.txt": generateLines("a", 21)})
	assertFiles(t, mustParse(t, r.RunGitRaw("diff", "--find-copies-harder", "main")), `copied "b.txt" +["a line 21"] from "a.txt"`)
	assertFiles(t, mustParse(t, "--- old/x.c\t2026-01-02 10:00:00\n+++ new/x.c\tFri Jan  2\n@@ -1 +1 @@\n-a\n+b\n--- /dev/null\n+++ b/y.c\n@@ -0,0 +1 @@\n+c\n"),
		`added "y.c" +["c"]`, `modified "x.c" +["b"]`)
	assertFiles(t, mustParse(t, "Submodule lib/z 1111111..2222222:\n  > Subject\n"), `modified "lib/z" special`)
}

func TestParseRejectsMalformedPatch(t *testing.T) {
	const header = "diff --git a/x b/x\nindex 1111111..2222222 100644\n--- a/x\n+++ b/x\n"
	for patch, cause := range map[string]string{
		"":                                        "invalid patch",
		"hello\n":                                 "invalid patch",
		"<html>Sign in</html>":                    "invalid patch",
		"diff --git a/x b/x\n":                    "truncated",
		"diff --git a/x b/x\nindex 11..22\n":      "truncated",
		header:                                    "truncated",
		header + "@@ -1,3 +1,3 @@\n a\n":          "truncated",
		header + "@@ -1 +1 @@\n-a\n+b\n+c\n":      "more lines",
		header + "@@ -1 +1 @@\n[-a-]{+b+}\n":      "do not match",
		header + "@@ -x +1 @@\n+a\n":              "hunk header",
		"@@ -1 +1 @@\n-a\n+b\n":                   "no file header",
		"diff --git a/x \"b/y\nnew mode 100755\n": "file name",
		"diff --cc x\n":                           "combined diff",
		"Only in new: x\n":                        "missing file content",
	} {
		if _, err := change.Parse([]byte(patch)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, expected an error containing %q", patch, err, cause)
		}
	}
}

func TestParseEnforcesMaxLines(t *testing.T) {
	if _, err := change.Parse([]byte(strings.Repeat("\n", change.MaxLines+1))); !errors.Is(err, change.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestParseDecodesBinaryLiteral(t *testing.T) {
	r := testutil.NewBranch(t, nil, testutil.Files{".gitattributes": "*.env -diff\n", "a.env": generateLines("a", 99), "b.py": "x = 1\r\n# \x00", "c.png": "\x00key"})
	mail := r.RunGitRaw("format-patch", "--stdout", "main")
	if got, expected := mustParse(t, mail), changetest.FromRepo(t, r); got.ID() != expected.ID() {
		t.Errorf("got %q\nexpected %q", describeFiles(got), describeFiles(expected))
	}
	offset := strings.Index(mail, "literal ") + 20
	if f := mustParse(t, mail[:offset]+"00000"+mail[offset+5:]).Files[1]; !f.IsUnreadable() {
		t.Errorf("corrupt content was parsed as %+v", f)
	}
}

func TestBinaryDetectionRequiresKnownType(t *testing.T) {
	files := testutil.Files{"a.py": "x = 1 # \x00\n", "b.PNG": "\x00", "c.png": "plain\n", "tool": "\x7fELF\x00"}
	assertFiles(t, changetest.FromFiles(t, nil, files),
		`added "a.py" +["x = 1 # \x00"]`, `added "b.PNG" binary`, `added "c.png" +["plain"]`, `added "tool" binary`)
	if f := changetest.FromPatch(t, nil, files).Files[0]; !f.IsUnreadable() {
		t.Errorf("IsUnreadable() = false for %s, whose content the patch omits", f.Path)
	}
}

// Applying the squashed hunks of any series to the initial file must produce the final file.
func TestParseSquashesPatchSeries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	before := testutil.Files{}
	lines := map[string][]string{}
	for i := range 60 {
		name := fmt.Sprintf("f%02d", i)
		before[name] = generateLines(name, i)
		lines[name] = slices.Collect(strings.Lines(before[name]))
	}
	r := testutil.NewBranch(t, before, nil)
	after := testutil.Files{}
	for step := range 5 {
		for i := range len(lines) {
			name := fmt.Sprintf("f%02d", i)
			for edit := range random.IntN(4) {
				from := random.IntN(len(lines[name]) + 1)
				to := min(len(lines[name]), from+random.IntN(4))
				added := slices.Collect(strings.Lines(generateLines(fmt.Sprint(step, edit), random.IntN(4))))
				lines[name] = slices.Replace(lines[name], from, to, added...)
			}
			after[name] = strings.Join(lines[name], "")
		}
		r.Commit(after)
	}
	for _, args := range [][]string{{"format-patch", "--stdout", "main"}, {"format-patch", "--stdout", "-U0", "main"}, {"log", "-p", "main.."}} {
		c := mustParse(t, r.RunGitRaw(args...))
		if len(c.History) != 5 || len(c.Files) < 55 {
			t.Fatalf("%v: %d commits and %d files", args, len(c.History), len(c.Files))
		}
		for _, f := range c.Files {
			got := slices.Collect(strings.Lines(before[f.Path]))
			for _, l := range slices.Backward(slices.Collect(f.Lines(change.Remove))) {
				got = slices.Delete(got, l.Old-1, l.Old)
			}
			for l := range f.Lines(change.Add) {
				got = slices.Insert(got, l.New-1, l.Text+"\n")
			}
			if strings.Join(got, "") != after[f.Path] {
				t.Errorf("%v: %s was squashed to\n%s\nexpected\n%s", args, f.Path, strings.Join(got, ""), after[f.Path])
			}
		}
	}
}

func TestIDDependsOnContextNotLineNumbers(t *testing.T) {
	base := generateLines("x", 40)
	computeEditID := func(file, anchorLine string) string {
		return changetest.FromFiles(t, testutil.Files{"f": file}, testutil.Files{"f": strings.Replace(file, anchorLine+"\n", anchorLine+"\nnew\n", 1)}).ID()
	}
	id := computeEditID(base, "line 20")
	if computeEditID("more\nabove\n"+base, "line 20") != id {
		t.Error("the ID changed after lines were added outside the hunk context")
	}
	if computeEditID(base, "line 30") == id {
		t.Error("the ID is unchanged for the same line at another location")
	}
}

func FuzzParse(f *testing.F) {
	const patch = "diff --git a/x b/x\nindex 1..2 100644\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@ f\n a\n-b\n+c\n"
	f.Add(patch)
	f.Add("diff --git a/x b/x\nnew file mode 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n")
	f.Add(patch + "From " + strings.Repeat("a", 40) + " Mon\n--- a/x\n+++ b/x\n@@ -2 +2,0 @@\n-c\n")
	f.Add("diff --git \"a/\\303\" b/y\nrename from \"\\303\"\nrename to y\nSubmodule s 1..2:\nBinary files a and b differ\n")
	f.Fuzz(func(t *testing.T, patch string) {
		c, err := change.Parse([]byte(patch))
		if err != nil {
			return
		}
		for _, file := range c.Files {
			if file.Path == "" {
				t.Error("a file has no path")
			}
			for l := range file.Lines(change.Add) {
				if l.New < 1 {
					t.Errorf("added line has number %d, expected at least 1", l.New)
				}
			}
		}
	})
}
