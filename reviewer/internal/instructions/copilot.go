package instructions

import (
	"path"
	"strings"
)

// parseCopilotFile reads a file of .github/instructions. Its front matter gives
// globs under applyTo, and may exclude code review. Without globs it applies to no file.
func parseCopilotFile(name, content string) Scoped {
	rest, hasFrontMatter := strings.CutPrefix(content, "---\n")
	frontMatter, body, isClosed := strings.Cut(rest, "\n---")
	if !hasFrontMatter || !isClosed {
		return Scoped{}
	}
	scoped := Scoped{Name: path.Base(name), Text: body}
	// The keys are not read as YAML, because an unquoted glob such as **/*.go is invalid there.
	key := ""
	for line := range strings.Lines(frontMatter) {
		value, isListItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if !isListItem {
			key, value, _ = strings.Cut(line, ":")
		}
		switch {
		case key == "applyTo":
			scoped.Globs = append(scoped.Globs, splitGlobs(value)...)
		case key == "excludeAgent" && strings.Contains(value, "code-review"):
			return Scoped{}
		}
	}
	return scoped
}

// splitGlobs splits a list at the commas that are outside braces.
func splitGlobs(list string) (globs []string) {
	pending := ""
	for part := range strings.SplitSeq(list, ",") {
		pending += part
		if strings.Count(pending, "{") > strings.Count(pending, "}") {
			pending += ","
			continue
		}
		if glob := strings.Trim(pending, "[]\"' \n"); glob != "" {
			globs = append(globs, glob)
		}
		pending = ""
	}
	return globs
}
