package claims

import (
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/org/loopward/internal/text"
)

// proseBlock is a paragraph or HTML block of the author's own text.
type proseBlock struct {
	text string
	// checked is true for a checked task list item, which counts as a claim even if its
	// text comes from a template.
	checked bool
	// heading is the preceding heading, followed by the text that introduces the enclosing
	// list.
	heading string
}

type prosePatterns struct{ nesting, tableHeader, botDetails, quoted, uncheckedBox, checkedBox, codeTag, tag *regexp.Regexp }

var getProsePatterns = sync.OnceValue(func() prosePatterns {
	return prosePatterns{
		// Parsing takes quadratic time in the nesting depth of block quotes and lists.
		nesting: regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){20}.*$`),
		// Tables are parsed as text: goldmark's table extension pads each row to the widest,
		// so a small table can allocate gigabytes.
		tableHeader: regexp.MustCompile(`(?m)^.*\|.*\n[ :-]*\|[ :|-]*-[ :|-]*$`),
		// Bots put upstream release notes, or their original prompt, in <details> elements.
		botDetails: regexp.MustCompile(`(?is)(?:<details>\s*<summary>\s*(?:release notes|changelog|commits|original prompt)\b.*?</details>|\n#+ release notes\s+<details>.*</details>)`),
		// The Markdown parser returns inline HTML tags individually, without their content.
		quoted:  regexp.MustCompile(`(?is)<blockquote>.*?</blockquote>|<pre>.*?</pre>|<del>.*?</del>|<s>.*?</s>|<issue_description>.*?</issue_description>`),
		codeTag: regexp.MustCompile(`(?i)</?code>`),
		// Checkbox notations that are not valid Markdown task list items.
		uncheckedBox: regexp.MustCompile(`(?im)^[ \t]*(?:(?:[-+*][ \t]*)?(?:\[(?:| {2,}| ?(?:[-~_/]|n/?a) ?)\]|[☐⬜🔲◻□❌✗✘⏳🚧]|:x:)|[-+*]?\[ \]).*$`),
		checkedBox:   regexp.MustCompile(`(?im)^([ \t]*)(?:[-+*][ \t]*)?(?:\[ *[x✓✔] *\]|[✅☑✔✓]\x{FE0F}?|:white_check_mark:|:heavy_check_mark:)[ \t]+`),
		tag:          regexp.MustCompile(`(?is)<!--.*?(?:-->|$)|<(?:pre|code|blockquote|del|s|script|style)\b[^>]*>.*?(?:</(?:pre|code|blockquote|del|s|script|style)>|$)|<[^>]*>`),
	}
})

// extractProse returns the text blocks of description, excluding code blocks, block
// quotes, comments, strikethrough text, headings and unchecked boxes.
func extractProse(description string) []proseBlock {
	patterns := getProsePatterns()
	description = text.NormalizeOutput(description)
	for _, excludedPattern := range []*regexp.Regexp{patterns.nesting, patterns.tableHeader, patterns.botDetails, patterns.quoted, patterns.uncheckedBox} {
		description = excludedPattern.ReplaceAllString(description, "")
	}
	source := []byte(patterns.checkedBox.ReplaceAllString(patterns.codeTag.ReplaceAllString(description, "`"), "$1- [x] "))
	markdown := parser.New(parser.WithExtensions(extension.NewTaskListItemParser(), extension.NewStrikethroughParser()))

	var blocks []proseBlock
	var heading string
	_ = ast.Walk(markdown.Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		var content string
		switch n := n.(type) {
		case *ast.Heading:
			heading = extractInlineText(n, source)
		case *ast.Blockquote:
			if first := n.FirstChild(); first != nil && first.Kind() == ast.KindParagraph && strings.HasPrefix(extractInlineText(first, source), "[!") {
				return ast.WalkContinue, nil // an alert such as "> [!NOTE]" is not a quotation
			}
		case *ast.ListItem:
			if status, _ := extension.TaskStatusOf(n); status != extension.TaskStatusActive {
				return ast.WalkContinue, nil
			}
		case *ast.HTMLBlock:
			content = patterns.tag.ReplaceAllString(n.Value.Str(source), "")
		case *ast.Paragraph:
			content = extractInlineText(n, source)
			if bold, ok := n.FirstChild().(*ast.Strong); ok && n.Parent().Kind() == ast.KindDocument && isLineEnd(bold.NextSibling()) {
				heading = extractInlineText(bold, source)
			}
		default:
			return ast.WalkContinue, nil
		}
		content = strings.TrimSpace(html.UnescapeString(content))
		if content != "" {
			checked := n.PreviousSibling() == nil && extension.IsTask(n.Parent())
			blocks = append(blocks, proseBlock{text: content, checked: checked, heading: heading + "\n" + getListIntroduction(n, source)})
		}
		return ast.WalkSkipChildren, nil
	})
	return blocks
}

// isLineEnd reports whether n is nil or an empty text node for a line break.
func isLineEnd(n ast.Node) bool {
	t, ok := n.(*ast.Text)
	return n == nil || (ok && t.Value.IsEmpty())
}

// getListIntroduction returns the end of the paragraph that introduces n's list, as in "Still to do:".
func getListIntroduction(n ast.Node, source []byte) string {
	if _, ok := n.Parent().(*ast.ListItem); !ok {
		return ""
	}
	paragraph, ok := n.Parent().Parent().PreviousSibling().(*ast.Paragraph)
	if !ok || len(paragraph.Source()) == 0 {
		return ""
	}
	last := paragraph.Source()[len(paragraph.Source())-1]
	return string(source[max(last.Start, last.Stop-200):last.Stop])
}

// extractInlineText returns the text of block. Code spans keep their backticks, and a
// table row becomes one clause.
func extractInlineText(block ast.Node, source []byte) string {
	var b strings.Builder
	_ = ast.Walk(block, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *east.Strikethrough, *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.CodeSpan:
			if entering {
				b.WriteString("`" + n.Value.Str(source) + "`")
			}
		case *ast.Text:
			if entering {
				b.Write(n.Value.Bytes(source))
			} else if n.SoftLineBreak() || n.HardLineBreak() {
				b.WriteByte('\n')
			}
		}
		return ast.WalkContinue, nil
	})
	return strings.ReplaceAll(b.String(), "|", " ")
}
