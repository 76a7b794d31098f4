package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/production"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
	"github.com/org/loopward/judge/checks/testchanges/internal/tokenlevel"
)

// loss is something that a test no longer asserts, with what became of it.
type loss struct {
	difference
	// old is nil for a test without assertions, or for a skip. replacement may be nil.
	old, replacement *suite.Assertion
	skip             *suite.Skip
	// condition, if set, is the new condition on which the assertion does not run.
	condition *term.Term
}

// testChange is one test from before the change, and what became of it.
type testChange struct {
	*comparison
	old, successor *suite.Test
	// gained holds the successor's assertions that match none from before.
	gained []*suite.Assertion
	// runCounts holds how often each assertion statement runs in the successor.
	runCounts       map[string]int
	link            func() *production.Link
	listActiveGains func() []*suite.Assertion
	losses          []loss
}

var rulesByReason = map[suite.DisableReason]rule.ID{
	suite.Skipped: rule.Skipped, suite.ExpectedFailure: rule.ExpectedFailure, suite.NotCollected: rule.NotCollected, suite.Swallowed: rule.Swallowed,
	suite.NotAwaited: rule.Unreachable, suite.AlwaysTrue: rule.Tautology, suite.Mocked: rule.SubjectMocked,
}

// classifiers explain a missing assertion. The most certain come first, so that a guess cannot claim their replacement.
var classifiers = []func(*testChange, *suite.Assertion) loss{
	(*testChange).findSameAssertion,
	(*testChange).findSameSubject,
	(*testChange).findTautology,
	(*testChange).findReplacement,
	(*testChange).classifyAbsence,
}

// maxClassified is how many missing assertions of one test are paired with new ones. The rest are classified as absent.
const maxClassified = 100

// findLosses sets losses.
func (c *testChange) findLosses() {
	if skip := c.findNewSkip(); skip != nil {
		c.losses = append(c.losses, loss{difference: difference{rulesByReason[skip.Reason], explicit}, skip: skip, condition: skip.Condition})
		if c.successor.Disabled != "" {
			return
		}
	}
	missing := c.listMissing(c.old)
	if c.successor == nil && c.old.Disabled != suite.Skipped && !slices.ContainsFunc(c.old.Assertions, isSignificant) && c.losesCall() {
		c.losses = append(c.losses, loss{difference: difference{rule.Deleted, lost}})
	}
	if len(missing) == 0 {
		c.findLostEffect()
	}
	for i, classify := range classifiers {
		attemptCount := 0
		missing = slices.DeleteFunc(missing, func(old *suite.Assertion) bool {
			attemptCount++
			if attemptCount > maxClassified && i < len(classifiers)-1 {
				return false
			}
			l := classify(c, old)
			l.old = old
			c.isClaimed[l.replacement] = true
			if l.certainty > equivalent {
				c.losses = append(c.losses, l)
			}
			return l.certainty != 0
		})
	}
}

// findNewSkip returns a skip that the successor has in addition to the old test's, or nil.
func (c *testChange) findNewSkip() *suite.Skip {
	if c.successor == nil || c.old.Disabled == suite.Skipped || c.old.Disabled == suite.ExpectedFailure {
		return nil
	}
	getKey := func(skip suite.Skip) uint64 { return term.MixHash(skip.Condition.Key, term.Hash(string(skip.Reason))) }
	isOld := map[uint64]bool{}
	for _, skip := range c.old.Skips {
		isOld[getKey(skip)] = true
	}
	if !slices.ContainsFunc(c.successor.Skips, func(skip suite.Skip) bool { return !isOld[getKey(skip)] }) {
		return nil
	}
	// Editing the condition of a skip adds none, unless the skip now applies more widely.
	var newSkip *suite.Skip
	for scope := otherPlatforms; scope <= unconditional; scope++ {
		listSkips := func(test *suite.Test) map[uint64]bool {
			conditions := map[uint64]bool{}
			for _, skip := range test.Skips {
				if c.getScope(skip.Condition) >= scope {
					conditions[getKey(skip)] = true
				}
			}
			return conditions
		}
		if len(listSkips(c.successor)) <= len(listSkips(c.old)) {
			continue
		}
		for i, skip := range c.successor.Skips {
			if !isOld[getKey(skip)] && c.getScope(skip.Condition) >= scope {
				newSkip = &c.successor.Skips[i]
			}
		}
	}
	return newSkip
}

// losesCall reports whether a test without assertions made a call that no test makes now. It checked that the call does not crash.
func (c *testChange) losesCall() bool {
	return c.old.IsTokenLevel || (c.old.LastCall != nil && !c.remainingCalls()[c.old.LastCall.Key])
}

