package tools

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

const (
	defaultPageLines  = 120
	maxMatchCount     = 40
	maxMatchesPerFile = 8
	maxMatchLineBytes = 200
	maxEntryCount     = 150
	// maxSearchedBytes bounds what one search reads.
	maxSearchedBytes = 256 << 20

	searchTruncated = "… the search stopped early: give a narrower path\n"
)

func formatLine(number int, line string, maxBytes int) string {
	return fmt.Sprintf("%d  %s\n", number, text.Truncate(strings.TrimRight(line, "\r\n"), maxBytes))
}

func readPage(files change.Tree, call modelrecord.ToolCall) (string, error) {
	content, err := files.Read(call.Path)
	if err != nil {
		return "", err
	}
	firstLine := max(1, call.Line)
	lastLine := call.EndLine
	if lastLine < firstLine {
		lastLine = firstLine + defaultPageLines - 1
	}
	isNotebook := source.IsNotebook(call.Path)
	var page strings.Builder
	number := 0
	for line := range strings.Lines(string(content)) {
		number++
		switch {
		case number > lastLine, page.Len() > MaxResultBytes-2*source.MaxContextLineBytes:
			return page.String() + fmt.Sprintf("… the file continues at line %d\n", number), nil
		case number > firstLine && isNotebook && line == "\n":
			lastLine++ // a line that is not in a cell
		case number >= firstLine:
			page.WriteString(formatLine(number, line, source.MaxContextLineBytes))
		}
	}
	return page.String(), nil
}

func checkPage(_ change.Tree, call modelrecord.ToolCall, page string) error {
	if firstLine := max(1, call.Line); !strings.HasPrefix(page, fmt.Sprintf("%d  ", firstLine)) {
		return fmt.Errorf("%s has no line %d", call.Path, firstLine)
	}
	return nil
}

// listPaths returns the files at or below scope, or those that match it as a glob.
func listPaths(files change.Tree, scope string) ([]string, error) {
	paths, err := files.Paths()
	scope = strings.Trim(scope, "/")
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !isInScope(name, scope) }), err
}

func isInScope(name, scope string) bool {
	if scope == "" || scope == "." || name == scope || strings.HasPrefix(name, scope+"/") {
		return true
	}
	if !strings.Contains(scope, "/") {
		name = path.Base(name)
	}
	matches, _ := doublestar.Match(scope, name)
	return matches
}

func searchFiles(files change.Tree, call modelrecord.ToolCall) (string, error) {
	paths, err := listPaths(files, call.Path)
	if err != nil || len(paths) == 0 || strings.TrimSpace(call.Query) == "" {
		return "", errors.Join(err, errors.New("a search needs a query, and a path that exists"))
	}
	// Masking is slow, so only the files that contain the query are masked.
	readUnmasked := files.Read
	if masked, ok := files.(maskedTree); ok {
		readUnmasked = masked.readUnmasked
	}
	var matches []string
	searchedBytes := 0
	for name := range change.PrefetchPaths(files, paths) {
		content, _ := readUnmasked(name) // a file that is not text has no match
		searchedBytes += len(content)
		containsQuery := bytes.Contains(content, []byte(call.Query))
		if searchedBytes > maxSearchedBytes || (containsQuery && len(matches) >= maxMatchCount) {
			return strings.Join(matches, "") + searchTruncated, nil
		}
		if containsQuery {
			content, _ = files.Read(name)
			matches = append(matches, findMatches(name, string(content), call.Query, len(paths) == 1)...)
		}
	}
	if len(matches) == 0 {
		return "No line contains that text.", nil
	}
	return strings.Join(matches, ""), nil
}

func findMatches(name, content, query string, isOnlyFile bool) (matches []string) {
	maxCount := maxMatchesPerFile
	if isOnlyFile {
		maxCount = maxMatchCount
	}
	number := 0
	for line := range strings.Lines(content) {
		number++
		if !strings.Contains(line, query) {
			continue
		}
		if len(matches) == maxCount {
			return append(matches, fmt.Sprintf("… %s has more, from line %d\n", text.SanitizeLine(name), number))
		}
		matches = append(matches, text.SanitizeLine(name)+":"+formatLine(number, strings.TrimSpace(line), maxMatchLineBytes))
	}
	return matches
}

// checkMatches keeps a search that did not finish from counting as proof of absence.
func checkMatches(_ change.Tree, _ modelrecord.ToolCall, matches string) error {
	if matches == searchTruncated {
		return errors.New("the search stopped before it found anything: give a narrower path")
	}
	return nil
}

func listDirectory(files change.Tree, call modelrecord.ToolCall) (string, error) {
	paths, err := listPaths(files, call.Path)
	var entries []string
	for _, name := range paths {
		entry, _, isDirectory := strings.Cut(strings.TrimPrefix(name, strings.Trim(call.Path, "/")+"/"), "/")
		if isDirectory {
			entry += "/"
		}
		entries = append(entries, text.SanitizeLine(entry))
	}
	entries = slices.Compact(entries)
	if len(entries) > maxEntryCount {
		entries = append(entries[:maxEntryCount], fmt.Sprintf("… %d more", len(entries)-maxEntryCount))
	}
	return strings.Join(entries, "\n"), err
}

func checkEntries(_ change.Tree, call modelrecord.ToolCall, entries string) error {
	if entries == "" {
		return fmt.Errorf("there is no directory %s", call.Path)
	}
	return nil
}
