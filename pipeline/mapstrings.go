package pipeline

import (
	"reflect"
	"slices"
	"strings"
)

// identifierFields name the fields that contain a commit's or a digest's hex digits.
// Approvals are bound to them, so they stay intact if a change assigns one to a secret's name.
var identifierFields = []string{"ID", "Base", "Head", "Change", "Commit", "SHA", "Hash"}

// mapStrings returns a deep copy of value with transform applied to each string in its
// exported fields, elements and map keys. Named string types are enumerations, and are kept.
func mapStrings[T any](value T, transform func(string) string) T {
	mapStringsInPlace(reflect.ValueOf(&value).Elem(), transform)
	return value
}

// mapStringsInPlace modifies v, but replaces all that v refers to with copies.
func mapStringsInPlace(v reflect.Value, transform func(string) string) {
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			if field := v.Type().Field(i); (field.IsExported() || field.Anonymous) && !isIdentifier(field.Name, v.Field(i)) {
				mapStringsInPlace(v.Field(i), transform)
			}
		}
		return
	}
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(transform(v.String()))
	case kind == reflect.Pointer:
		v.Set(copyAndMapStrings(v.Elem(), transform).Addr())
	case kind == reflect.Interface:
		v.Set(copyAndMapStrings(v.Elem(), transform))
	case kind == reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, element := range v.Seq2() {
			copied.SetMapIndex(copyAndMapStrings(key, transform), copyAndMapStrings(element, transform))
		}
		v.Set(copied)
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			mapStringsInPlace(v.Index(i), transform)
		}
	}
}

func copyAndMapStrings(v reflect.Value, transform func(string) string) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	mapStringsInPlace(copied, transform)
	return copied
}

func isIdentifier(fieldName string, v reflect.Value) bool {
	return v.Kind() == reflect.String && slices.Contains(identifierFields, fieldName) && strings.Trim(v.String(), "0123456789abcdef") == ""
}
