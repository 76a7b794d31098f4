package syntaxerrors

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/judge/checks/internal/parsing"
)

func checkYAML(source []byte) error { return parsing.ParseYAML(source, findDuplicateKey) }

// findDuplicateKey returns an error for a duplicate key in a mapping, which some
// parsers reject and others resolve by dropping a value.
func findDuplicateKey(node *yaml.Node) error {
	var keyLines map[[2]string]int
	if node.Kind == yaml.MappingNode {
		keyLines = make(map[[2]string]int, len(node.Content)/2)
	}
	for i, child := range node.Content {
		if keyLines != nil && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			key := [2]string{child.Tag, child.Value}
			if firstLine, isDuplicate := keyLines[key]; isDuplicate {
				return &parsing.SyntaxError{Line: child.Line, Message: fmt.Sprintf("this key is already set at line %d", firstLine)}
			}
			keyLines[key] = child.Line
		}
		if err := findDuplicateKey(child); err != nil {
			return err
		}
	}
	return nil
}
