package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/org/loopward/change"
)

type namePatterns struct{ declaration, member, exportList, quoted *regexp.Regexp }

var getNamePatterns = sync.OnceValue(func() namePatterns {
	const name = `([\pL_$][\pL\d_$]*)`
	return namePatterns{
		declaration: regexp.MustCompile(strings.Join([]string{
			`^\s*(?:[\w()]+ )*?(?:func(?: \([^)]*\))?|def|fn|fun|function\*?|class|struct|interface|trait|enum|type|record|module|mod|package|namespace|#define) +` + name,
			`^(?:[\w()]+ )*?(?:const|let|var|val|static) +` + name + `\s*[:=\w]`,
			`^` + name + `\s*(?::[^=]+)?=`,
			// A function or method without a keyword, as in C, Java and TypeScript classes.
			`^\s*(?:[\w<>\[\],*&:?]+ +)*[*&]*` + name + `(?:<[^()]*>)?\(.*(?:\{\s*\}?|\{.*\})$`,
			`^\s*(?:[\w<>\[\],*&:?]+ +)+[*&]*` + name + `\((?:[^=]*[,)];?)?$`,
		}, "|")),
		// A field, a constant in a block, an enum variant or a method of an interface.
		member:     regexp.MustCompile(`^\s+(?:(?:pub|public|private|protected|readonly|static|final|self\.) ?)*` + name + `(?:\??:[^=]|,?$|\(| += | +[\w*\[\].]+$)`),
		exportList: regexp.MustCompile(`^\s*(?:export \{|pub use |module\.exports|__all__)`),
		quoted:     regexp.MustCompile("'[^']+'|\"[^\"]+\"|`[^`']+[`']|‘[^’]+’"),
	}
})

// commonNames are keywords and built-in types, which identify no declaration.
var commonNames = strings.Fields(`if else for while switch case catch return new await throw func function def import from export const let var type self this
	int long float double bool boolean str string String number void error err any nil null None undefined true false True False`)

// changedNames is the set of names that a change removes or alters.
type changedNames struct {
	// declarations contains the functions, types, top-level variables and modules, whose use
	// on a line is enough to attribute a build error on it.
	declarations map[string]bool
	// others contains members, and names that no longer occur in their file. They can be
	// local, so only an error message that names one is attributed.
	others map[string]bool
}

func findChangedNames(c *change.Change, readLines func(file string) []string) changedNames {
	names := changedNames{map[string]bool{}, map[string]bool{}}
	for _, f := range c.Files {
		if f.Status == change.Deleted || f.Status == change.Renamed {
			names.addModule(f.OldPath)
		}
		if !f.IsText() || slices.Contains([]string{".md", ".rst", ".txt", ".lock", ".sum"}, path.Ext(f.Path)) {
			continue
		}
		for _, hunk := range f.Hunks {
			names.addDeclarations(hunk)
		}
		names.addRemovedNames(f, readLines(f.Path))
	}
	for _, name := range commonNames {
		delete(names.declarations, name)
		delete(names.others, name)
	}
	return names
}

// addModule adds the names under which other files import the file at oldPath.
func (n changedNames) addModule(oldPath string) {
	stem, _, _ := strings.Cut(path.Base(oldPath), ".")
	n.others[stem] = true
	if path.Ext(oldPath) == ".go" || slices.Contains([]string{"index", "__init__", "mod"}, stem) {
		n.others[path.Base(path.Dir(oldPath))] = true
	}
}

func (n changedNames) addDeclarations(hunk change.Hunk) {
	patterns := getNamePatterns()
	// openSignature is the function whose parameter list continues on the current line.
	openSignature := findOpenSignature(hunk.Section)
	for _, line := range hunk.Lines {
		if line.Op != change.Context {
			n.declarations[openSignature] = true
			n.declarations[findName(patterns.declaration, line.Text)] = true
			n.others[findName(patterns.member, line.Text)] = true
			if line.Op == change.Remove && patterns.exportList.MatchString(line.Text) {
				for _, name := range splitIdentifiers(line.Text) {
					n.others[name] = true
				}
			}
		}
		if name := findOpenSignature(line.Text); name != "" || strings.Count(line.Text, ")") > strings.Count(line.Text, "(") {
			openSignature = name
		}
	}
}

func findOpenSignature(line string) string {
	if strings.Count(line, "(") <= strings.Count(line, ")") {
		return ""
	}
	return findName(getNamePatterns().declaration, line)
}

// findName returns the group of pattern that matches line, or "".
func findName(pattern *regexp.Regexp, line string) string {
	const maxLineLength = 500
	if len(line) > maxLineLength {
		return ""
	}
	if m := pattern.FindStringSubmatch(line); m != nil {
		return strings.Join(m[1:], "")
	}
	return ""
}

// addRemovedNames adds the identifiers that f's diff removes and newLines lacks.
func (n changedNames) addRemovedNames(f *change.File, newLines []string) {
	removed := map[string]bool{}
	for line := range f.Lines(change.Remove) {
		for _, name := range splitIdentifiers(line.Text) {
			removed[name] = true
		}
	}
	if newLines == nil { // a patch has only the lines of its hunks
		for line := range f.Lines(change.Add) {
			newLines = append(newLines, line.Text)
		}
	}
	for _, line := range newLines {
		for _, name := range splitIdentifiers(line) {
			delete(removed, name)
		}
	}
	for name := range removed {
		n.others[name] = true
	}
}

// findReference returns a changed name that message names or sourceLine uses, or "".
func (n changedNames) findReference(message, sourceLine string) string {
	for _, name := range listNamesInMessage(message) {
		if n.declarations[name] || n.others[name] {
			return name
		}
	}
	for _, name := range splitIdentifiers(sourceLine) {
		if n.declarations[name] {
			return name
		}
	}
	return ""
}

// listNamesInMessage returns the words of message that are code and not English.
func listNamesInMessage(message string) []string {
	var names []string
	for _, quoted := range getNamePatterns().quoted.FindAllString(message, -1) {
		names = append(names, splitIdentifiers(quoted)...)
		names = append(names, strings.TrimSuffix(path.Base(strings.Trim(quoted, "'\"`‘’")), path.Ext(quoted[:len(quoted)-1])))
	}
	words := strings.Fields(message)
	for i, word := range words {
		followsLabel := i > 0 && slices.Contains([]string{"undefined:", "method", "field", "variable", "package"}, words[i-1])
		isCode := strings.ContainsAny(strings.TrimRight(word, "."), "_./(") || (i > 0 && word != strings.ToLower(word))
		if followsLabel || isCode {
			names = append(names, splitIdentifiers(word)...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func splitIdentifiers(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
