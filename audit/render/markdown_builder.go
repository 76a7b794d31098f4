package render

import (
	"fmt"
	"iter"
	"strings"
)

// markdownBuilder builds Markdown of at most maxBytes. It drops whole entries from
// the end of a section, so truncation never leaves a code fence or HTML element
// unclosed.
type markdownBuilder struct {
	strings.Builder
	maxBytes int
}

// reservedBytes is reserved for each section's closing lines and for the footer.
const reservedBytes = 900

// section is a heading with entries below it.
type section struct {
	// title is escaped Markdown. A collapsed section is a <details> element.
	title     string
	collapsed bool
	// preamble precedes the entries, such as a table header.
	preamble   string
	entryCount int
	entries    iter.Seq[string]
}

// newSection renders items lazily, so truncated items are never rendered.
func newSection[T any](title string, items []T, render func(T) string) section {
	return section{title: title, entryCount: len(items), entries: func(yield func(string) bool) {
		for _, item := range items {
			if !yield(render(item)) {
				return
			}
		}
	}}
}

func (l section) withCollapse() section {
	l.collapsed = true
	return l
}

func (l section) withPreamble(preamble string) section {
	l.preamble = preamble
	return l
}

func (p *markdownBuilder) getRemainingBytes() int { return p.maxBytes - reservedBytes - p.Len() }

func (p *markdownBuilder) addParagraph(s string) {
	if len(s) < p.getRemainingBytes() {
		p.WriteString(s + "\n\n")
	}
}

// addSection writes l using at most two thirds of the remaining bytes, so that
// later sections still fit.
func (p *markdownBuilder) addSection(l section) {
	head := ""
	tail := "\n"
	if l.collapsed {
		head = "<details><summary>" + l.title + "</summary>\n\n"
		tail = "\n</details>\n\n"
	} else if l.title != "" {
		head = "#### " + l.title + "\n\n"
	}
	end := p.Len() + p.getRemainingBytes()/3*2
	if l.entryCount == 0 || p.Len()+len(head)+len(l.preamble) > end {
		return
	}
	p.WriteString(head + l.preamble)
	remainingCount := l.entryCount
	for entry := range l.entries {
		if p.Len()+len(entry) > end {
			fmt.Fprintf(p, "\n%d more in the full record.\n", remainingCount)
			break
		}
		p.WriteString(entry)
		remainingCount--
	}
	p.WriteString(tail)
}