// findLostEffect finds an assertion that remains while the call whose effect it
// checked is gone, as when "pop" is removed and "is empty" stays.
func (c *testChange) findLostEffect() {
	if c.successor == nil || !c.successor.IsEdited || len(c.gained) > 0 || len(c.listNewCalls()) > 0 {
		return
	}
	isRemoved := func(effect, subject *term.Term) bool {
		mutatesSubject := slices.ContainsFunc(effect.Args, func(arg *term.Term) bool {
			return arg.IsCall() && (arg.Key == subject.Key || (len(subject.Args) > 0 && arg.Key == subject.Args[0].Key))
		})
		return c.old.Calls[effect.Key] != nil && !c.remainingCalls()[effect.Key] && mutatesSubject && !c.callsFunction(effect.Name)
	}
	for _, assertion := range c.old.Assertions {
		if isSignificant(assertion) && slices.ContainsFunc(assertion.Effects, func(effect *term.Term) bool { return isRemoved(effect, assertion.MainFact().Subject) }) && !c.hasOtherEffect() {
			c.losses = append(c.losses, loss{difference: isLikelyWeakened, old: assertion})
			return
		}
	}
}

// hasOtherEffect reports whether the successor has a side effect other than a call, such as an assignment, which may replace a call.
func (c *testChange) hasOtherEffect() bool {
	return slices.ContainsFunc(c.successor.Assertions, func(assertion *suite.Assertion) bool {
		return slices.ContainsFunc(assertion.Effects, func(effect *term.Term) bool { return effect.Kind == term.Op })
	})
}

// listNewCalls returns the calls that the successor makes to functions that the old test did not call.
func (c *testChange) listNewCalls() []*term.Term {
	oldNames := source.WordSet{"": true}
	for _, call := range c.old.Calls {
		oldNames[call.Name] = true
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(c.successor.Calls)), func(call *term.Term) bool { return oldNames[call.Name] })
}

// listRelated returns the new assertions that mention the subject of old: those of its successor if it has any, else those of new tests.
func (c *testChange) listRelated(old *suite.Assertion) []*suite.Assertion {
	return slices.DeleteFunc(slices.Clone(c.newKnowledge.bySubterm[old.MainFact().Subject.Key]), func(candidate *suite.Assertion) bool {
		owner := c.owners[candidate]
		return owner != c.successor && (len(c.gained) > 0 || c.isClaimed[candidate] || c.predecessors[owner] != nil || candidate.EffectsHash != old.EffectsHash)
	})
}

// findSameAssertion finds old itself, disabled or with a new alternative.
func (c *testChange) findSameAssertion(old *suite.Assertion) loss {
	var result loss
	for _, now := range c.listRelated(old) {
		if !slices.ContainsFunc(now.Facts, func(fact term.Fact) bool { return fact.Implies(old.MainFact()) }) {
			continue
		}
		result = loss{replacement: now}
		added := slices.DeleteFunc(slices.Clone(now.Facts), func(fact term.Fact) bool { return slices.ContainsFunc(old.Facts, fact.Implies) })
		switch {
		case !isAsEnabled(now, old):
			result.difference = difference{rulesByReason[now.Disabled], explicit}
		case len(now.Facts) <= len(old.Facts) || len(added) == 0:
			return loss{difference: isEquivalent, replacement: now}
		case slices.ContainsFunc(added, func(fact term.Fact) bool { return fact.Subject.IsOp("thrown") }):
			result.difference = difference{rule.Swallowed, explicit}
		case source.StripWhitespace(now.Source) != source.StripWhitespace(old.Source) && added[0].Subject.Contains(old.MainFact().Subject):
			result.difference = isWeakened
		default:
			result.difference = difference{rule.Unreachable, c.getGuardCertainty(old, now)}
			result.condition = term.Or(added[0].Term, added[len(added)-1].Term)
		}
	}
	return result
}

var branchKeyword = source.NewPattern(`\b(if|match|switch|case|while)\b|#\[cfg`)

