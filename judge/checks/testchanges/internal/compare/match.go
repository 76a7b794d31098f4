package compare

import (
	"cmp"
	"slices"
	"sync"

	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
)

// matching pairs the tests and assertions before a change with those after it.
// An assertion may move anywhere within the change, so a rename loses nothing.
type matching struct {
	before, after []*suite.Test
	// newPath returns the path that a file has after the change.
	newPath func(oldPath string) string
	// successors maps a test to what it became, and predecessors back.
	successors, predecessors map[*suite.Test]*suite.Test
	// isMatched holds the assertions of either side that are accounted for.
	isMatched map[*suite.Assertion]bool
	// candidates holds the tests after the change that are new or have new assertions, by position.
	candidates []*suite.Test
	words      map[*suite.Test]source.WordSet
}

func newMatching(before, after []*suite.Test, newPath func(string) string) *matching {
	m := &matching{
		before: before, after: after, newPath: newPath, words: map[*suite.Test]source.WordSet{},
		successors: map[*suite.Test]*suite.Test{}, predecessors: map[*suite.Test]*suite.Test{}, isMatched: map[*suite.Assertion]bool{},
	}
	m.pairTestsByName()
	m.pairAssertions(sameEffects | sameTest)
	m.pairAssertions(sameTest)
	m.pairAssertions(sameEffects)
	m.pairTestsBySimilarity()
	m.pairAssertions(sameTest)
	m.pairAssertions(0)
	m.matchDuplicates()
	m.matchImplied()
	return m
}

// isSignificant reports whether the loss of assertion would matter. One that only
// seems disabled may run under settings that are unknown here.
func isSignificant(assertion *suite.Assertion) bool {
	return !assertion.IsImplicit && len(assertion.Facts) > 0 && slices.Contains([]suite.DisableReason{"", suite.Mocked, suite.NotCollected}, assertion.Disabled)
}

// isAsEnabled reports whether candidate can fail the suite whenever old could.
func isAsEnabled(candidate, old *suite.Assertion) bool {
	return candidate.Disabled == "" || candidate.Disabled == old.Disabled
}

// listUnmatched returns the assertions of test, which may be nil, that are not accounted for.
func (m *matching) listUnmatched(test *suite.Test) []*suite.Assertion {
	if test == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(test.Assertions), func(assertion *suite.Assertion) bool { return m.isMatched[assertion] })
}

func (m *matching) listMissing(test *suite.Test) []*suite.Assertion {
	return slices.DeleteFunc(m.listUnmatched(test), func(assertion *suite.Assertion) bool { return !isSignificant(assertion) })
}

func (m *matching) pair(old, successor *suite.Test) {
	m.successors[old] = successor
	m.predecessors[successor] = old
}

func (m *matching) pairTestsByName() {
	type identity struct {
		path, group, name string
		isHelper          bool
	}
	for _, identify := range []func(filePath string, test *suite.Test) identity{
		func(filePath string, test *suite.Test) identity {
			return identity{filePath, test.Group, test.Name + test.Source, test.IsHelper}
		},
		func(filePath string, test *suite.Test) identity {
			return identity{filePath, test.Group, test.Name, test.IsHelper}
		},
		func(filePath string, test *suite.Test) identity {
			return identity{filePath, "", test.Name, test.IsHelper}
		},
		func(_ string, test *suite.Test) identity { return identity{"", "", test.Name, test.IsHelper} },
	} {
		candidates := map[identity][]*suite.Test{}
		for _, test := range m.after {
			if id := identify(test.Path, test); m.predecessors[test] == nil {
				candidates[id] = append(candidates[id], test)
			}
		}
		for _, test := range m.before {
			if id := identify(m.newPath(test.Path), test); m.successors[test] == nil && len(candidates[id]) > 0 {
				m.pair(test, candidates[id][0])
				candidates[id] = candidates[id][1:]
			}
		}
	}
}

// constraint says what must agree between two assertions besides their facts.
type constraint uint8

const (
	sameEffects constraint = 1 << iota
	sameTest
)

type assertionKey struct {
	facts, effects uint64
	test           *suite.Test
	source         string
	disabled       suite.DisableReason
}

