package parsing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxYAMLItems keeps the tree of any YAML file under a gigabyte.
const maxYAMLItems = 1_200_000

// ParseYAML passes each document to visit, possibly twice. Aliases are not expanded. It
// returns a SyntaxError only for a source that is invalid in both YAML 1.1 and YAML 1.2,
// and may not visit all documents of one that only YAML 1.2 allows.
func ParseYAML(source []byte, visit func(*yaml.Node) error) error {
	itemCount := 0
	for _, delimiter := range []string{"\n", "\r", ",", "[", "{", "- -", "? ?"} {
		itemCount += bytes.Count(source, []byte(delimiter))
	}
	if itemCount-bytes.Count(source, []byte("\r\n")) > maxYAMLItems {
		return fmt.Errorf("line and item count exceeds the limit of %d for YAML", maxYAMLItems)
	}
	var visitErr error
	visitDocument := func(document *yaml.Node) bool {
		visitErr = visit(document)
		return visitErr == nil
	}
	err := parseYAML11(source, visitDocument)
	if _, isSyntaxError := errors.AsType[*SyntaxError](err); isSyntaxError {
		source = RewriteYAML12(source)
		err = parseYAML11(source, visitDocument)
	}
	if syntaxErr, ok := errors.AsType[*SyntaxError](err); ok && isValidYAML12(source, syntaxErr) {
		return nil
	}
	return cmp.Or(err, visitErr)
}

// parseYAML11 passes each document to visit, until visit returns false.
func parseYAML11(source []byte, visit func(*yaml.Node) bool) error {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return convertYAMLError(err, source)
		}
		if !visit(&document) {
			return nil
		}
	}
}

// convertYAMLError parses the line number from "yaml: line 3: ...", because err has no field for it.
func convertYAMLError(err error, source []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(message, "exceeded max depth") {
		return ErrTooDeep
	}
	location, rest, _ := strings.Cut(message, ": ")
	if line, err := strconv.Atoi(strings.TrimPrefix(location, "line ")); err == nil {
		return &SyntaxError{min(line, FindLineNumber(source, len(source))), rest}
	}
	return &SyntaxError{0, message}
}
