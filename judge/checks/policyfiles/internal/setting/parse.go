package setting

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/pretty"
	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/judge/checks/internal/parsing"
)

// These limits bound the cost of a comparison, also after aliases are expanded.
const (
	maxTextBytes = 2 << 20
	maxNodeCount = 50_000
	maxDepth     = 32
)

var errTooLarge = errors.New("the settings are too large or too deeply nested to compare")

// Format is the syntax of a settings file.
type Format int

// JSON allows comments and trailing commas.
const (
	YAML Format = iota
	JSON
	TOML
	INI
)

// Parse returns nil for an empty source.
func Parse(format Format, source []byte) (*Node, error) {
	if len(source) == 0 {
		return nil, nil
	}
	var document yaml.Node
	var value any
	var err error
	switch format {
	case INI:
		return parseINI(string(source)), nil
	case YAML:
		return parseYAML(string(source))
	case JSON:
		err = json.Unmarshal(pretty.Spec(source), &value)
	case TOML:
		err = toml.Unmarshal(source, &value)
	}
	if err == nil && measureDepth(value) > maxDepth {
		err = errTooLarge
	}
	if err == nil {
		err = document.Encode(value)
	}
	if err != nil {
		return nil, err
	}
	return (&converter{}).convertNode(&document, 0)
}

// ParseBoth parses the two versions of one file.
func ParseBoth(format Format, oldSource, newSource []byte) (before, after *Node, err error) {
	before, oldErr := Parse(format, oldSource)
	after, newErr := Parse(format, newSource)
	return before, after, errors.Join(oldErr, newErr)
}

func measureDepth(value any) int {
	depth := 0
	switch collection := value.(type) {
	case map[string]any:
		for _, child := range collection {
			depth = max(depth, measureDepth(child))
		}
	case []any:
		for _, child := range collection {
			depth = max(depth, measureDepth(child))
		}
	}
	return depth + 1
}

func parseYAML(source string) (*Node, error) {
	var root *Node
	err := parsing.ParseYAML([]byte(source), func(document *yaml.Node) (err error) {
		if root != nil {
			return errors.New("the file has more than one YAML document")
		}
		root, err = (&converter{hasLines: true}).convertNode(document.Content[0], 0)
		return err
	})
	return root, err
}

type converter struct {
	hasLines             bool
	nodeCount, textBytes int
}

func (c *converter) convertNode(source *yaml.Node, depth int) (*Node, error) {
	c.nodeCount++
	c.textBytes += len(source.Value)
	if c.nodeCount > maxNodeCount || c.textBytes > maxTextBytes || depth > maxDepth {
		return nil, errTooLarge
	}
	if source.Kind == yaml.AliasNode {
		return c.convertNode(source.Alias, depth+1)
	}
	n := &Node{text: source.Value}
	if c.hasLines {
		n.line = source.Line
	}
	children := make([]*Node, len(source.Content))
	for i, child := range source.Content {
		converted, err := c.convertNode(child, depth+1)
		if err != nil {
			return nil, err
		}
		children[i] = converted
	}
	switch source.Kind {
	case yaml.SequenceNode:
		n.items = children
	case yaml.MappingNode:
		n.fields = map[string]*Node{}
		for pair := range slices.Chunk(children, 2) {
			key := pair[0].String()
			if n.fields[key] != nil {
				return nil, fmt.Errorf("duplicate key %q", key)
			}
			n.fields[key] = pair[1]
		}
	}
	return n, nil
}

// parseINI makes each value a sequence if it has commas or continuation lines.
func parseINI(source string) *Node {
	root := &Node{fields: map[string]*Node{}}
	section := root
	var value *Node
	var values []*Node
	for i, line := range strings.Split(source, "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case value != nil && (line[0] == ' ' || line[0] == '\t'):
			value.text += "," + trimmed
		case trimmed[0] == '[':
			name := strings.Trim(trimmed, "[]")
			if !root.fields[name].IsMapping() {
				root.fields[name] = &Node{fields: map[string]*Node{}}
			}
			section = root.fields[name]
			value = nil
		default:
			end := strings.IndexAny(trimmed+"=", "=:")
			value = &Node{text: strings.TrimSpace(trimmed[min(end+1, len(trimmed)):]), line: i + 1}
			section.fields[strings.TrimSpace(trimmed[:end])] = value
			values = append(values, value)
		}
	}
	for _, value := range values {
		if !strings.Contains(value.text, ",") {
			continue
		}
		for item := range strings.FieldsFuncSeq(value.text, func(r rune) bool { return r == ',' }) {
			value.items = append(value.items, &Node{text: strings.TrimSpace(item), line: value.line})
		}
	}
	return root
}
