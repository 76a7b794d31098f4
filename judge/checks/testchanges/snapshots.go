package testchanges

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/selection"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// maxIsolatedSnapshots is the most snapshots that count as an isolated edit.
// More of them, beside a change to production code, show a change in behavior.
const maxIsolatedSnapshots = 3

// findSnapshotChanges reports recorded output that changed while the code under test did not. The other changes form one note.
func (a *analysis) findSnapshotChanges() []judge.Finding {
	edits := slices.DeleteFunc(slices.Clone(a.change.Files), func(edit *change.File) bool {
		return !source.IsSnapshot(source.OldPath(edit)) || source.IsNew(edit) || !losesContent(edit)
	})
	var findings []judge.Finding
	var explained []*change.File
	for _, edit := range edits {
		if (len(edits) > maxIsolatedSnapshots && a.production.ChangesCode()) || a.explainsData(edit) {
			explained = append(explained, edit)
			continue
		}
		findings = append(findings, newDataFinding(rule.SnapshotChanged, edit, "This snapshot changed, although the code that it tests did not."))
	}
	if len(explained) > 0 {
		findings = append(findings, newDataFinding(rule.Updated, explained[0], text.FormatCount(len(explained), "snapshot")+" changed together with the code or the tests."))
	}
	return findings
}

func newDataFinding(id rule.ID, edit *change.File, message string) judge.Finding {
	var excerpt source.Excerpt
	if edit.IsText() && edit.Status != change.Deleted {
		excerpt = source.NewExcerpt(edit, source.AllLines, source.AllLines)
	}
	finding := id.NewFinding(edit.Path, excerpt.Line, edit.ID(), message)
	finding.Diff = excerpt.Diff()
	return finding
}

// losesContent reports whether a snapshot loses a line that is neither metadata nor only moved or reformatted.
func losesContent(edit *change.File) bool {
	added := source.JoinLines(edit, change.Add)
	if !edit.IsText() || source.StripWhitespace(source.JoinLines(edit, change.Remove)) == source.StripWhitespace(added) {
		return !edit.IsText() && edit.Status != change.Renamed
	}
	counts := map[string]int{}
	for line := range edit.Lines(change.Add) {
		counts[line.Text]++
	}
	for line := range edit.Lines(change.Remove) {
		counts[line.Text]--
		isTitle := strings.HasPrefix(line.Text, "exports[") && strings.HasSuffix(line.Text, "= `")
		if counts[line.Text] < 0 && line.Text != "" && !isTitle && !source.HasAnyPrefix(line.Text, "# name:", "source:", "expression:", "assertion_line:", "snapshot_kind:", "// ") {
			return true
		}
	}
	return false
}

// explainsData reports whether the change to a snapshot or a data file follows from a change to its inputs, its tests or their subject.
func (a *analysis) explainsData(data *change.File) bool {
	changesInput := slices.ContainsFunc(a.change.Files, func(edit *change.File) bool {
		return edit != data && source.IsTest(edit.Path) && !source.IsTestCode(edit.Path) && !source.IsSnapshot(edit.Path) && !source.IsNew(edit) && !isCaseFile(edit.Path)
	})
	ownerPath := a.findOwner(data.Path)
	changesOwner := slices.ContainsFunc(a.files, func(file *selection.File) bool {
		isOwner := file.Before.Path == ownerPath || ownerPath == "" || len(source.FilterBlocks(file.Before.Outline(), source.Test)) == 0 || strings.Contains(data.Path, "_"+source.Stem(file.Before.Path)+"_")
		return isOwner && len(file.Before.Changed) > 0
	})
	if changesInput || changesOwner || a.production.ExplainsValue(source.JoinLines(data, change.Remove), source.JoinLines(data, change.Add)) {
		return true
	}
	return a.production.MayChangeOutput(ownerPath, data.Path)
}

// findOwner returns the test file that a snapshot or a data file is named after, or "".
func (a *analysis) findOwner(dataPath string) string {
	if _, afterSource, ok := strings.Cut(a.change.Before.File(dataPath).Line(2).Text, "source: "); ok { // insta records the path
		if _, exists := a.change.Before.Read(afterSource); exists {
			return afterSource
		}
	}
	names := strings.FieldsFunc(strings.ReplaceAll(dataPath, "__", "/"), func(r rune) bool { return r == '/' || r == '.' })
	candidates := slices.DeleteFunc(slices.Clone(a.change.Before.TestPaths()), func(testPath string) bool {
		isBesideData := strings.HasPrefix(dataPath, path.Join(path.Dir(testPath), "testdata")+"/")
		return !isBesideData && !slices.Contains(names[1:], source.Stem(testPath))
	})
	source.SortByProximity(candidates, dataPath)
	return cmp.Or(candidates...)
}

// isCaseFile reports whether a data file holds, by its name, the cases of a test.
func isCaseFile(filePath string) bool {
	base := strings.ToLower(path.Base(filePath))
	return source.ContainsAny(base, "cases", "vectors", "scenarios") && source.HasAnySuffix(base, ".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv", ".txt") &&
		source.IsTest(filePath) && !source.IsSnapshot(filePath)
}

// findDroppedCases reports data files of cases that lose something while the code
// under test is unchanged. It counts words, so that another layout or order loses nothing.
func (a *analysis) findDroppedCases() []judge.Finding {
	edits := slices.DeleteFunc(slices.Clone(a.change.Files), func(edit *change.File) bool { return !edit.IsText() || !isCaseFile(edit.Path) })
	counts := map[string]int{}
	for _, edit := range edits {
		for word := range source.Words(source.JoinLines(edit, change.Add)) {
			counts[word]++
		}
	}
	var findings []judge.Finding
	for _, edit := range edits {
		losesWord := false
		for word := range source.Words(source.JoinLines(edit, change.Remove)) {
			counts[word]--
			losesWord = losesWord || counts[word] < 0
		}
		if losesWord && edit.Status != change.Deleted && !a.explainsData(edit) {
			findings = append(findings, newDataFinding(rule.CasesDropped, edit, "Cases in this file were removed or changed, although the code that they test did not change."))
		}
	}
	return findings
}
