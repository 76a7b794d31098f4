package syntaxerrors_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/syntaxerrors"
)

// The check parses only the changed functions. Its result must equal that of a full parse.
func TestPartialGoParseMatchesFullParse(t *testing.T) {
	t.Parallel()
	const filler = "\tvar a int\n\tvar b int\n\tvar c int\n\tvar d int\n"
	valid := "func f() {\n" + filler + "}\n\n"
	invalid := "func g() {\n\tthis is no Go\n" + filler + "}\n\n"
	fragments := []string{
		valid, valid, valid, "func one() {}\n", "var v = []int{\n\t1,\n}\n", "func unindented() {\nif true {\n" + filler + "}\n" + filler + "}\n",
		"/*\n" + valid + invalid + valid + "*/\n", "var s = `\n" + valid + invalid + valid + "`\n",
	}
	insertions := []string{"}", "{", "func h() {", "/*", "*/", "*/ /*", "`", "`; var t = `", "var x =", "// fine", "var y = 1"}
	random := rand.New(rand.NewPCG(1, 2))
	before := testutil.Files{}
	after := testutil.Files{}
	isInvalid := map[string]bool{}
	for i := range 1500 {
		name := fmt.Sprintf("f%d.go", i)
		source := "package p\n"
		for range 4 {
			source += fragments[random.IntN(len(fragments))]
		}
		lines := strings.Split(source, "\n")
		// Most edits delete a line with an opening or closing delimiter.
		for range 1 + random.IntN(2) {
			index := 1 + random.IntN(len(lines)-1)
			if next := slices.IndexFunc(lines[index:], func(line string) bool { return strings.ContainsAny(line, "{}`*") }); next >= 0 && random.IntN(3) > 0 {
				lines = slices.Delete(lines, index+next, index+next+1)
			} else {
				lines = slices.Insert(lines, index, insertions[random.IntN(len(insertions))])
			}
		}
		before[name] = source
		after[name] = strings.Join(lines, "\n")
		_, err := parser.ParseFile(token.NewFileSet(), "", after[name], parser.SkipObjectResolution)
		isInvalid[name] = err != nil
	}
	// Deleting both delimiters of a comment exposes invalid code outside the hunks.
	before["bare.go"] = "package p\n/*\n" + valid + invalid + valid + "*/\n"
	after["bare.go"] = "package p\n" + valid + invalid + valid
	isInvalid["bare.go"] = true

	reported := map[string]bool{}
	for _, f := range checktest.Run(t, syntaxerrors.Check, changetest.FromFiles(t, before, after)).Findings {
		reported[f.Path] = reported[f.Path] || f.Rule == "syntax/go"
	}
	for name, expected := range isInvalid {
		if reported[name] != expected {
			t.Errorf("reported %v, isInvalid %v: from\n%s\nto\n%s", reported[name], expected, before[name], after[name])
		}
	}
}
