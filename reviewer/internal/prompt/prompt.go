// Package prompt holds the texts of the prompts, the schemas of the replies, and
// the quoting that keeps untrusted text apart from both.
package prompt

import (
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"

	"github.com/org/loopward/reviewer/internal/contenthash"
)

//go:embed text/*.md
var files embed.FS

// Redacted is what the prompts say a masked secret looks like.
const Redacted = "[REDACTED]"

// Load joins the prompt files with these names.
func Load(names ...string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		content, err := files.ReadFile("text/" + name + ".md")
		if err != nil {
			panic(err)
		}
		parts[i] = string(content)
	}
	return strings.Join(parts, "\n")
}

// Hash identifies all the prompt files together with a repository's instructions.
func Hash(instructions string) string {
	parts := []string{instructions}
	names, _ := fs.Glob(files, "text/*.md")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		parts = append(parts, string(content))
	}
	key := contenthash.Sum(parts...)
	return hex.EncodeToString(key[:8])
}

// WrapData wraps untrusted text in tags that it cannot close, because their
// name comes from a hash of that text.
func WrapData(body string) string {
	key := contenthash.Sum(body)
	return fmt.Sprintf("<data-%x>\n%s\n</data-%[1]x>\n", key[:6], strings.TrimRight(body, "\n"))
}

// Quote prefixes each line, so that the text cannot imitate a line of the prompt.
func Quote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n> ")
}
