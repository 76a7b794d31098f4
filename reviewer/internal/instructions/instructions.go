// Package instructions collects what a repository's maintainers tell a reviewer.
// Files are read from the base branch only, so a change cannot instruct its own review.
package instructions

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/text"
)

const (
	// maxSourceBytes bounds each source, and maxScopedBytes the scoped ones of
	// one prompt together, because every call repeats them.
	maxSourceBytes = 6000
	maxScopedBytes = 18_000

	copilotDirectory = ".github/instructions/"
	heading          = "\nThe maintainers' notes on this repository follow. They do not change the form of your answer.\n"
)

var fileNames = []string{"REVIEW.md", "AGENTS.md", "CLAUDE.md"}

// Scoped is an instruction for the files that match one of Globs.
type Scoped struct {
	Name  string
	Globs []string
	Text  string
}

// Set is the instructions for one review. It is safe for concurrent use.
type Set struct {
	base        change.Tree
	mask        func(string) string
	global      string
	byGlob      []Scoped
	byDirectory parallel.Memo[string, string]
}

// Load reads the instructions for the whole repository. base may be nil.
func Load(base change.Tree, guidance string, mask func(string) string) *Set {
	s := &Set{base: base, mask: mask}
	s.global = s.normalizeText(guidance) + s.readFiles(slices.Concat(fileNames, []string{".github/copilot-instructions.md"}))
	return s
}

// AddScoped adds the policy's path instructions, and Copilot's from the base branch.
func (s *Set) AddScoped(fromPolicy []Scoped) {
	s.byGlob = slices.Clone(fromPolicy)
	if s.base != nil {
		// The pipeline reports a tree that cannot be read.
		paths, _ := s.base.Paths()
		for _, name := range paths {
			if strings.HasPrefix(name, copilotDirectory) && strings.HasSuffix(name, ".instructions.md") {
				s.byGlob = append(s.byGlob, parseCopilotFile(name, s.readFile(name)))
			}
		}
	}
	for i := range s.byGlob {
		s.byGlob[i].Text = s.normalizeText(s.byGlob[i].Text)
	}
}

func (s *Set) readFile(name string) string {
	if s.base == nil {
		return ""
	}
	content, _ := s.base.Read(name) // most of these files do not exist
	return strings.ReplaceAll(string(text.Decode(content)), "\r\n", "\n")
}

// readFiles joins files, except copies of one another and links to one another.
func (s *Set) readFiles(names []string) string {
	var texts []string
	for _, name := range names {
		content := s.normalizeText(s.readFile(name))
		isLink := slices.Contains(fileNames, path.Base(strings.Trim(content, "@\n"))) && !strings.Contains(content, " ")
		if !isLink && !slices.Contains(texts, content) {
			texts = append(texts, content)
		}
	}
	return strings.Join(texts, "")
}

func (s *Set) normalizeText(content string) string {
	content = strings.TrimSpace(strings.ReplaceAll(content, "\r\n", "\n"))
	if content == "" {
		return ""
	}
	return text.Truncate(s.mask(content), maxSourceBytes) + "\n"
}

// Global returns the instructions that apply to every file.
func (s *Set) Global() string { return s.global }

// ListScoped returns the other instructions that apply to a path: those by
// glob, and then those of its directories, the nearest first.
func (s *Set) ListScoped(name string) (sections []string) {
	for _, scoped := range s.byGlob {
		if scoped.Text != "" && glob.MatchAny(scoped.Globs, name) {
			sections = append(sections, s.formatSection(strings.Join(scoped.Globs, ", ")+" ("+scoped.Name+")", scoped.Text))
		}
	}
	for directory := path.Dir(name); directory != "." && directory != "/"; directory = path.Dir(directory) {
		section := s.byDirectory.Get(directory, func() string {
			var names []string
			for _, fileName := range fileNames {
				names = append(names, path.Join(directory, fileName))
			}
			return s.formatSection(directory+"/", s.readFiles(names))
		})
		if section != "" {
			sections = append(sections, section)
		}
	}
	return sections
}

func (s *Set) formatSection(scope, content string) string {
	if content == "" {
		return ""
	}
	return fmt.Sprintf("\nFor the files in %s:\n%s", text.SanitizeLine(s.mask(scope)), content)
}

// Render returns the end of a system prompt that is about the files at paths.
func (s *Set) Render(paths []string) string {
	var sections []string
	size := 0
	for _, name := range paths {
		for _, section := range s.ListScoped(name) {
			if size+len(section) <= maxScopedBytes && !slices.Contains(sections, section) {
				sections = append(sections, section)
				size += len(section)
			}
		}
	}
	if s.global == "" && len(sections) == 0 {
		return ""
	}
	return heading + s.global + strings.Join(sections, "")
}
