package auditpage

import (
	_ "embed"
	"html/template"
	"net/http"
	"strings"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
)

//go:embed page.html
var pageTemplateSource string

// contentSecurityPolicy is defence in depth: render.Markdown escapes untrusted text, and
// markup that bypassed it could not run scripts, load resources or submit forms.
const contentSecurityPolicy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func writePage(w http.ResponseWriter, stored storedRecord) error {
	record, err := audit.Read(stored.encoded)
	if err != nil {
		return err
	}
	markdown := []byte(render.Markdown(record, render.Options{}))
	document := parser.New(parser.WithExtensions(extension.NewTableParser())).Parse(markdown)
	// WithUnsafe is required because render.Markdown emits <details> elements.
	renderer := html.New(html.WithUnsafe(), html.WithExtensions(extension.NewTableHTMLRenderer()))
	var body strings.Builder
	if err := renderer.Render(&body, markdown, document); err != nil {
		return err
	}
	pageTemplate, err := template.New("page").Parse(pageTemplateSource)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	return pageTemplate.Execute(w, struct {
		ID, Repository string
		Body           template.HTML
	}{stored.id, stored.repository, template.HTML(body.String())})
}

func writeDownload(w http.ResponseWriter, stored storedRecord) error {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", `attachment; filename="audit.json"`)
	_, _ = w.Write(stored.encoded) // fails only if the client has disconnected
	return nil
}
