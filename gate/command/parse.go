package command

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/org/loopward/internal/text"
)

const (
	// maxCommands bounds what one comment adds to a snapshot.
	maxCommands = 50
	// maxBodyBytes bounds parse time, which is quadratic for some Markdown; any
	// account can post a comment.
	maxBodyBytes = 16 << 10
)

// Parse returns the commands in a comment's Markdown. A command is a line of a
// top-level paragraph that starts with Prefix. Code, block quotes, lists, HTML and
// the quoted part of an email reply are ignored.
func Parse(body string) []Command { return ParseReply(body, "") }

// ParseReply is Parse for a reply in the thread of findingID, which is the default
// finding of a dismiss command. findingID may be empty.
func ParseReply(body, findingID string) []Command {
	body = text.StripANSI(string(text.Decode([]byte(body))))
	if !strings.Contains(strings.ToLower(body), Prefix) {
		return nil
	}
	authored, overflow := stripQuotedMail(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(body))
	r := commandScanner{src: []byte(authored), findingID: findingID}
	document := parser.New().Parse(r.src)
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		r.scanBlock(block)
	}
	if len(r.commands) > maxCommands || strings.Contains(strings.ToLower("\n"+overflow), "\n"+Prefix) {
		return []Command{{SyntaxError: "A comment can hold 50 commands, in its first 16 KB. Post a shorter one."}}
	}
	return r.commands
}

// stripQuotedMail removes the original message that an email client appends
// without quote markers. overflow is the text beyond maxBodyBytes.
func stripQuotedMail(body string) (authored, overflow string) {
	end := 0
	for line := range strings.Lines(body) {
		tooLong := end+len(line) > maxBodyBytes
		if !tooLong && !startsQuotedMail(strings.TrimSpace(line), body[end+len(line):]) {
			end += len(line)
			continue
		}
		// Truncation could remove the closing delimiter of a code span, link or HTML
		// comment, so a paragraph that may contain one is dropped.
		if start := max(0, strings.LastIndex(body[:end], "\n\n")); strings.ContainsAny(body[start:end], "`<[") {
			end = start
		}
		if tooLong {
			overflow = body[end:]
		}
		break
	}
	return body[:end], overflow
}

func startsQuotedMail(line, rest string) bool {
	return strings.HasPrefix(line, "From: ") || strings.HasPrefix(line, "________") ||
		(strings.HasPrefix(line, "--") && strings.Contains(strings.ToLower(line), " message")) ||
		(strings.HasPrefix(line, "On ") && strings.HasSuffix(line, "wrote:") && !strings.HasPrefix(strings.TrimSpace(rest), ">"))
}

// commandScanner walks the top-level blocks of one comment.
type commandScanner struct {
	src       []byte
	findingID string
	commands  []Command
	// openElementCount is the number of unclosed quotingElements, which the Markdown
	// parser does not track.
	openElementCount int
}

func (r *commandScanner) scanBlock(block ast.Node) {
	switch block := block.(type) {
	case *ast.HTMLBlock:
		r.scanHTML(block.Value.Bytes(r.src))
	// The "--" of an email signature turns the preceding line into a setext heading.
	// scanText skips ATX headings, whose text does not start a line.
	case *ast.Paragraph, *ast.Heading:
		for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
			switch node := inline.(type) {
			case *ast.RawHTML:
				r.scanHTML(node.Value.Bytes(r.src))
			case *ast.Text:
				r.scanText(node.Value.Index().Start)
			}
		}
	}
}

// scanText parses a command from the text node at offset start, if that node
// starts its line. It reads the source line, so markup in a reason is preserved.
func (r *commandScanner) scanText(start int) {
	before := bytes.TrimRight(r.src[:start], " \t")
	if r.openElementCount > 0 || (len(before) > 0 && before[len(before)-1] != '\n') {
		return
	}
	line, _, _ := bytes.Cut(r.src[start:], []byte("\n"))
	if words := strings.Fields(string(line)); len(words) > 0 && strings.EqualFold(words[0], Prefix) {
		r.commands = append(r.commands, parseWords(words[1:], r.findingID))
	}
}

var quotingElements = []string{"blockquote", "code", "del", "details", "kbd", "pre", "q", "s", "samp", "strike", "tt"}

func (r *commandScanner) scanHTML(markup []byte) {
	for _, tag := range strings.Split(strings.ToLower(string(markup)), "<")[1:] {
		name, closing := strings.CutPrefix(tag, "/")
		if end := strings.IndexAny(name, " \t\n/>"); end >= 0 {
			name = name[:end]
		}
		switch {
		case !slices.Contains(quotingElements, name):
		case closing:
			r.openElementCount = max(0, r.openElementCount-1)
		default:
			r.openElementCount++
		}
	}
}
