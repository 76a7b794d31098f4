package manifest

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

// document is a JSON or TOML value. Manifests allow several types for most fields,
// so a missing or mistyped value reads as empty instead of failing the whole file.
type document struct{ gjson.Result }

func parseJSON(source string) document { return document{gjson.Parse(source)} }

func parseTOML(source string) (document, error) {
	var table map[string]any
	if err := toml.Unmarshal([]byte(source), &table); err != nil {
		return document{}, err
	}
	encoded, err := json.Marshal(table)
	return document{gjson.ParseBytes(encoded)}, err
}

// get follows keys through nested objects. The last duplicate key wins, as in the package managers.
func (d document) get(keys ...string) document {
	for _, key := range keys {
		var found gjson.Result
		d.ForEach(func(name, value gjson.Result) bool {
			if name.Str == key {
				found = value
			}
			return true
		})
		d = document{found}
	}
	return d
}

// iterateMembers yields the members of an object, sorted by key.
func (d document) iterateMembers() iter.Seq2[string, document] {
	return func(yield func(string, document) bool) {
		if !d.IsObject() {
			return
		}
		members := map[string]document{}
		d.ForEach(func(name, value gjson.Result) bool {
			members[name.Str] = document{value}
			return true
		})
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if !yield(key, members[key]) {
				return
			}
		}
	}
}

// listItems returns the items of an array. Any other value is a list of one item.
func (d document) listItems() (items []document) {
	for _, item := range d.Array() {
		items = append(items, document{item})
	}
	return items
}

func (d document) listStrings() (values []string) {
	for _, item := range d.Array() {
		if item.Type == gjson.String {
			values = append(values, item.Str)
		}
	}
	return values
}
