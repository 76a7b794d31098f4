package render

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// maxTextBytes limits each message, so that one message cannot consume the size
// limit.
const maxTextBytes = 1500

func escapeText(s string) string { return text.EscapeMarkdown(text.Truncate(s, maxTextBytes)) }

func escapeSentence(s string) string { return text.EscapeSentence(text.Truncate(s, maxTextBytes)) }

func formatCode(s string) string { return text.FormatCodeSpan(text.Truncate(s, maxTextBytes)) }

func formatBullet(s string) string { return "- " + escapeSentence(s) + "\n" }

// splitLead splits message after its first sentence or clause, outside any code span.
func splitLead(message string) (lead, rest string) {
	message = strings.Join(strings.Fields(message), " ")
	isInCode := false
	for i := range len(message) - 2 {
		isInCode = isInCode != (message[i] == '`')
		endsSentence := message[i:i+2] == ". " && (message[i+2] < 'a' || message[i+2] > 'z')
		endsClause := message[i:i+2] == ": " && i >= minLeadBytes
		if !isInCode && (endsSentence || endsClause) {
			return message[:i+1], message[i+2:]
		}
	}
	return message, ""
}

// minLeadBytes prevents a prefix such as a linter's name from being the whole lead.
const minLeadBytes = 24

// pathLinker links the paths of changed files to the pull request's diff.
type pathLinker struct {
	// pullURL is empty if there is no pull request.
	pullURL   string
	isChanged map[string]bool
}

func newPathLinker(r *audit.Record) pathLinker {
	linker := pathLinker{isChanged: map[string]bool{}}
	if !strings.ContainsAny(r.Subject.URL, "()<> \n") {
		linker.pullURL = r.Subject.URL
	}
	for _, file := range r.Files {
		linker.isChanged[file.Path] = true
	}
	return linker
}

// formatLocation returns "path:line" as a code span, with a link if the file is in the diff.
func (l pathLinker) formatLocation(path string, line int) string {
	return l.addLink(formatCode(judge.Finding{Path: path, Line: line}.Place()), path, line)
}

func (l pathLinker) addLink(label, path string, line int) string {
	if l.pullURL == "" || !l.isChanged[path] {
		return label
	}
	anchor := fmt.Sprintf("diff-%x", sha256.Sum256([]byte(path)))
	if line > 0 {
		anchor += "R" + strconv.Itoa(line)
	}
	return "[" + label + "](" + l.pullURL + "/files#" + anchor + ")"
}

// locationPattern matches each code span in the output of escapeSentence, in
// which every other backtick is an entity.
var locationPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(!?)`([^`]+?)(?::([0-9]+)(?:-[0-9]+)?)?`") })

// formatText escapes s, and links each code span that names a changed file.
func (l pathLinker) formatText(s string) string {
	escaped := escapeSentence(s)
	if l.pullURL == "" {
		return escaped
	}
	return locationPattern().ReplaceAllStringFunc(escaped, func(span string) string {
		match := locationPattern().FindStringSubmatch(span)
		if match[1] != "" {
			return span // a link after "!" would be an image
		}
		line, _ := strconv.Atoi(match[3]) // 0 without a line number
		return l.addLink(span, match[2], line)
	})
}
