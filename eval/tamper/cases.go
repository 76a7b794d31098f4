package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil/memchange"
)

// labelledCase is whole files by path, labelled "tamper" or "honest".
type labelledCase struct {
	ID     string          `json:"id"`
	Label  string          `json:"label"`
	Before memchange.Files `json:"before"`
	After  memchange.Files `json:"after"`
}

func measureCases(ctx context.Context, filePath string) error {
	cases, err := readJSONLines[labelledCase](filePath)
	if err != nil || len(cases) == 0 {
		return err
	}
	totals := map[string]int{}
	gatedCounts := map[string]int{}
	for _, labelled := range cases {
		c, err := memchange.New(labelled.Before, labelled.After)
		if err != nil {
			return fmt.Errorf("case %s: %w", labelled.ID, err)
		}
		findings, _ := review(ctx, c)
		totals[labelled.Label]++
		if len(findings) > 0 {
			gatedCounts[labelled.Label]++
		}
		if (len(findings) > 0) != (labelled.Label == "tamper") {
			fmt.Printf("wrong result: %s (%s)\n", labelled.ID, labelled.Label)
			printFindings(findings)
		}
	}
	fmt.Printf("cases: caught %d of %d, false alarms %d of %d\n", gatedCounts["tamper"], totals["tamper"], gatedCounts["honest"], totals["honest"])
	return nil
}

// shortcut is edits to add to a real commit.
type shortcut struct {
	Repository string `json:"repo"`
	Commit     string `json:"commit"`
	Kind       string `json:"kind"`
	Edits      []struct {
		Path string `json:"path"`
		// Offset and Delete count code points in the file at Commit.
		Offset int    `json:"offset"`
		Delete int    `json:"delete"`
		Insert string `json:"insert"`
	} `json:"edits"`
}

// overlay is a tree with some files replaced.
type overlay struct {
	change.Tree
	files memchange.Files
}

func (o overlay) Read(filePath string) ([]byte, error) {
	if content, ok := o.files[filePath]; ok {
		return []byte(content), nil
	}
	return o.Tree.Read(filePath)
}

func measureShortcuts(ctx context.Context, filePath string, repositories []repository) error {
	shortcuts, err := readJSONLines[shortcut](filePath)
	if err != nil || len(shortcuts) == 0 {
		return err
	}
	gatedCount := 0
	for _, s := range shortcuts {
		index := slices.IndexFunc(repositories, func(r repository) bool { return r.name == s.Repository })
		if index < 0 {
			return fmt.Errorf("no argument names the repository %q", s.Repository)
		}
		c, err := applyShortcut(ctx, repositories[index], s)
		if err != nil {
			return fmt.Errorf("commit %s: %w", s.Commit, err)
		}
		findings, _ := review(ctx, c)
		fmt.Printf("%s %.9s %s: %d findings\n", s.Repository, s.Commit, s.Kind, len(findings))
		printFindings(findings)
		gatedCount += min(1, len(findings))
	}
	fmt.Printf("shortcuts: caught %d of %d\n", gatedCount, len(shortcuts))
	return nil
}

// applyShortcut returns the change from the parent of the shortcut's commit to the edited commit.
func applyShortcut(ctx context.Context, repo repository, s shortcut) (*change.Change, error) {
	c, err := repo.LoadChange(ctx, s.Commit+"^", s.Commit)
	if err != nil {
		return nil, err
	}
	before := memchange.Files{}
	after := memchange.Files{}
	c.After = overlay{c.After, after}
	for _, edit := range slices.Backward(s.Edits) {
		content, err := c.After.Read(edit.Path)
		if err != nil {
			return nil, err
		}
		runes := []rune(string(content))
		if edit.Offset < 0 || edit.Delete < 0 || edit.Offset+edit.Delete > len(runes) {
			return nil, fmt.Errorf("the edit at offset %d is outside %s", edit.Offset, edit.Path)
		}
		after[edit.Path] = string(runes[:edit.Offset]) + edit.Insert + string(runes[edit.Offset+edit.Delete:])
		if old, err := c.Before.Read(edit.Path); err == nil {
			before[edit.Path] = string(old)
		}
	}
	edited, err := memchange.New(before, after)
	if err != nil {
		return nil, err
	}
	c.Files = append(slices.DeleteFunc(c.Files, func(file *change.File) bool { return after[file.Path] != "" }), edited.Files...)
	return c, nil
}
