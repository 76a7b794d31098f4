package claims

import "strings"

// parseClaims returns the claims in sentence. checked is true if sentence is in a
// checked box. The text of an absent claim is empty.
func parseClaims(sentence string, checked bool) (found statements) {
	patterns := getClaimPatterns()
	normalized := patterns.quoted.ReplaceAllStringFunc(sentence, replaceQuotation)
	normalized = strings.Join(strings.Fields(normalized), " ")
	normalized = patterns.dash.ReplaceAllString(normalized, "$1: ")
	if checked {
		normalized = patterns.taskPrefix.ReplaceAllString(normalized, "")
		// Require a quoted command: "[x] Tests" may also mean that tests were written.
		if strings.Contains(sentence, "`") {
			normalized = patterns.completedTask.ReplaceAllString(normalized, "$1 pass")
		}
	}
	for _, clause := range patterns.clauseSeparator.Split(normalized, -1) {
		for _, pattern := range patterns.testsPass {
			if match := pattern.FindStringIndex(clause); match != nil && isAsserted(clause, match[0]) {
				found.testsPass.updateIfStronger(statement{sentence, !patterns.fullSuitePrefix.MatchString(clause[:match[0]]) || mentionsFailure(normalized)})
			}
		}
		if match := patterns.fix.FindStringIndex(clause); match != nil && isAsserted(clause, match[0]) && !patterns.nonBehavioralFix.MatchString(clause[match[0]:]) {
			found.fix = statement{text: sentence}
		}
		if match := patterns.regressionTest.FindStringIndex(clause); match != nil && isAsserted(clause, match[0]) {
			found.regressionTest = statement{text: sentence}
		}
		for _, pattern := range patterns.testsAdded {
			match := pattern.FindStringSubmatchIndex(clause)
			// "The added tests" refers to tests that may come from another change.
			if match == nil || !isAsserted(clause, match[0]) || patterns.testJob.MatchString(clause) || strings.HasSuffix(strings.ToLower(clause[:match[0]]), "the ") {
				continue
			}
			qualifier := patterns.secondObject.ReplaceAllString(clause[match[2]:match[3]], "")
			if isGeneric := patterns.genericQualifier.MatchString(qualifier) && !strings.HasSuffix(qualifier, "and "); isGeneric || !patterns.invalidQualifier.MatchString(qualifier) {
				found.testsAdded.updateIfStronger(statement{sentence, !isGeneric})
				if strings.Contains(strings.ToLower(qualifier), "regression") {
					found.regressionTest = statement{text: sentence}
				}
			}
		}
	}
	return found
}

// replaceQuotation removes quoted text, which is not a claim. It replaces a quoted
// test command with runnerPlaceholder, because "`go test` passes" is a claim.
func replaceQuotation(quoted string) string {
	switch runner := getClaimPatterns().testCommand.FindStringSubmatch(quoted); {
	case runner == nil:
		return " `` "
	case getClaimPatterns().testFilter.MatchString(runner[1]):
		return "some " + runnerPlaceholder
	}
	return runnerPlaceholder
}

// mentionsFailure reports whether sentence states that some tests fail or that only
// some pass.
func mentionsFailure(sentence string) bool {
	patterns := getClaimPatterns()
	ratio := patterns.ratio.FindStringSubmatch(sentence)
	return (ratio != nil && ratio[1] != ratio[2]) || patterns.failureMention.MatchString(patterns.negatedFailure.ReplaceAllString(sentence, ""))
}

// isAsserted reports whether the claim at byte offset in clause is not negated,
// hedged, conditional or deferred.
func isAsserted(clause string, offset int) bool {
	patterns := getClaimPatterns()
	before := patterns.negatedFailure.ReplaceAllString(clause[:offset], "")
	claim := clause[offset:]
	phrase := before
	if !patterns.imperative.MatchString(claim) { // in "did not fix it and add tests", "not" applies to both verbs
		phrase = patterns.phraseEnd.ReplaceAllString(before, "")
	}
	return !patterns.hypothetical.MatchString(before) && !patterns.negation.MatchString(phrase) &&
		!patterns.retraction.MatchString(claim) && !patterns.hedge.MatchString(patterns.subordinateClause.ReplaceAllString(claim, ""))
}
