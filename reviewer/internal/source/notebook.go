package source

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// IsNotebook reports whether a path names a Jupyter notebook.
func IsNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// extractCells returns one string for each line of a notebook's JSON: the decoded
// cell source on that line, a marker for a cell's type, or "". Line numbers are
// thus those of the file. It reports false if content is not a notebook.
func extractCells(content []byte) ([]string, bool) {
	lines := make([]string, len(splitLines(content)))
	decoder := jsontext.NewDecoder(bytes.NewReader(content), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	lineIndex := 0
	offset := 0
	hasCells := false
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return lines, hasCells && errors.Is(err, io.EOF)
		}
		lineIndex += bytes.Count(content[offset:decoder.InputOffset()], []byte("\n"))
		offset = int(decoder.InputOffset())
		// In an object, names and values are counted alike, so a name makes the count odd.
		container, count := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && count%2 == 1
		if token.Kind() != '"' || decoder.StackDepth() > 4 {
			continue
		}
		value := token.String()
		switch pointer := slices.Collect(decoder.StackPointer().Tokens()); {
		case len(pointer) == 0 || pointer[0] != "cells":
		case isName || len(pointer) < 3:
			hasCells = true
		case pointer[2] == "source":
			lines[lineIndex] += value
		case pointer[2] == "cell_type":
			lines[lineIndex] += "# %% [" + value + "]\n"
		}
	}
}

// readCells is extractCells with each line's text kept on one line.
func readCells(content []byte) ([]string, bool) {
	lines, isNotebook := extractCells(content)
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\n", `\n`)
	}
	return lines, isNotebook
}

// reduceToCells returns a notebook's diff with the text of readCells, in which a
// line outside the cells' source is unchanged. It returns any other file as it is.
func reduceToCells(file *change.File, c *change.Change) *change.File {
	if !IsNotebook(file.Path) {
		return file
	}
	after, hasAfter := readNotebookSide(c.After, file.Path, file, change.Remove)
	before, hasBefore := readNotebookSide(c.Before, file.OldPath, file, change.Add)
	if (!hasAfter && file.Status != change.Deleted) || (!hasBefore && file.Status != change.Added) {
		return replaceLines(file, dropImageData)
	}
	return replaceLines(file, func(line change.Line) string {
		lines := after
		number := line.New
		if line.Op == change.Remove {
			lines = before
			number = line.Old
		}
		if number < 1 || number > len(lines) {
			return line.Text
		}
		return lines[number-1]
	})
}

// readNotebookSide reads the side that lacks otherOp's lines: from the tree or, for
// a patch that adds or deletes the file, from its one hunk.
func readNotebookSide(tree change.Tree, name string, file *change.File, otherOp change.Op) ([]string, bool) {
	var content []byte
	switch {
	case tree != nil:
		content, _ = tree.Read(name) // a side that cannot be read is not a notebook
	case len(file.Hunks) == 1 && file.CountLines(otherOp) == 0 && file.CountLines(change.Context) == 0:
		for _, line := range file.Hunks[0].Lines {
			content = append(content, line.Text+"\n"...)
		}
	}
	return readCells(text.Decode(content))
}

// dropImageData serves a patch, whose hunks do not show which lines are in a cell.
// A line of cell source is a JSON string, and so cannot start with a member's name.
func dropImageData(line change.Line) string {
	name, value, _ := strings.Cut(strings.TrimSpace(line.Text), `": "`)
	if (name == `"image/png` || name == `"image/jpeg`) && strings.Count(value, `"`) == 1 {
		return ""
	}
	return line.Text
}

// replaceLines returns a copy of file with each line's text replaced. A line that
// becomes empty is no longer a change.
func replaceLines(file *change.File, replace func(change.Line) string) *change.File {
	reduced := *file
	reduced.Hunks = slices.Clone(file.Hunks)
	for i, hunk := range file.Hunks {
		var lines []change.Line
		for _, line := range hunk.Lines {
			line.Text = replace(line)
			if line.Text == "" && line.Op == change.Remove {
				continue
			}
			if line.Text == "" && line.Op == change.Add {
				line.Op = change.Context
			}
			lines = append(lines, line)
		}
		reduced.Hunks[i].Lines = lines
	}
	return &reduced
}