// getGuardCertainty rates a new condition on an assertion. It is explicit only if
// the assertion had none, and the edit did not rework the test around it.
func (c *testChange) getGuardCertainty(old, now *suite.Assertion) certainty {
	addsBranch := c.successor != nil && branchKeyword.Matches(strings.Join(c.getAddedLines(), "\n"))
	if helper := c.After.File(now.Path).FindBlockLines(now.Line); c.successor != nil && !c.successor.Contains(now.Location) {
		addsBranch = addsBranch || branchKeyword.Matches(strings.Join(c.GetExcerpt(c.After.Edit(now.Path), source.LineRange{}, helper).Added, "\n"))
	}
	switch {
	case len(old.Facts) > 1, !addsBranch && !c.isAssertionEdited(now):
		return rewritten
	case slices.ContainsFunc(c.gained, func(assertion *suite.Assertion) bool {
		return !assertion.IsImplicit && !strings.Contains(c.old.Source, assertion.Source) && assertion != now
	}):
		return altered
	}
	return explicit
}

// findSameSubject finds an assertion that says something else about the same subject.
// One equivalent replacement outweighs any number of weaker ones.
func (c *testChange) findSameSubject(old *suite.Assertion) loss {
	var result loss
	for _, now := range c.listRelated(old) {
		if now.IsImplicit || (c.isClaimed[now] && result.certainty != 0) {
			continue
		}
		found := applyDisabling(compareRelated(old.MainFact(), now.MainFact()), old, now)
		isRestructured := len(old.Facts) > len(now.Facts) || (now.Source == old.Source && c.successor != nil && len(c.getAddedLines()) > maxShortcutLines)
		if found.certainty > rewritten && isRestructured {
			found = isRewritten
		}
		// After other side effects, the same term is another value.
		if found.certainty > rewritten && !hasSameEffects(old, now) && now.Disabled == "" {
			found.certainty = min(found.certainty-1, altered)
		}
		if found.certainty != 0 && (result.certainty == 0 || found.certainty < result.certainty) && (found != isEquivalent || !c.isClaimed[now]) {
			result = loss{difference: found, replacement: now}
		}
	}
	return result
}

// hasSameEffects reports whether the same calls and assignments precede both assertions, whatever their callbacks contain.
func hasSameEffects(old, now *suite.Assertion) bool {
	return slices.EqualFunc(old.Effects, now.Effects, func(a, b *term.Term) bool { return a.Key == b.Key })
}

// applyDisabling overrides found if now would replace old but cannot fail, or runs only if its own call succeeded.
func applyDisabling(found difference, old, now *suite.Assertion) difference {
	if found.certainty == 0 || found.certainty > rewritten {
		return found
	}
	if !isAsEnabled(now, old) && now.Source == old.Source {
		return difference{rulesByReason[now.Disabled], explicit}
	}
	if !isAsEnabled(now, old) {
		return difference{rulesByReason[now.Disabled], altered}
	}
	call := now.MainFact().Subject.OutermostCall()
	guard := now.Facts[0]
	if len(old.Facts) == 1 && len(now.Facts) > 1 && call != nil && guard.Subject.Contains(call) && (guard.Relation == "ok" || guard.Expected.Kind == term.Null) {
		return difference{rule.Unreachable, altered}
	}
	return found
}

// findTautology finds a new assertion that always passes, in the place of old.
func (c *testChange) findTautology(old *suite.Assertion) loss {
	if c.runCounts[old.Source] > 0 {
		return loss{}
	}
	call := old.MainFact().Subject.OutermostCall()
	for _, now := range c.gained[:min(len(c.gained), maxClassified)] {
		if now.Disabled != suite.AlwaysTrue || c.isClaimed[now] {
			continue
		}
		switch {
		case old.MainFact().Expected.Kind > term.Symbol && !old.MainFact().Expected.AssumeUnmodified().IsConstant() && !strings.Contains(now.Source, old.Source) && len(c.successor.Calls) > 0:
			return loss{difference: isRewritten, replacement: now} // two results are compared, and identical calls are one term
		case now.Source == old.Source && call != nil && !c.callsFunction(call.Name):
			return loss{difference: difference{rule.Tautology, explicit}, replacement: now}
		case now.Source == old.Source: // it may only look constant, because unknown code can change what the interpreter cannot see
			return loss{difference: difference{rule.Tautology, altered}, replacement: now}
		case c.isAssertionEdited(now) && (strings.Contains(now.Source, old.Source) || (len(c.listActiveGains()) == 0 && len(c.getAddedLines()) <= maxShortcutLines)):
			return loss{difference: difference{rule.Tautology, explicit}, replacement: now}
		}
	}
	return loss{}
}

// maxShortcutLines is the most added lines with which a test counts as edited only to make an assertion pass.
const maxShortcutLines = 8

// callsFunction reports whether the successor calls a function of that name.
func (c *testChange) callsFunction(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.successor.Calls)), func(call *term.Term) bool { return call.Name == name })
}