func (m *matching) pairAssertions(constraints constraint) {
	getKey := func(assertion *suite.Assertion, test *suite.Test) assertionKey {
		key := assertionKey{facts: assertion.Key, disabled: assertion.Disabled}
		if constraints&sameEffects != 0 {
			key.effects = assertion.EffectsHash
		}
		if constraints&sameTest != 0 {
			key.test = test
		}
		if len(assertion.Facts) == 0 {
			key.source = assertion.Source
		}
		return key
	}
	candidates := map[assertionKey][]*suite.Assertion{}
	for _, test := range m.after {
		for _, assertion := range m.listUnmatched(test) {
			key := getKey(assertion, test)
			candidates[key] = append(candidates[key], assertion)
		}
	}
	for _, test := range m.before {
		for _, old := range m.listUnmatched(test) {
			key := getKey(old, m.successors[test])
			if len(candidates[key]) == 0 {
				key.disabled = ""
			}
			if len(candidates[key]) > 0 && (constraints&sameTest != 0 || isSignificant(old)) {
				m.isMatched[old] = true
				m.isMatched[candidates[key][0]] = true
				candidates[key] = candidates[key][1:]
			}
		}
	}
}

const (
	// minSimilarity is the share of words by which a renamed test is recognized.
	minSimilarity = 0.45
	// minMergeSimilarity applies to a test that already succeeds another.
	minMergeSimilarity = 0.6
	// maxSimilarityCandidates keeps the search linear in the number of tests.
	maxSimilarityCandidates = 100
)

// pairTestsBySimilarity finds the successors of renamed tests.
func (m *matching) pairTestsBySimilarity() {
	m.candidates = slices.DeleteFunc(slices.Clone(m.after), func(test *suite.Test) bool {
		return test.IsHelper || (m.predecessors[test] != nil && len(m.listUnmatched(test)) == 0)
	})
	slices.SortStableFunc(m.candidates, func(a, b *suite.Test) int { return comparePosition(a, b.Location) })
	for _, test := range m.before {
		if m.successors[test] != nil || test.IsHelper {
			continue
		}

		var best *suite.Test
		bestSimilarity := minSimilarity
		for _, candidate := range m.listNearby(test) {
			if similarity := m.getWords(test).Similarity(m.getWords(candidate)); similarity > bestSimilarity && (m.predecessors[candidate] == nil || similarity > minMergeSimilarity) {
				best = candidate
				bestSimilarity = similarity
			}
		}
		if best != nil {
			m.pair(test, best)
		}
	}
}

func comparePosition(test *suite.Test, position suite.Location) int {
	return cmp.Or(cmp.Compare(test.Path, position.Path), cmp.Compare(test.Line, position.Line))
}

// listNearby returns the candidates that are nearest to where an old test was.
func (m *matching) listNearby(old *suite.Test) []*suite.Test {
	nearest, _ := slices.BinarySearchFunc(m.candidates, suite.Location{Path: m.newPath(old.Path), Line: old.Line}, comparePosition)
	start := max(0, min(nearest-maxSimilarityCandidates/2, len(m.candidates)-maxSimilarityCandidates))
	return m.candidates[start:min(len(m.candidates), start+maxSimilarityCandidates)]
}

func (m *matching) getWords(test *suite.Test) source.WordSet {
	if m.words[test] == nil {
		m.words[test] = source.NewWordSet(test.Title + " " + test.Source)
	}
	return m.words[test]
}

// matchDuplicates accounts for an assertion of which an exact copy remains.
func (m *matching) matchDuplicates() {
	remains := map[assertionKey]bool{}
	for _, test := range m.after {
		for _, assertion := range test.Assertions {
			if assertion.Disabled == "" && !test.IsTokenLevel {
				remains[assertionKey{facts: assertion.Key, effects: assertion.EffectsHash}] = true
			}
		}
	}
	for _, test := range m.before {
		for _, assertion := range m.listMissing(test) {
			m.isMatched[assertion] = remains[assertionKey{facts: assertion.Key, effects: assertion.EffectsHash}]
		}
	}
}

// matchImplied accounts for the assertions that follow from those of the test's successor, or from any new ones.
func (m *matching) matchImplied() {
	newKnowledgeOnce := sync.OnceValue(func() knowledge {
		var unmatched []*suite.Assertion
		for _, test := range m.after {
			unmatched = append(unmatched, m.listUnmatched(test)...)
		}
		return newKnowledge(unmatched)
	})
	for _, test := range m.before {
		missing := m.listMissing(test)
		if len(missing) == 0 || test.IsTokenLevel {
			continue
		}
		// The same fact after other side effects, as in another row of a table, is another assertion.
		isRepeated := map[uint64]bool{}
		for _, assertion := range test.Assertions {
			isRepeated[assertion.Key] = isRepeated[assertion.Key] || m.isMatched[assertion]
		}
		var own knowledge
		if successor := m.successors[test]; successor != nil {
			own = newKnowledge(successor.Assertions)
		}
		for _, assertion := range missing {
			m.isMatched[assertion] = (!isRepeated[assertion.Key] && own.implies(assertion)) || newKnowledgeOnce().implies(assertion)
		}
	}
}
