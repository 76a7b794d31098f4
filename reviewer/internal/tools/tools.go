// Package tools lets a model read, search and list the files of the reviewed
// commit. Every result is masked, bounded and checked.
package tools

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// MaxResultBytes bounds the result of one call.
const MaxResultBytes = 12_000

// Tool is an action that a model may request, and a check of its result.
type Tool struct {
	Name, Usage string
	// Parameters lists the arguments that the tool reads.
	Parameters []prompt.Property
	Run        func(files change.Tree, call modelrecord.ToolCall) (string, error)
	Check      func(files change.Tree, call modelrecord.ToolCall, result string) error
}

var (
	pathParameter    = prompt.String.Named("path")
	queryParameter   = prompt.String.Named("query")
	lineParameter    = prompt.Integer.Named("line")
	endLineParameter = prompt.Integer.Named("end_line")
	// AllParameters has every argument of a call.
	AllParameters = []prompt.Property{pathParameter, queryParameter, lineParameter, endLineParameter}
)

// Set is the tools of one review.
type Set struct {
	tools []Tool
	files maskedTree
}

// NewSet returns the built-in tools and the extra ones. If head is nil, as for a
// patch, the set is empty.
func NewSet(head change.Tree, mask func(string) string, extra []Tool) *Set {
	if head == nil {
		return &Set{}
	}
	builtIn := []Tool{
		{"read", "the lines of the file at path, from line to end_line (0 for a page)", []prompt.Property{pathParameter, lineParameter, endLineParameter}, readPage, checkPage},
		{"search", "the lines that contain the exact text of query, in the directory, file or glob at path (empty for all)", []prompt.Property{queryParameter, pathParameter}, searchFiles, checkMatches},
		{"list", "the entries of the directory at path (empty for the root)", []prompt.Property{pathParameter}, listDirectory, checkEntries},
	}
	return &Set{slices.Concat(builtIn, extra), maskedTree{head, mask}}
}

// IsEmpty reports whether there is no tool to offer.
func (s *Set) IsEmpty() bool { return len(s.tools) == 0 }

// ListDefinitions describes the tools to a provider that has tool calls.
func (s *Set) ListDefinitions() (definitions []provider.ToolDefinition) {
	for _, tool := range s.tools {
		definitions = append(definitions, provider.ToolDefinition{Name: tool.Name, Description: "Returns " + tool.Usage, Parameters: prompt.ObjectOf(tool.Parameters...).JSON()})
	}
	return definitions
}

// DescribeAsText describes the tools to a model that writes its calls in its
// reply. It returns the end of the system prompt, and the reply's property.
func (s *Set) DescribeAsText() (string, prompt.Property) {
	description := prompt.Load("text-tools")
	var names []string
	for _, tool := range s.tools {
		names = append(names, tool.Name)
		description += fmt.Sprintf("- %s: %s\n", tool.Name, tool.Usage)
	}
	call := prompt.ObjectOf(append([]prompt.Property{prompt.EnumOf(names...).Named("tool")}, AllParameters...)...)
	return description, prompt.ArrayOf(call).Named("calls")
}

// ErrUnknownTool is returned by Run for a name that no tool has.
var ErrUnknownTool = errors.New("there is no such tool")

// Run makes one call, and returns its masked result if that passes the tool's check.
func (s *Set) Run(call modelrecord.ToolCall) (string, error) {
	i := slices.IndexFunc(s.tools, func(tool Tool) bool { return strings.EqualFold(tool.Name, call.Tool) })
	if i < 0 {
		return "", ErrUnknownTool
	}
	result, err := s.tools[i].Run(s.files, call)
	if err == nil {
		err = s.tools[i].Check(s.files, call, result)
	}
	if err != nil {
		return "", err
	}
	return text.Truncate(s.files.mask(result), MaxResultBytes), nil
}

// maskedTree masks each file in full, so that no page or match shows part of a secret.
type maskedTree struct {
	change.Tree
	mask func(string) string
}

func (t maskedTree) Read(path string) ([]byte, error) {
	content, err := t.readUnmasked(path)
	if err != nil {
		return nil, err
	}
	return []byte(t.mask(string(content))), nil
}

func (t maskedTree) readUnmasked(path string) ([]byte, error) {
	content, err := source.ReadText(t.Tree, path)
	if len(content) > source.MaxFileBytes || bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is over %d MiB or is not text", path, source.MaxFileBytes>>20)
	}
	return content, err
}

// Prefetch implements change.Prefetcher.
func (t maskedTree) Prefetch(paths []string) { change.Prefetch(t.Tree, paths) }