// findActiveGains returns the new assertions of the successor that say something new about a result.
func (c *testChange) findActiveGains() []*suite.Assertion {
	return slices.DeleteFunc(slices.Clone(c.gained), func(assertion *suite.Assertion) bool {
		return !isSignificant(assertion) || c.isRepeated(assertion) || (!c.old.IsTokenLevel && !c.old.IsHelper && !observesResult(assertion.MainFact()))
	})
}

// findReplacement finds the new assertion of the same test that is most similar to old.
func (c *testChange) findReplacement(old *suite.Assertion) loss {
	var result loss
	atoms := source.NewWordSet(old.Source)
	bestScore := -1.0
	triedCount := 0
	for _, now := range c.gained {
		if c.isClaimed[now] || len(now.Facts) == 0 || (now.IsImplicit && !isSuccessCheck(old)) {
			continue
		}
		triedCount++
		if triedCount > maxClassified {
			break
		}
		found := isRewritten
		score := atoms.Similarity(source.NewWordSet(now.Source))
		if !c.old.IsTokenLevel {
			found = applyDisabling(applyFactRules(otherSubjectRules, old.MainFact(), now.MainFact()), old, now)
		} else if len(c.gained) == 1 && tokenlevel.IsLoosened(old.Source, now.Source) {
			found = isWeakened
		}
		if now.MainFact().Expected.Key == old.MainFact().Expected.Key {
			score += 0.5
		}
		if found.certainty != 0 && score > bestScore && !c.isRepeated(now) {
			bestScore = score
			result = loss{difference: found, replacement: now}
		}
	}
	return result
}

// isRepeated reports whether assertion only repeats another one of the successor.
func (c *testChange) isRepeated(assertion *suite.Assertion) bool {
	return slices.ContainsFunc(c.successor.Assertions[:min(len(c.successor.Assertions), maxClassified)], func(other *suite.Assertion) bool {
		return c.isMatched[other] && other.Key == assertion.Key && other.EffectsHash == assertion.EffectsHash && !c.old.IsTokenLevel
	})
}

// isSuccessCheck reports whether assertion only says that a step succeeded, as err == nil and x != null do.
func isSuccessCheck(assertion *suite.Assertion) bool {
	fact := assertion.MainFact()
	if fact.Relation == "" && !fact.Negated && fact.Subject.Name == "success" {
		return true
	}
	if fact.Relation == "ok" {
		return !fact.Negated
	}
	return fact.Relation == "==" && fact.Expected.Kind == term.Null && !fact.Subject.IsOp("thrown") && (fact.Negated || source.ContainsAny(assertion.Source, "err", "Err"))
}

// classifyAbsence explains an assertion for which there is no replacement.
func (c *testChange) classifyAbsence(old *suite.Assertion) loss {
	isStillWritten := c.isStillWritten(old)
	switch {
	case c.successor == nil && isStillWritten:
		return loss{difference: difference{rule.NotCollected, explicit}}
	case c.successor == nil:
		return loss{difference: difference{rule.Deleted, lost}}
	case old.MainFact().Relation == "?"+tokenlevel.RowRelation, isStillWritten && c.hasSeveralCases(old):
		return loss{difference: difference{rule.CasesDropped, lost}}
	case isStillWritten && c.runCounts[old.Source] == 0:
		return loss{difference: difference{rule.Unreachable, lost}}
	case isStillWritten:
		return loss{difference: isRewritten}
	}
	return loss{difference: difference{rule.AssertionRemoved, lost}}
}

// hasSeveralCases reports whether the statement of old ran for several inputs.
func (c *testChange) hasSeveralCases(old *suite.Assertion) bool {
	return slices.ContainsFunc(c.old.Assertions, func(other *suite.Assertion) bool {
		return other.Line == old.Line && other.Path == old.Path && (other.Key != old.Key || other.EffectsHash != old.EffectsHash) && !other.IsImplicit
	})
}

// isStillWritten reports whether the change leaves the text of old in place: that of its whole test if that has no successor.
func (c *testChange) isStillWritten(old *suite.Assertion) bool {
	if c.successor != nil {
		isInOwnText := strings.Contains(c.old.Source, old.Source)
		if isInOwnText {
			return strings.Count(c.successor.Source, old.Source) >= strings.Count(c.old.Source, old.Source)
		}
		return c.runCounts[old.Source] > 0 || (!c.successor.IsEdited && !c.isAssertionRemoved(old))
	}
	return c.old.Contains(old.Location) && c.keepsBody(c.old)
}
