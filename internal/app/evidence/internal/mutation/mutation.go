// Package mutation derives one-line faults from the syntax tree of a source file.
package mutation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/internal/syntax"
)

// Mutation replaces the line Original, whose number is Line, with Mutated.
type Mutation struct {
	Line                        int
	Operator, Original, Mutated string
}

// Apply returns content with the mutation applied.
func (m Mutation) Apply(content []byte) []byte {
	lines := strings.Split(string(content), "\n")
	lines[m.Line-1] = strings.Replace(lines[m.Line-1], m.Original, m.Mutated, 1)
	return []byte(strings.Join(lines, "\n"))
}

// List returns the mutations of the lines of content that isSelected accepts, by line. name
// selects the language.
func List(name string, content []byte, isSelected func(line int) bool) ([]Mutation, error) {
	root, err := syntax.Parse(name, content)
	if err != nil {
		return nil, err
	}
	m := mutator{language: syntax.DetectLanguage(name), lines: strings.Split(string(content), "\n"), isSelected: isSelected}
	for node := range root.All() {
		switch node.Kind {
		case syntax.If, syntax.While:
			m.negateCondition(node.Child(0))
		case syntax.Binary:
			m.moveBoundary(node)
		case syntax.ExpressionStatement:
			m.dropCall(node.Child(0))
		case syntax.Return:
			m.changeReturn(node.Child(0))
		}
	}
	slices.SortStableFunc(m.mutations, func(a, b Mutation) int { return cmp.Compare(a.Line, b.Line) })
	return m.mutations, nil
}

// mutator collects mutations. The tree also has nodes that the source does not spell out,
// such as the conditions of a switch, so each operator checks the text around its node.
type mutator struct {
	language   syntax.Language
	lines      []string
	isSelected func(line int) bool
	mutations  []Mutation
}

type contextPatterns struct{ beforeCondition, afterCondition, beforeReturn, afterStatement, beforeStatement, anything, logging *regexp.Regexp }

var getContextPatterns = sync.OnceValue(func() contextPatterns {
	return contextPatterns{
		beforeCondition: regexp.MustCompile(`(?:\b(?:if|elif|while|for)\s*\(?|\bif\b.*;)\s*$`),
		afterCondition:  regexp.MustCompile(`^\s*(?:[):{]|else\b|$)`),
		beforeReturn:    regexp.MustCompile(`(?:\breturn|=>|^)\s*$`),
		beforeStatement: regexp.MustCompile(`^\s*$`),
		afterStatement:  regexp.MustCompile(`^\s*(?:[;}]|//|#|$)`),
		anything:        regexp.MustCompile(``),
		// Few tests assert on diagnostics, so their mutants would only be noise.
		logging: regexp.MustCompile(`(?i)(?:^|\.)(?:_?s?log\w*|console|e?print\w*|debug\w*|trace|info|warn\w*)(?:[.!]|$)`),
	}
})

// replaceNode adds a mutation that replaces the source of node, if that lies on one selected
// line, between text that matches before and text that matches after.
func (m *mutator) replaceNode(node *syntax.Node, operator, replacement string, before, after *regexp.Regexp) {
	if node.Source == "" || node.Source == replacement || node.Line < 1 || node.Line > len(m.lines) || !m.isSelected(node.Line) {
		return
	}
	line := strings.TrimSuffix(m.lines[node.Line-1], "\r")
	for offset := 0; ; offset++ {
		i := strings.Index(line[offset:], node.Source)
		if i < 0 {
			return
		}
		offset += i
		prefix := line[:offset]
		suffix := line[offset+len(node.Source):]
		mutation := Mutation{node.Line, operator, line, prefix + replacement + suffix}
		if before.MatchString(prefix) && after.MatchString(suffix) && !slices.Contains(m.mutations, mutation) {
			m.mutations = append(m.mutations, mutation)
			return
		}
	}
}

func (m *mutator) formatNegation(source string) string {
	if m.language == syntax.Python {
		return "not (" + source + ")"
	}
	return "!(" + source + ")"
}

func (m *mutator) negateCondition(condition *syntax.Node) {
	if condition == nil || condition.Kind == syntax.Match || strings.HasPrefix(condition.Source, "let ") || condition.Source == "TYPE_CHECKING" {
		return
	}
	patterns := getContextPatterns()
	m.replaceNode(condition, "negated condition", m.formatNegation(condition.Source), patterns.beforeCondition, patterns.afterCondition)
}

var movedBoundaries = map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

func (m *mutator) moveBoundary(comparison *syntax.Node) {
	moved := movedBoundaries[comparison.Text]
	if moved == "" || comparison.Child(0) == nil {
		return
	}
	start := strings.Index(comparison.Source, comparison.Child(0).Source) + len(comparison.Child(0).Source)
	if start < 0 || start > len(comparison.Source) || !strings.HasPrefix(strings.TrimLeft(comparison.Source[start:], " \t)"), comparison.Text) {
		return
	}
	anything := getContextPatterns().anything
	m.replaceNode(comparison, "moved boundary", comparison.Source[:start]+strings.Replace(comparison.Source[start:], comparison.Text, moved, 1), anything, anything)
}

func (m *mutator) dropCall(expression *syntax.Node) {
	call := expression
	if call.HasKind(syntax.Await) {
		call = call.Child(0)
	}
	patterns := getContextPatterns()
	if !call.HasKind(syntax.Call) || patterns.logging.MatchString(call.DottedName()) {
		return
	}
	replacement := "{}"
	if m.language == syntax.Python {
		replacement = "pass"
	}
	m.replaceNode(expression, "dropped call", replacement, patterns.beforeStatement, patterns.afterStatement)
}

func (m *mutator) changeReturn(value *syntax.Node) {
	if value == nil {
		return
	}
	if value.Kind == syntax.Block && len(value.Children) > 0 { // a Rust function returns its last expression
		m.changeReturn(value.Children[len(value.Children)-1])
		return
	}
	patterns := getContextPatterns()
	before := patterns.beforeReturn
	if m.language == syntax.Go && value.Kind == syntax.List && len(value.Children) > 0 { // of several results, change the last
		value = value.Children[len(value.Children)-1]
		before = patterns.anything
	}
	if replacement := m.changeValue(value); replacement != "" {
		m.replaceNode(value, "changed return value", replacement, before, patterns.afterStatement)
	}
}

// changeValue returns source for another value that is likely to have the type of value, or "".
func (m *mutator) changeValue(value *syntax.Node) string {
	isOperator := func(operators ...string) bool {
		return (value.Kind == syntax.Binary || value.Kind == syntax.Unary) && slices.Contains(operators, value.Text)
	}
	switch {
	case slices.Contains([]syntax.Kind{syntax.Null, syntax.Block, syntax.If}, value.Kind) || value.Source == "undefined" || strings.HasSuffix(value.Source, ";"):
		return ""
	case value.Kind == syntax.Bool || isOperator("==", "!=", "===", "!==", "<", "<=", ">", ">=", "&&", "||", "!"):
		return m.formatNegation(value.Source)
	case value.Kind == syntax.Number || isOperator("-", "*", "/"):
		return value.Source + " + 1"
	case value.Kind == syntax.String && value.Text == "":
		return `"mutant"`
	case value.Kind == syntax.String:
		return `""`
	case m.language == syntax.Go && !strings.Contains(strings.ToLower(value.Source), "err"):
		return "" // the zero value depends on a type that the tree does not have
	}
	return map[syntax.Language]string{
		syntax.Python: "None", syntax.JavaScript: "undefined", syntax.Java: "null", syntax.Go: "nil", syntax.Rust: "Default::default()",
	}[m.language]
}
