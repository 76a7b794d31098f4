package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// buildSourceFromHunks returns parseable source for one side of a patch's hunks.
// A hunk that starts within a function gets a test's heading, and one that ends
// within it gets its closing brackets.
func buildSourceFromHunks(f *change.File, side change.Op) string {
	language := syntax.DetectLanguage(f.Path)
	var lines []string
	for i, h := range f.Hunks {
		part := source.HunkLines(h, side)
		if f.Status == change.Added || f.Status == change.Deleted {
			return strings.Join(part, "\n") + "\n"
		}
		startsFile := max(h.OldStart, h.NewStart) <= 1 || (language == syntax.Java && slices.ContainsFunc(part, func(line string) bool {
			return source.HasAnyPrefix(line, "class ", "public class ", "import ")
		}))
		lines = source.PadToHunk(lines, h, side)
		if !startsFile && len(lines) == 0 {
			lines = []string{""}
		}
		heading := ""
		if !startsFile {
			heading = fmt.Sprintf(headings[language], i+1)
		}
		if language == syntax.Python {
			part = flattenIndentation(part)
		} else {
			part = balanceBrackets(part, strings.Count(heading, "{"), language)
		}
		if !startsFile {
			lines[len(lines)-1] += heading
		}
		lines = append(lines, part...)
		if language == syntax.Python {
			lines = append(lines, "")
		}
	}
	if language == syntax.Go && !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "package ") }) {
		return "package p; " + strings.Join(lines, "\n") + "\n"
	}
	return strings.Join(lines, "\n") + "\n"
}

var headings = map[syntax.Language]string{
	syntax.Python:     "def test_in_hunk_%d(self):",
	syntax.Go:         "func TestInHunk%d(t *testing.T) {",
	syntax.JavaScript: "const hunk%[1]d = it('in hunk %[1]d', inHunk%[1]d); async function inHunk%[1]d() {",
	syntax.Java:       "class Hunk%dTest { @Test void inHunk() {",
	syntax.Rust:       "#[test] fn in_hunk_%d() {",
}

// flattenIndentation makes the lines before the first definition one flat body.
func flattenIndentation(lines []string) []string {
	lines = slices.Clone(lines)
	minIndent := -1
	shift := 0
	for i, line := range lines {
		code := strings.TrimLeft(line, " \t")
		indent := len(line) - len(code)
		switch {
		case code == "":
		case source.HasAnyPrefix(code, "def ", "async def ", "class ", "@") && (minIndent < 0 || indent <= minIndent), indent == 0:
			minIndent = indent
			shift = indent
			lines[i] = code
		case minIndent < 0 || indent < minIndent:
			minIndent = indent
			shift = indent - 1
			fallthrough
		default:
			lines[i] = line[shift:]
		}
	}
	return lines
}

// balanceBrackets closes the brackets that a hunk leaves open, and drops those that it
// closes without having opened them. The heading's braces are closed where the
// next declaration begins.
func balanceBrackets(lines []string, heading int, language syntax.Language) []string {
	lines = slices.Clone(lines)
	var open []byte
	for i, line := range lines {
		code := []byte(line)
		var quote byte
		for j := 0; j < len(code); j++ {
			switch b := code[j]; {
			case quote != 0 && b == '\\':
				j++
			case quote != 0:
				if b == quote {
					quote = 0
				}
			case b == '/' && strings.HasPrefix(line[j:], "//"):
				code = code[:j]
			case b == '"', b == '`', b == '\'' && language != syntax.Rust:
				quote = b
			case b == '(' || b == '[' || b == '{':
				open = append(open, ")]}"[strings.IndexByte("([{", b)])
			case b != ')' && b != ']' && b != '}':
			case len(open) > 0:
				open = open[:len(open)-1]
			default:
				code = append(code[:j], ';')
			}
		}
		lines[i] = string(code)
		// In Java the class of the heading stays open around the methods that follow.
		if start := strings.TrimSpace(line); heading > 0 && (language != syntax.Java || heading > 1) &&
			source.HasAnyPrefix(start, "func ", "@", "#[", "fn ", "it(", "it.", "test(", "test.", "describe(", "describe.") && !strings.HasPrefix(start, "test.ex") {
			lines[i] = "}; " + lines[i]
			heading--
		}
	}
	if len(lines) == 0 {
		lines = []string{""}
	}
	slices.Reverse(open)
	closing := string(open) + strings.Repeat("}", heading)
	if language == syntax.Go {
		closing += ";"
	}
	lines[len(lines)-1] += closing
	return lines
}
