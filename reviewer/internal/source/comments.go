package source

import (
	"path"
	"slices"
	"strings"
)

// IsCode reports whether a line is more than a comment or brackets.
func IsCode(line string) bool {
	code := strings.TrimSpace(line) + " "
	isComment := slices.ContainsFunc([]string{"//", "# ", "/*", "* ", "*/", "-- ", "<!--"}, func(marker string) bool { return strings.HasPrefix(code, marker) })
	return !isComment && strings.Trim(code, "{}()[];, ") != ""
}

func getCommentMarker(name string) string {
	switch path.Ext(name) {
	case "", ".py", ".pyi", ".rb", ".sh", ".bash", ".pl", ".r", ".ex", ".exs", ".yml", ".yaml", ".toml", ".tf":
		return "#"
	case ".sql", ".lua", ".hs":
		return "--"
	}
	return "//"
}

// StripComments removes the trailing comment from each line of a file's code.
// It keeps a comment marker that may be inside a string.
func StripComments(name, code string) string {
	marker := " " + getCommentMarker(name)
	lines := strings.Split(code, "\n")
	for i, line := range lines {
		before, _, _ := strings.Cut(" "+line, marker)
		if !slices.ContainsFunc([]string{`"`, "'", "`"}, func(quote string) bool { return strings.Count(before, quote)%2 == 1 }) {
			lines[i] = before
		}
	}
	return strings.Join(lines, "\n")
}

const (
	minLicenseRows = 3
	maxLicenseRows = 40
)

// CountLicenseRows returns the length of the licence header at the top of a
// file, or 0. Every line of it is certainly a comment.
func (f *File) CountLicenseRows() int {
	rows := f.View().Rows
	if len(rows) == 0 || rows[0].New != 1 || IsProse(f.Path) {
		return 0
	}
	marker := getCommentMarker(f.Path)
	inBlock := marker == "//" && strings.HasPrefix(rows[0].Text, "/*")
	var header []string
	for _, row := range rows[:min(len(rows), maxLicenseRows)] {
		line := strings.TrimSpace(row.Text)
		// Java reads \u escapes, and PHP reads ?>, inside comments.
		mayEndComment := strings.Contains(line, `\u`) || strings.Contains(line, "?>") || strings.Contains(strings.TrimSuffix(line, "*/"), "*/")
		if mayEndComment || (!inBlock && line != marker && !strings.HasPrefix(line, marker+" ")) {
			break
		}
		header = append(header, line)
		if inBlock && strings.HasSuffix(line, "*/") {
			break
		}
	}
	lowercase := strings.ToLower(strings.Join(header, "\n"))
	if len(header) < minLicenseRows || !strings.Contains(lowercase, "copyright") || !strings.Contains(lowercase, "licen") {
		return 0
	}
	return len(header)
}
