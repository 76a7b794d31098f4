package intent

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	source "github.com/yuin/goldmark/v2/text"

	"github.com/org/loopward/internal/text"
)

const (
	// maxDescriptionBytes bounds the work, since some Markdown takes quadratic time.
	maxDescriptionBytes = 16 << 10
	maxIssues           = 5
)

// description is the parsed text, excluding headings, HTML comments and
// checkboxes, which usually come from a template.
type description struct {
	source string
	// paragraphs contains the source text of paragraphs and list items.
	paragraphs     []string
	codeBlockCount int
}

var (
	htmlCommentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
	checkboxPattern    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[[ xX]\]`) })
	codeSpanPattern    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`[^`]*`") })
	// The groups are a closing keyword, a repository in either form, and the number.
	issueLinkPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?)?(?:^|[\s(\[<,*])` +
			`(?:https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/|([\w.-]+/[\w.-]+)?#|gh-)([1-9]\d{0,8})\b`)
	})
)

func parseDescription(raw string) description {
	raw = strings.ReplaceAll(text.StripANSI(string(text.Decode([]byte(raw)))), "\r\n", "\n")
	d := description{source: text.Truncate(strings.TrimSpace(raw), maxDescriptionBytes)}
	src := []byte(d.source)
	// The walk has no error to return.
	_ = ast.Walk(parser.New().Parse(src), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.CodeBlock:
			d.codeBlockCount++
		case *ast.Paragraph:
			rawText := source.NewLinesFromSegments(n.Source()).Str(src)
			if paragraph := htmlCommentPattern().ReplaceAllString(rawText, ""); !checkboxPattern().MatchString(paragraph) {
				d.paragraphs = append(d.paragraphs, paragraph)
			}
		}
		return ast.WalkContinue, nil
	})
	return d
}

// isNonLatin reports whether over a fifth of the letters are non-Latin, in which
// case the English word lists do not apply.
func (d description) isNonLatin() bool {
	latinCount := 0
	other := 0
	for _, r := range strings.Join(d.paragraphs, "") {
		if unicode.Is(unicode.Latin, r) {
			latinCount++
		} else if unicode.IsLetter(r) {
			other++
		}
	}
	return 4*other > latinCount
}

// FindLinkedIssues returns up to five issues of repository ("owner/name") that
// description references, closing references first. Code and HTML comments are
// ignored.
func FindLinkedIssues(description, repository string) []int {
	var closed, mentioned []int
	for _, paragraph := range parseDescription(description).paragraphs {
		for _, m := range issueLinkPattern().FindAllStringSubmatch(codeSpanPattern().ReplaceAllString(paragraph, ""), -1) {
			number, _ := strconv.Atoi(m[4]) // nine digits at most
			switch other := m[2] + m[3]; {
			case other != "" && !strings.EqualFold(other, repository):
			case m[1] != "":
				closed = append(closed, number)
			default:
				mentioned = append(mentioned, number)
			}
		}
	}
	var issues []int
	for _, number := range append(closed, mentioned...) {
		if len(issues) < maxIssues && !slices.Contains(issues, number) {
			issues = append(issues, number)
		}
	}
	return issues
}
