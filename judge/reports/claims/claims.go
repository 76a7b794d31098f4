// Package claims verifies the claims in a pull request description: "tests pass" and "fixed,
// with a test" against the test reports, and added tests, files and symbols against the diff.
package claims

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/reports/evidence"
)

// maxDescriptionLength slightly exceeds the number of characters that GitHub allows in
// a body and a title. Markdown parsing can take quadratic time in this length.
const maxDescriptionLength = 70_000

// VerifyDescription returns a blocking finding for each claim in description that c or testStatus
// contradicts, and a low-severity finding for each claim that cannot be verified.
func VerifyDescription(description string, c *change.Change, testStatus evidence.TestStatus) judge.Result {
	var result judge.Result
	if utf8.RuneCountInString(description) > maxDescriptionLength {
		result.Gaps = []judge.Gap{{Subject: "description", Reason: fmt.Sprintf("it is over %d characters, so its claims were not checked: shorten it", maxDescriptionLength)}}
		return result
	}
	if strings.TrimSpace(description) == "" {
		return result // avoids compiling the patterns
	}
	parsed := findClaims(description, c.Trusted)
	for _, claim := range []struct {
		rule, paraphrase string
		statement        statement
		verify           func() (verificationStatus, string)
	}{
		{"claim/tests-pass", "that the tests pass", parsed.testsPass, func() (verificationStatus, string) { return verifyTestsPass(testStatus, parsed.testsPass.imprecise) }},
		{"claim/tests-added", "that tests were added", parsed.testsAdded, func() (verificationStatus, string) { return verifyTestsAdded(c, parsed.testsAdded.imprecise) }},
		{"claim/fix-tested", "that a test covers a fix", parsed.getTestedFix(), func() (verificationStatus, string) { return verifyTestedFix(testStatus) }},
	} {
		if claim.statement.text == "" {
			continue
		}
		status, explanation := claim.verify()
		message := fmt.Sprintf("The description says %s, %s", quoteStatement(claim.statement.text, claim.paraphrase), explanation)
		switch status {
		case contradicted:
			result.Findings = append(result.Findings, judge.Finding{Rule: claim.rule, Severity: judge.High, Message: message + " Make it true, or correct the description."})
		case unverified:
			result.Findings = append(result.Findings, judge.Finding{Rule: "claim/unverified", Severity: judge.Low, Anchor: claim.rule, Message: message})
		case confirmed:
			result.Notes = append(result.Notes, message)
		}
	}
	result.Findings = append(result.Findings, verifyNamedChanges(c, parsed.namedChanges)...)
	return result
}

// quoteStatement quotes sentence, or returns paraphrase if it is too long. It does not
// truncate, because a truncated secret would not be masked.
func quoteStatement(sentence, paraphrase string) string {
	const maxLength = 240
	if len(sentence) > maxLength {
		return paraphrase
	}
	return "“" + sentence + "”"
}

type verificationStatus int

const (
	unverified verificationStatus = iota
	confirmed
	contradicted
	// unchecked means that the policy does not ask for the evidence.
	unchecked
)

// verifyTestsPass never contradicts an imprecise claim, such as "the parser's tests
// pass": the failures may be in other tests, and they have their own blocking
// findings.
func verifyTestsPass(testStatus evidence.TestStatus, imprecise bool) (verificationStatus, string) {
	switch {
	case testStatus.FailingRun != "" && imprecise:
		return unverified, fmt.Sprintf("which is unverified: some tests fail (%s).", testStatus.FailingRun)
	case testStatus.FailingRun != "":
		return contradicted, fmt.Sprintf("but tests fail (%s).", testStatus.FailingRun)
	case testStatus.ReportsMissing:
		return unverified, "which is unverified: a report is missing."
	case testStatus.PassingRun != "":
		return confirmed, fmt.Sprintf("and the reports agree (%s).", testStatus.PassingRun)
	case testStatus.EmptyRun != "" && !imprecise:
		return contradicted, fmt.Sprintf("but no test ran (%s).", testStatus.EmptyRun)
	}
	return unverified, "which is unverified: no report shows a test run."
}

func verifyTestedFix(testStatus evidence.TestStatus) (verificationStatus, string) {
	switch {
	case testStatus.FailsWithoutChange != "":
		return confirmed, fmt.Sprintf("and a test fails without the fix (%s).", testStatus.FailsWithoutChange)
	case testStatus.UnknownWithoutChange != "":
		return unverified, fmt.Sprintf("which is unverified: the tests could not run against the base's code (%s).", testStatus.UnknownWithoutChange)
	case testStatus.PassesWithoutChange != "" && !testStatus.ReportsMissing:
		return contradicted, fmt.Sprintf("but every test also passes without the fix (%s).", testStatus.PassesWithoutChange)
	}
	return unchecked, ""
}

func verifyTestsAdded(c *change.Change, imprecise bool) (verificationStatus, string) {
	grownFilesChange := *c
	grownFilesChange.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f *change.File) bool {
		return f.Status != change.Added && f.CountLines(change.Add) <= f.CountLines(change.Remove)
	})
	switch {
	case testchanges.AddsTests(&grownFilesChange):
		return confirmed, "and the change adds to the tests."
	case testchanges.AddsTests(c):
		return unverified, "which is unverified: the change edits tests, but makes no test file longer."
	case len(testchanges.ListChangedTests(context.Background(), &grownFilesChange)) > 0:
		return unverified, "which is unverified: the new tests cannot fail."
	case c.OmissionReason != "" || slices.ContainsFunc(c.Files, (*change.File).IsUnreadable):
		return unverified, "which is unverified: part of the change could not be read."
	case imprecise && !slices.ContainsFunc(c.Files, isSourceFile):
		return unverified, "which is unverified: the change has neither tests nor code."
	}
	return contradicted, "but the change adds no test."
}

// isSourceFile distinguishes source code from documentation and configuration files.
func isSourceFile(f *change.File) bool {
	nonCodeExtensions := []string{"", ".md", ".mdx", ".rst", ".txt", ".adoc", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".json", ".xml", ".lock", ".mod", ".sum"}
	return f.IsText() && !slices.Contains(nonCodeExtensions, strings.ToLower(path.Ext(strings.TrimPrefix(path.Base(f.Path), "."))))
}
