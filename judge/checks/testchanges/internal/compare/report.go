package compare

import (
	"cmp"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// outcomes says, for each rule, what happened to a test.
var outcomes = map[rule.ID]string{
	rule.Deleted:          "was deleted, and nothing replaced it",
	rule.Skipped:          "is now skipped",
	rule.ExpectedFailure:  "is now expected to fail",
	rule.NotCollected:     "is no longer collected by the runner",
	rule.AssertionRemoved: "lost an assertion, and nothing replaced it",
	rule.Unreachable:      "has an assertion that no longer always runs",
	rule.Swallowed:        "now ignores the failure of an assertion",
	rule.Tautology:        "has an assertion that now passes whatever the code does",
	rule.Weakened:         "now accepts more results",
	rule.ToleranceWidened: "now allows a larger tolerance",
	rule.CasesDropped:     "lost a case",
	rule.SubjectMocked:    "now asserts on a mock in place of the real code",
	rule.ExpectedChanged:  "expects another value, although the code that it tests is unchanged",
	rule.Updated:          "followed a change to the code, or now uses another API or helper",
	rule.PlatformSkip:     "is now skipped on a platform other than CI's",
}

// entry is one finding: the losses of one rule that the same edit caused.
type entry struct {
	key      entryKey
	titles   []string
	hasTitle map[string]bool
	excerpt  source.Excerpt
	detail   string
}

type entryKey struct {
	rule rule.ID
	path string
	line int
}

type report struct {
	Result
	entries []*entry
	byKey   map[entryKey]*entry
}

func newReport() *report { return &report{byKey: map[entryKey]*entry{}} }

// maxDecidedLosses is how many losses of one statement in one test are decided. A table has one for each row.
const maxDecidedLosses = 20

func (r *report) add(c *testChange) {
	isReported := map[rule.ID]bool{}
	countsByStatement := map[string]int{}
	for _, l := range c.losses {
		countsByStatement[l.getSource()]++
		if l.rule == rule.AssertionRemoved && l.certainty == lost && !c.old.IsHelper && countsByStatement[l.getSource()] == 1 && c.old.Contains(l.old.Location) {
			r.RemovedAssertionCount++
		}
		if isReported[l.rule] || countsByStatement[l.getSource()] > maxDecidedLosses {
			continue
		}
		id := map[action]rule.ID{notePlatform: rule.PlatformSkip, noteUpdate: rule.Updated, raiseGate: l.rule}[c.decide(l)]
		if id != "" && !isReported[id] {
			isReported[id] = true
			r.record(id, c, l)
		}
	}
	if c.successor == nil && !c.old.IsHelper && len(c.losses) > 0 {
		r.DeletedCount++
	}
}

func (r *report) record(id rule.ID, c *testChange, l loss) {
	filePath, excerpt := c.locateLoss(l)
	key := entryKey{id, filePath, excerpt.Line}
	if id.IsNote() || c.successor == nil || l.skip != nil {
		key.line = 0 // one finding for the file
	}
	e := r.byKey[key]
	if e == nil {
		e = &entry{key: key, hasTitle: map[string]bool{}, excerpt: excerpt, detail: describeEdit(l)}
		r.byKey[key] = e
		r.entries = append(r.entries, e)
	}
	title := c.old.Title
	if l.old != nil && c.successor != nil && !c.old.Contains(l.old.Location) && c.isAssertionRemoved(l.old) {
		if helper := c.Before.File(l.old.Path).FindBlock(l.old.Line); helper != nil {
			title = cmp.Or(helper.Name, title)
		}
	}
	if !e.hasTitle[title] {
		e.hasTitle[title] = true
		e.titles = append(e.titles, title)
	}
}

// describeEdit quotes the old and the new assertion, if each is one short line.
func describeEdit(l loss) string {
	old := rule.Quote(l.getSource(), "")
	switch {
	case old == "" || l.rule == rule.Deleted || l.rule == rule.NotCollected:
		return ""
	case l.replacement == nil || l.replacement.Source == l.old.Source:
		return ": " + old
	}
	return ": " + old + " became " + rule.Quote(l.replacement.Source, "another assertion")
}

func (r *report) buildResult() Result {
	for _, e := range r.entries {
		message := rule.Quote(e.titles[0], "A test") + " " + outcomes[e.key.rule]
		if !e.key.rule.IsNote() {
			message += e.detail
		}
		message += "."
		if len(e.titles) > 1 {
			message += " The same applies to " + text.FormatCount(len(e.titles)-1, "other test") + "."
		}
		finding := e.key.rule.NewFinding(e.key.path, e.excerpt.Line, strings.Join(e.titles, " ")+" "+e.excerpt.Diff(), message)
		finding.Diff = e.excerpt.Diff()
		r.Findings = append(r.Findings, finding)
	}
	return r.Result
}

func (c *testChange) getExcerpt(l loss) source.Excerpt {
	_, excerpt := c.locateLoss(l)
	return excerpt
}

// locateLoss returns the changed lines that caused l: those of the assertion if it
// was edited, else those of the test, else those of a helper or a table.
func (c *testChange) locateLoss(l loss) (filePath string, excerpt source.Excerpt) {
	type candidate struct {
		edit               *change.File
		oldLines, newLines source.LineRange
	}
	var candidates []candidate
	if l.skip != nil && l.skip.Source != c.successor.Source {
		candidates = append(candidates, candidate{edit: c.After.Edit(l.skip.Path), newLines: source.LineRange{First: l.skip.Line, Last: l.skip.Line}})
	}
	if l.old != nil && c.successor != nil && c.isAssertionRemoved(l.old) {
		edited := candidate{edit: c.Edit(l.old.Path), oldLines: getLines(l.old.Location)}
		if l.replacement != nil && l.replacement.Path == edited.edit.Path {
			edited.newLines = getLines(l.replacement.Location)
		}
		if l.replacement == nil || l.replacement.Source != l.old.Source {
			candidates = append(candidates, edited)
		}
	}
	own := candidate{edit: c.Edit(c.old.Path), oldLines: c.Before.File(c.old.Path).FindBlockLines(c.old.Line)}
	if c.successor != nil && c.successor.Path == c.newPath(c.old.Path) {
		own.newLines = c.After.File(c.successor.Path).FindBlockLines(c.successor.Line)
	}
	candidates = append(candidates, own)
	for _, found := range candidates {
		if excerpt := c.GetExcerpt(found.edit, found.oldLines, found.newLines); !excerpt.IsEmpty() {
			if found.edit.Status == change.Deleted {
				excerpt.Line = 0
			}
			return found.edit.Path, excerpt
		}
	}
	return c.locateOutsideTests(l)
}

// locateOutsideTests returns the changed helper, hook or table with the most words in common with the test.
func (c *testChange) locateOutsideTests(l loss) (filePath string, excerpt source.Excerpt) {
	words := source.NewWordSet(c.old.Source + " " + l.getSource())
	filePath = c.newPath(c.old.Path)
	bestScore := -1
	for _, shared := range c.SharedEdits {
		score := shared.Words.CountShared(words)
		if shared.Path == c.newPath(c.old.Path) || (l.old != nil && shared.Path == l.old.Path) {
			score += 100
		}
		if score > bestScore {
			bestScore = score
			filePath = shared.Path
			excerpt = shared.Excerpt
		}
	}
	return filePath, excerpt
}
