package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// Path is the path of a repository's policy file.
const Path = ".github/loopward.yml"

// Paths also lists the .yaml extension, so that no policy is silently ignored.
var Paths = []string{Path, ".github/loopward.yaml"}

const maxBytes = 128 << 10

// Load reads the policy of a commit. With no tree or no file, it returns the
// default policy, whose Source is empty.
func Load(trusted change.Tree) (Policy, error) {
	if trusted == nil {
		return Policy{}, nil
	}
	var p Policy
	for _, path := range Paths {
		data, err := trusted.Read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && p.Source != "":
			err = fmt.Errorf("both %s and %s exist; keep one", p.Source, path)
		case err == nil:
			p, err = Parse(path, data)
		}
		if err != nil {
			return Policy{Source: path}, err
		}
	}
	return p, nil
}

// ReadFile reads the policy file at path.
func ReadFile(path string) (Policy, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Policy{}, fmt.Errorf("cannot read the policy: %w", err)
	}
	return Parse(path, data)
}

// Parse reads a policy strictly. An error starts with source.
func Parse(source string, data []byte) (Policy, error) {
	if len(data) > maxBytes {
		return Policy{Source: source}, fmt.Errorf("%s is over the limit of %d KiB", source, maxBytes>>10)
	}
	data = bytes.ReplaceAll(text.Decode(data), []byte("\r\n"), []byte("\n"))
	p, err := decodePolicy(data)
	if err != nil {
		p = Policy{}
		err = explainWhitespace(string(data), err)
		err = fmt.Errorf("%s: %s", source, strings.ReplaceAll(strings.TrimPrefix(err.Error(), "yaml: "), "\n", "; "))
	}
	sum := sha256.Sum256(data)
	p.Source = source
	p.Hash = hex.EncodeToString(sum[:])
	return p, err
}

func decodePolicy(data []byte) (p Policy, err error) {
	var doc, secondDocument yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	if err := documents.Decode(&doc); errors.Is(err, io.EOF) {
		return p, nil // only comments
	} else if err != nil {
		return p, err
	}
	if err := documents.Decode(&secondDocument); !errors.Is(err, io.EOF) && (err != nil || secondDocument.Content[0].Tag != nullTag) {
		return p, errors.New(`there is more after a "---" line; write one document`)
	}
	if err := (shapeValidator{}).validateNode(doc.Content[0], reflect.TypeFor[Policy](), "the policy"); err != nil {
		return p, err
	}
	p.Threshold = p.PassingScore() // so that an explicit 0 fails validation
	if err := doc.Decode(&p); err != nil {
		return p, err
	}
	return p, p.validate()
}
