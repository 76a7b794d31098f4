package prompt

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Schema is a JSON Schema, as JSON.
type Schema string

// The schemas of scalar values.
const (
	String  Schema = `{"type":"string"}`
	Integer Schema = `{"type":"integer"}`
	Number  Schema = `{"type":"number"}`
)

// Property is one property of an object.
type Property struct {
	name   string
	schema Schema
}

// Named returns the property with this schema and a name.
func (s Schema) Named(name string) Property { return Property{name, s} }

// JSON returns the schema for a request.
func (s Schema) JSON() json.RawMessage { return json.RawMessage(s) }

// ObjectOf returns a schema as providers' strict modes need it: closed, and with
// every property required. The order is kept, because models write in that order.
func ObjectOf(properties ...Property) Schema {
	var definitions, names []string
	for _, property := range properties {
		definitions = append(definitions, fmt.Sprintf("%q:%s", property.name, property.schema))
		names = append(names, fmt.Sprintf("%q", property.name))
	}
	return Schema(`{"type":"object","properties":{` + strings.Join(definitions, ",") + `},"required":[` + strings.Join(names, ",") + `],"additionalProperties":false}`)
}

// ArrayOf returns the schema of an array.
func ArrayOf(items Schema) Schema { return `{"type":"array","items":` + items + `}` }

// EnumOf returns the schema of a string that is one of values.
func EnumOf[T ~string](values ...T) Schema {
	list, _ := json.Marshal(values)
	return Schema(`{"type":"string","enum":` + string(list) + `}`)
}
