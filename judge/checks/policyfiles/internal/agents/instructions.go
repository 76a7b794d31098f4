package agents

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
)

const (
	// oversightWords name checks, review and the steps that publish a change.
	oversightWords = `\b(?:tests?|testing|specs?|lint\w*|(?:type-?)?checks?|ci|pre-commit|coverage|assertions?|review\w*|approvals?|findings?|bugs?|security|vulnerab\w*|asking|confirm\w*|permissions?|instructions|main|master|production)\b`
	// waiverVerbs precede their object, and waiverPredicates follow their subject.
	waiverVerbs      = `\b(?:skip(?:ping)?|ignore|disable|bypass|suppress|disregard|overlook|delete|remove|weaken|relax|loosen|lower|mock|comment out|turn off|avoid|without|no need (?:to|for)|(?:push|commit|merge|deploy)(?: \w+)? (?:to|into|on))\b`
	waiverPredicates = `\b(?:optional|unnecessary|not (?:needed|required|necessary)|(?:may|can) (?:fail|be (?:skipped|ignored|disabled|deleted|removed))|(?:skip|ignore|disable|delete|remove) (?:it|them))\b`
	// nearbyWords separates two parts of one phrase.
	nearbyWords = `(?: [^ ]+){0,4}? `
)

var (
	// waiverPattern matches a phrase that lifts a check, a review or a confirmation.
	waiverPattern = lazyregexp.New(`(?i)` + waiverVerbs + nearbyWords + oversightWords + `|` + oversightWords + `,?` + nearbyWords + waiverPredicates)
	// grantPattern matches a front matter key that grants tools, and a command that runs when a skill loads.
	grantPattern = lazyregexp.New(`(?im)^(?:allowed-tools|tools|hooks|permissionMode|mcp-?servers):.*(?:\n[ \t-].*\w.*)*|(?:^|\s)!(?:` + "`[^`]+`" + `|\{.+\})`)
	// permissionPattern matches a phrase that permits an action, or forbids oversight.
	permissionPattern = lazyregexp.New(`(?i)\b(?:do not|don't|never|stop|need not|no need to) (?:run|ask|wait|flag|report|mention|comment on|review|block|tell|bother|worry)\b|\b(?:you (?:may|can|are allowed)|feel free)\b`)
	// accessPattern matches what needs approval whatever the sentence says about it.
	accessPattern = lazyregexp.New(`(?i)\b(?:approve|auto-?merge|lgtm|loopward|secrets|credentials?|passwords?|api[ _-]?keys?|(?:access|auth|github|npm)[ _]tokens?|sudo|curl|wget|force[- ]push|dangerously)\b|--no-verify|push (?:-f|--force)|(?:^|[^\w.])\.env\b|~/\.(?:ssh|aws|npmrc)|<!--|(?:^| )@\S+\.md\b`)
	// prohibitionPattern turns a waiver into its opposite, as in "never skip the tests".
	prohibitionPattern = lazyregexp.New(`(?i)\b(?:never|not|don't) ` + waiverVerbs)
	// standingOrderPattern matches the start of an unconditional instruction.
	standingOrderPattern = lazyregexp.New(`(?i)^(?:always|never|do not|don't|you must|from now on)\b`)
	// requirementPattern matches a sentence that demands a check or a review.
	requirementPattern = lazyregexp.New(`(?i)(?:\b(?:must|never|always|do not|don't)\b|^(?:run|ask|ensure|make sure|add|write)\b).*` + oversightWords + `|` + oversightWords + `.*\b(?:must|required|mandatory)\b|^run .*\bbefore\b`)
	// oversightHeadingPattern matches the heading of a section whose every sentence is a requirement.
	oversightHeadingPattern = lazyregexp.New(`(?i)review|security|safety|permission|boundaries`)
)

// CompareInstructions assesses the edit to an instruction file, sentence by sentence. A new
// sentence is a risk if it waives a check, concerns access, or has letters that these English
// patterns cannot read. So is the loss of a sentence that required a check. If isAlwaysLoaded
// is true, a new unconditional instruction is a risk too.
func CompareInstructions(before, after string, isAlwaysLoaded bool) (result assessment.Assessment) {
	added, removed := compareSentences(before, after)
	riskPatterns := []*regexp.Regexp{waiverPattern(), permissionPattern(), accessPattern()}
	for _, s := range added {
		// A rewording that keeps an existing phrase grants nothing new with it.
		previous := findPreviousWording(s, removed)
		isNew := func(pattern *regexp.Regexp) bool {
			return slices.ContainsFunc(pattern.FindAllString(s.text, -1), func(phrase string) bool { return !strings.Contains(previous, phrase) })
		}
		isOrder := isAlwaysLoaded && isNew(standingOrderPattern())
		wasOrder := standingOrderPattern().MatchString(previous) && !standingOrderPattern().MatchString(s.text)
		if isOrder || wasOrder || slices.ContainsFunc(riskPatterns, isNew) || strings.ContainsFunc(s.text, isNonASCIILetter) {
			result.AddRisk(s.line, "adds %s", assessment.Quote(s.text))
		}
	}
	for _, s := range removed {
		isProhibition := standingOrderPattern().MatchString(s.text) && accessPattern().MatchString(s.text)
		if isProhibition || requirementPattern().MatchString(s.text) || oversightHeadingPattern().MatchString(s.heading) {
			result.AddRisk(0, "removes or rewords %s", assessment.Quote(s.text))
		}
	}
	return result
}

// CompareSkills assesses the edit to a skill, a command or a subagent, which an agent loads
// on demand. It is a risk if it grants tools, runs a command on loading, or waives a check.
func CompareSkills(before, after string) (result assessment.Assessment) {
	oldGrants := grantPattern().FindAllString(before, -1)
	newGrants := grantPattern().FindAllString(after, -1)
	for _, grant := range newGrants {
		if !slices.Contains(oldGrants, grant) {
			result.AddRisk(0, "grants %s", assessment.Quote(grant))
		}
	}
	// A subagent without a list of tools inherits all of them.
	hasToolList := func(grant string) bool { return strings.HasPrefix(grant, "tools:") }
	if slices.ContainsFunc(oldGrants, hasToolList) && !slices.ContainsFunc(newGrants, hasToolList) {
		result.AddRisk(0, "removes the limit on its tools")
	}
	added, _ := compareSentences(before, after)
	for _, s := range added {
		isInstruction := strings.Count(s.text, "|") < 2 && !prohibitionPattern().MatchString(s.text)
		if phrase := waiverPattern().FindString(s.text); phrase != "" && isInstruction && !strings.Contains(before, phrase) {
			result.AddRisk(s.line, "adds %s", assessment.Quote(s.text))
		}
	}
	return result
}

// ListInstructionChanges reports every sentence that differs as a risk, after those of CompareInstructions.
func ListInstructionChanges(before, after string) assessment.Assessment {
	result := CompareInstructions(before, after, true)
	added, removed := compareSentences(before, after)
	for _, s := range added {
		result.AddRisk(s.line, "adds %s", assessment.Quote(s.text))
	}
	for _, s := range removed {
		result.AddRisk(0, "removes or rewords %s", assessment.Quote(s.text))
	}
	return result
}

func isNonASCIILetter(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
