package claims

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
)

// statement is a sentence that makes a claim.
type statement struct {
	text string
	// imprecise is true for a claim that can be correct although its literal reading is
	// false: "the parser's tests pass", or "added Python 3.13 tests" for a CI job.
	imprecise bool
}

// updateIfStronger replaces s with other if s is empty, or if s is imprecise and other
// is not.
func (s *statement) updateIfStronger(other statement) {
	if other.text != "" && (s.text == "" || (s.imprecise && !other.imprecise)) {
		*s = other
	}
}

type statements struct{ testsPass, testsAdded, regressionTest, fix statement }

// descriptionClaims contains the claims of a whole description.
type descriptionClaims struct {
	statements
	namedChanges []namedChange
}

// getTestedFix returns the statement that claims a test for a fix, if there is one.
func (s statements) getTestedFix() statement {
	if s.regressionTest.text == "" && s.fix.text != "" {
		return s.testsAdded
	}
	return s.regressionTest
}

type structurePatterns struct{ sentence, wrappedLine, planHeading, checkAllInstruction *regexp.Regexp }

var getStructurePatterns = sync.OnceValue(func() structurePatterns {
	return structurePatterns{
		sentence: regexp.MustCompile(`(?:[^.!?\n]|[.!?]\S)+[.!?]?`),
		// A line that starts in lowercase continues the sentence of the previous line.
		wrappedLine: regexp.MustCompile(`([\w,])\n(\p{Ll})`),
		// The last alternative matches words that indicate a plan only if they are the entire
		// heading.
		planHeading: regexp.MustCompile(`(?im)\b(?:to ?do|follow[ -]?ups?|future|next steps?|remaining|out of scope|not (?:done|included|in this)|known issues|` +
			`acceptance criteria|definition of done|expected (?:behaviou?r|results?|outcome)|steps to|before (?:merg|submit|you|this)\w*|how to|make sure|please|original prompt)\b|` +
			`\bensure(?: that)?:|^\W*(?:the )?(?:later|before|problem(?: statement)?|goals?|(?:implementation )?plan|requirements?|acceptance|(?:\w+ )?criteria|expected|steps)\W*$`),
		checkAllInstruction: regexp.MustCompile(`(?i)\b(?:check|tick)\b[^.\n]*\b(?:anyway|even if|(?:\w+n['’]t|not) apply)`),
	}
})

// findClaims returns the most precise statement of each claim in description. It
// ignores text copied from the pull request templates in trusted.
func findClaims(description string, trusted change.Tree) descriptionClaims {
	var found descriptionClaims
	getTemplate := sync.OnceValue(func() pullRequestTemplate { return readTemplates(trusted) })
	previousHeading := ""
	for _, block := range extractProse(description) {
		if !block.checked && getStructurePatterns().planHeading.MatchString(block.heading) {
			continue
		}
		// A title can be written as a heading. A shorter heading is a template's section.
		if heading, _, _ := strings.Cut(block.heading, "\n"); heading != previousHeading && strings.Count(heading, " ") > 1 {
			found.fix.updateIfStronger(parseClaims(heading, false).fix)
			previousHeading = heading
		}
		for _, sentence := range splitSentences(block.text) {
			parsed := parseClaims(sentence, block.checked)
			namedChanges := parseNamedChanges(sentence)
			if (parsed != (statements{}) || len(namedChanges) > 0) && slices.Contains(getTemplate().sentences, strings.ToLower(sentence)) {
				if !block.checked || getTemplate().requiresAllChecked || slices.Contains(getTemplate().precheckedSentences, strings.ToLower(sentence)) {
					continue
				}
				parsed.testsAdded.imprecise = true // authors also check this box for a typo fix
				namedChanges = nil
			}
			found.testsPass.updateIfStronger(parsed.testsPass)
			found.testsAdded.updateIfStronger(parsed.testsAdded)
			found.regressionTest.updateIfStronger(parsed.regressionTest)
			found.fix.updateIfStronger(parsed.fix)
			found.namedChanges = append(found.namedChanges, namedChanges...)
		}
	}
	return found
}

func splitSentences(paragraph string) []string {
	sentences := getStructurePatterns().sentence.FindAllString(getStructurePatterns().wrappedLine.ReplaceAllString(paragraph, "$1 $2"), -1)
	for i, s := range sentences {
		sentences[i] = strings.Join(strings.Fields(s), " ")
	}
	return sentences
}

// pullRequestTemplate is the text of the base commit's pull request templates.
// Unedited template text is not a claim by the author.
type pullRequestTemplate struct {
	sentences []string
	// precheckedSentences lists the sentences whose checkbox is already checked in the
	// template.
	precheckedSentences []string
	// requiresAllChecked is true if the template instructs authors to check boxes that do
	// not apply.
	requiresAllChecked bool
}

func readTemplates(trusted change.Tree) (t pullRequestTemplate) {
	if trusted == nil {
		return t
	}
	paths, _ := trusted.Paths() // on error, template text counts as a claim, so no claim is missed
	for _, name := range paths {
		lower := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), ".github/"), "docs/")
		if path.Dir(lower) != "pull_request_template" && strings.TrimSuffix(lower, path.Ext(lower)) != "pull_request_template" {
			continue
		}
		data, _ := trusted.Read(name)
		content := string(data[:min(len(data), maxDescriptionLength)])
		t.requiresAllChecked = t.requiresAllChecked || getStructurePatterns().checkAllInstruction.MatchString(content)
		for _, block := range extractProse(content) {
			if block.checked {
				t.precheckedSentences = append(t.precheckedSentences, splitSentences(strings.ToLower(block.text))...)
			}
		}
		for _, block := range extractProse(strings.ReplaceAll(content, "[ ]", "[x]")) {
			t.sentences = append(t.sentences, splitSentences(strings.ToLower(block.text))...)
		}
	}
	return t
}
