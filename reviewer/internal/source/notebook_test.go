package source

import (
	"slices"
	"testing"
)

func TestReadCellsKeepsLineNumbers(t *testing.T) {
	lines, isNotebook := readCells([]byte(`{"cells": [
{"cell_type": "code",
"outputs": [{"source": "an output"}],
"source": ["a = \"x\"\n",
"b = 2"]},
{"source": "c = 3\nd = 4"}
], "metadata": {"source": "metadata"}}`))
	if expected := []string{"", "# %% [code]", "", `a = "x"`, "b = 2", `c = 3\nd = 4`, ""}; !isNotebook || !slices.Equal(lines, expected) {
		t.Errorf("got %q, expected %q", lines, expected)
	}
}

func FuzzReadCells(f *testing.F) {
	f.Add([]byte("{\"cells\":[{\"source\":[\"a\"]}]}\r\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if lines, _ := readCells(content); len(lines) != len(splitLines(content)) {
			t.Errorf("%q gave %d lines", content, len(lines))
		}
	})
}
