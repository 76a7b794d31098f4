// Package gfm renders GitHub Flavored Markdown for tests.
package gfm

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
)

// Render converts markdown to HTML. Raw HTML in it is passed through unescaped.
func Render(t testing.TB, markdown string) string {
	t.Helper()
	document := parser.New(parser.WithExtensions(extension.NewGFMParser())).ParseStringSource(markdown)
	renderer := html.New(html.WithUnsafe(), html.WithExtensions(extension.NewGFMHTMLRenderer()))
	var page strings.Builder
	if err := renderer.RenderStringSource(&page, markdown, document); err != nil {
		t.Fatal(err)
	}
	return page.String()
}
