package policy

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
)

const nullTag = "!!null"

// shapeValidator validates YAML nodes against Go types, with error messages that name
// policy keys. It records the visited nodes, so aliases cannot multiply the work.
type shapeValidator map[visitedNode]bool

type visitedNode struct {
	node *yaml.Node
	kind reflect.Type
}

// validateNode also folds the letter case of keys and of keywords such as "Auto".
func (visited shapeValidator) validateNode(n *yaml.Node, t reflect.Type, name string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if n.Tag == nullTag || visited[visitedNode{n, t}] {
		return nil
	}
	visited[visitedNode{n, t}] = true
	if err := validatePadding(n); err != nil {
		return err
	}
	switch kind := t.Kind(); {
	case kind == reflect.Slice && n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			if err := visited.validateNode(item, t.Elem(), "each entry of "+name); err != nil {
				return err
			}
		}
		return nil
	case (kind == reflect.Struct || kind == reflect.Map) && n.Kind == yaml.MappingNode:
		return visited.validateMapping(n, t, name)
	case kind == reflect.String && t.PkgPath() != "":
		n.Value = strings.ToLower(n.Value)
	}
	if n.Decode(reflect.New(t).Interface()) != nil || (t.Kind() == reflect.Int && n.Tag == "!!float") {
		return fmt.Errorf("line %d: %s must be %s", n.Line, name, describeType(t))
	}
	return nil
}

func (visited shapeValidator) validateMapping(n *yaml.Node, t reflect.Type, name string) error {
	known := listYAMLKeys(t)
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		value := pair[1]
		var err error
		if key.Tag == "!!merge" {
			err = visited.validateNode(value, t, name)
		} else if t.Kind() == reflect.Map {
			if t.Elem() == reflect.TypeFor[gate.Rule]() {
				key.Value = strings.ToLower(key.Value) // a gate's name, unlike a model's
			}
			err = visited.validateNode(value, t.Elem(), key.Value)
		} else if field, ok := known[strings.ToLower(key.Value)]; ok {
			key.Value = strings.ToLower(key.Value)
			err = visited.validateNode(value, field, key.Value)
		} else {
			err = newUnknownKeyError(key, slices.Sorted(maps.Keys(known)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func newUnknownKeyError(key *yaml.Node, known []string) error {
	keyText := text.Truncate(key.Value, 60)
	if bare := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(keyText)); bare == "apikey" || bare == "baseurl" {
		return fmt.Errorf("line %d: unknown key %q; keys and base URLs never come from the policy, but from the environment, a flag or the Action's inputs", key.Line, keyText)
	}
	return fmt.Errorf("line %d: unknown key %q; did you mean %q?", key.Line, keyText, findNearestName(keyText, known))
}

// listYAMLKeys returns the YAML keys of a struct, with those of the structs it embeds.
func listYAMLKeys(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	known := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			maps.Copy(known, listYAMLKeys(field.Type))
		case name != "" && name != "-":
			known[name] = field.Type
		}
	}
	return known
}

func findNearestName(name string, known []string) string {
	name = strings.ToLower(name)
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list, such as [a, b]"
	case reflect.Struct, reflect.Map:
		return `a set of "key: value" lines`
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number, such as 0.8"
	default:
		return "one value, as text"
	}
}
