package triage

import (
	"strings"
	"testing"
)

func FuzzAttributes(f *testing.F) {
	f.Add("*.go linguist-generated\r\n/a/**/[b-{ -linguist-vendored !x y=false\n", "a/b.go")
	f.Fuzz(func(t *testing.T, content, file string) {
		if value := (&attributes{tree: uniformTree(content)}).getValue(file, "linguist-generated"); value == set && !strings.ContainsRune(content, 'l') {
			t.Errorf("%q marks %q", content, file)
		}
	})
}

// uniformTree is a tree in which every path reads the same.
type uniformTree string

func (f uniformTree) Read(string) ([]byte, error) { return []byte(f), nil }

func (uniformTree) Paths() ([]string, error) { return nil, nil }
