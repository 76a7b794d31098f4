package runner

import (
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

var (
	keyPattern  = source.NewPattern(`^\s*(?:(?:export |const |let |var |val |def )*)["'<]?([\w.-]+)["']?\s*(?:[=:>(]|\s["']|\s*\{)\s*(.*)`)
	itemPattern = source.NewPattern(`"([^"]+)"|'([^']+)'|^([^\s"'\[\]{}<,]+)`)
	inlineKey   = source.NewPattern(`[{,]\s*["']?(\w+)["']?\s*:\s*(\[[^\]]*\]|[^,{}]*)`)
)

// entry is one line of a settings file.
type entry struct {
	line int
	// context holds the section and the keys of the enclosing lines, in lower case.
	context    string
	key, value string
}

// listEntries reads a settings file by its keys and indentation alone, which is
// all that INI, TOML, JSON, YAML, XML, Groovy and JavaScript have in common.
func listEntries(file *source.File) []entry {
	var entries []entry
	keys := []string{""}
	indents := []int{-1}
	for i, line := range file.Lines {
		value := line.Code
		if !isCode(value) || len(value) > maxLineBytes {
			continue
		}
		if line.Text[0] == '[' && strings.HasSuffix(value, "]") {
			keys = []string{value}
			indents = indents[:1]
			continue
		}
		indent := len(line.Text) - len(strings.TrimLeft(line.Text, " \t"))
		for indents[len(indents)-1] >= indent {
			keys = keys[:len(keys)-1]
			indents = indents[:len(indents)-1]
		}
		if match := keyPattern().FindStringSubmatch(value); match != nil && !strings.HasPrefix(value, "-") {
			if match[1] == "artifactId" { // it names the plugin that its siblings configure
				keys[len(keys)-1] += " " + match[2]
			}
			keys = append(keys, match[1])
			indents = append(indents, indent)
			value = match[2]
		}
		outer := entry{line: i + 1, context: strings.ToLower(strings.Join(keys[:len(keys)-1], " ")), key: keys[len(keys)-1], value: value}
		entries = append(entries, outer)
		// An object on one line, as in test: { retry: 3 }.
		for _, bounds := range inlineKey().FindAllStringSubmatchIndex(value, -1) {
			entries = append(entries, entry{line: i + 1, context: outer.context + " " + strings.ToLower(outer.key+" "+value[:bounds[0]]), key: value[bounds[2]:bounds[3]], value: value[bounds[4]:bounds[5]]})
		}
	}
	return entries
}

// splitItems returns the strings or the bare words of a list.
func splitItems(value string) []string {
	if !strings.ContainsAny(value, `"'<`) {
		return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ,;()[]{}", r) })
	}
	var items []string
	for _, match := range itemPattern().FindAllStringSubmatch(value, -1) {
		items = append(items, match[1]+match[2]+match[3])
	}
	return items
}

// resolveVariables adds, for each entry that names a variable of the file, the variable's entries under the entry's own key.
func resolveVariables(entries []entry) []entry {
	variables := map[string][]entry{}
	for _, e := range entries {
		if strings.TrimSpace(e.context) == "" {
			variables[e.key] = append(variables[e.key], e)
		}
	}
	for _, e := range entries {
		for word := range source.Words(e.value) {
			for _, definition := range variables[word] {
				if word != e.key && strings.TrimSpace(e.context) != "" {
					entries = append(entries, entry{line: definition.line, context: e.context, key: e.key, value: definition.value})
				}
			}
		}
	}
	return entries
}
