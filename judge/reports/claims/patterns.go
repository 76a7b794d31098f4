package claims

import (
	"regexp"
	"sync"
)

type claimPatterns struct {
	testsPass, testsAdded                                                 []*regexp.Regexp
	clauseSeparator, quoted, testCommand, testFilter, phraseEnd           *regexp.Regexp
	dash, taskPrefix, completedTask, ratio                                *regexp.Regexp
	hypothetical, negation, retraction, hedge, subordinateClause          *regexp.Regexp
	fullSuitePrefix, failureMention, negatedFailure                       *regexp.Regexp
	genericQualifier, invalidQualifier, imperative, secondObject, testJob *regexp.Regexp
	fix, nonBehavioralFix, regressionTest                                 *regexp.Regexp
}

// runnerPlaceholder replaces a quoted test command in a sentence. It matches the
// "tests pass" patterns but not the "added tests" patterns.
const runnerPlaceholder = "testrunner"

var getClaimPatterns = sync.OnceValue(func() claimPatterns {
	const (
		tests    = `(?:unit ?tests|tests|test suites?|test cases|specs|(?:full|whole|entire) suite|test results|` + runnerPlaceholder + `|pytest|(?:npm|yarn|pnpm|go|cargo|make|mvn) test)`
		passVerb = `(?:pass(?:es|ed|ing)?|green|ok|succeed(?:s|ed)?|r[au]ns? (?:successfully|green|clean(?:ly)?))`
		// The verb must have no object: "tests pass the config to X" is not a claim.
		verbBoundary = `(?:\s*$|\s*[^\w\s'` + "`" + `-]|\s+(?:-|\d|(?:locally|now|again|too|on|in|with|without|for|after|before|under|and|as|` +
			`successfully|cleanly|unchanged|unmodified|here|across|against|via|using|both|at|when|except|apart)\b))`
		// qualifier captures the words between the verb and the test noun.
		qualifier = `((?:[\w'` + "`" + `/.-]+,? ){0,9}?)`
		testNoun  = `(?:unit ?tests?|tests?|test cases?|test coverage|test suite)`
		// The test noun must end the noun phrase: "added a test helper" is not a claim.
		nounBoundary = `(?:\s*$|\s*[^\w\s'/.-]|\.(?:\s|$)|\s+(?:-|(?:for|to|that|which|in|of|and|or|with|where|around|so|as|on|too|under|against|` +
			`covering|\w+(?:fying|ating)|checking|proving|showing|ensuring|asserting|exercising|reproducing|confirming)\b))`
	)
	compilePattern := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) }
	return claimPatterns{
		testsPass: []*regexp.Regexp{
			compilePattern(`\b` + tests + `(?: \([^)]*\))?(?:,? (?:and )?(?:lint\w*|build|type[ -]?check\w*|checks))*[:(\s✅✔✓\x{FE0F}-]+` +
				`(?:(?:are|is|were|have|has|all|still|now|also|both|do|currently|successfully|been run and|continues? to|[\d,]+(?:/\d+)?) )*` + passVerb + verbBoundary),
			compilePattern(`^\W*(?:(?:all|unit) )*` + tests + `[:\s-]*[✅✔✓]\x{FE0F}?[\s\d/]*$`),
			compilePattern(`^\W*(?:there are )?no (?:failing tests|test failures)\W*$`),
			compilePattern(`(?:^\W*|\b(?:it|this|change|branch|and) )pass(?:es|ed) (?:all|the) (?:(?:the|existing|unit|full|\d+) ){0,3}` + tests + `(?:\W*$|\s+(?:locally|now|on|in|with)\b)`),
			compilePattern(`\b(?:ran|run) (?:\w+ ){0,3}` + tests + `(?: \w+)?(?:,? and| -|,|:) (?:they all|they|all|everything|it) (?:are |is )?` + passVerb + verbBoundary),
			compilePattern(`\bevery test passe[sd]` + verbBoundary),
		},
		testsAdded: []*regexp.Regexp{
			compilePattern(`\b(?:added|wrote|written|introduced|created|implemented)(?: and \w+ed)? (?:a (?:couple|number|set) of )?` + qualifier + testNoun + nounBoundary),
			// With another subject, as in "the generator adds a test", the sentence describes the
			// code's behavior.
			compilePattern(`(?:^\W*|[:,-] |\b(?:it|this|pr|request|change|commit|patch|fix|branch|also|and) )(?:adds|introduces) ` + qualifier + testNoun + nounBoundary),
			compilePattern(`(?:^\W*|\bcovered by )(?:an? |\d+ )?new ` + qualifier + testNoun + `(?:\W*$|\s+(?:for|cover\w*|verif\w+)\b)`),
			compilePattern(`(?:^\W*|[:,] |\b(?:and|also) )(?:add|write) ` + qualifier + testNoun + nounBoundary),
			compilePattern(`^\W*(?:this (?:pr |change )?|also )?includes ` + qualifier + testNoun + nounBoundary),
			compilePattern(`^\W*` + qualifier + `(?:tests?|test cases?) (?:(?:were|was|are|is|have been|has been) )?(?:also )?(?:added|written|included)(?:\W*$|\s+(?:for|to|in|and)\b)`),
		},
		fix: compilePattern(`\b(?:fix(?:e[sd])?|bug ?fix|hotfix|correct(?:s|ed)|resolve[sd] (?:an?|the) (?:\w+ )?(?:bug|crash|regression))\b`),
		// No test can fail without these fixes.
		nonBehavioralFix: compilePattern(`^\w+[ (:]+(?:(?:an?|the|some|few|minor|broken|failing) )*(?:typos?|spelling|docs?|documentation|docstrings?|comments?|readme|lint\w*|format(?:ting)?\b\W*$|` +
			`style|flak\w+|tests?|ci|build|types?\)|typings?|type (?:hints?|annotations?)|warnings?|deps)\b`),
		regressionTest:  compilePattern(`\b(?:with|plus|and) (?:an? |\d+ )?(?:new )?regression tests?\b|\btests? (?:that |which )?(?:fails?|failed) (?:without|before) (?:the|this) (?:fix|change|patch)`),
		clauseSeparator: compilePattern(`; | but | — `),
		quoted:          regexp.MustCompile("\"[^\"]*\"|“[^”]*”|`[^`]*`|(?:^|\\s)'[^']*'"),
		testCommand:     compilePattern("^`(?:(?:[\\w./-]+ ){0,3}(?:test|pytest|jest|vitest|tox|unittest)|\\S*mvnw? (?:\\S+ )*verify)\\b([^`]*)`$"),
		// Test runner arguments that select a subset of the tests.
		testFilter: compilePattern(`\s(?:-[kpt]|-run|--filter)\b|::|[./]\w`),
		phraseEnd:  compilePattern(`^.*(?:, | and | since | because | - )`),
		dash:       compilePattern(`\b(tests|results|` + runnerPlaceholder + `) (?:[—–→]|->|=>) `),
		// In a checked box, an imperative means that the task is complete.
		taskPrefix:    compilePattern(`^(?:(?:run|ran) .* (?:to|and) )?(?:verify|ensure|confirm|check|make sure)(?: that)? `),
		completedTask: compilePattern(`^(?:(?:run|ran) )?((?:some )?` + runnerPlaceholder + `)\W*$`),
		ratio:         compilePattern(`\b(\d+)(?:/| of | out of )(\d+)\b`),

		// The scope of a condition or a plan extends to the end of its clause.
		hypothetical: compilePattern(`\b(?:if|unless|once|whenever|until|whether|will|would|should|could|might|may|must|shall|\w+['’]ll|needs? to|going to|plan to|` +
			`want to|have to|to (?:get|see)|todo|to do|wip|please|make sure|hope(?:fully)?|assum\w+|probably|maybe|think|previously|used to|originally|goal|aim|(?:al)?though)\b|` +
			`\b(?:ensure|verify|confirm|check) that\b|^\W*(?:ensure|verify|confirm|check|when|before|later|next|follow-?up)\b`),
		// The scope of a negation or of reported speech extends to the end of its phrase.
		negation: compilePattern(`\b(?:not|no|none|never|neither|nor|without|cannot|\w+n['’]t|dont|didnt|when|before|needs?|ensure|verify|confirm|check|makes?|` +
			`earlier|already|upstream|claim\w*|says?|said|reports?|prints?|showing|another|previous|separate|follow-up)\b|#\d+ $|(?:\bor |/ ?)$|\b(?:0|zero|newly|recently) $|` +
			`\b(?:after|as soon as) (?:all |the )*$`),
		retraction: compilePattern(`\?|\b(?:(?:next|another|previous|earlier|later|separate|follow-?up) (?:pr|pull)|n/a|not (?:yet|applicable|needed|run)|` +
			`(?:if|where|when|as) (?:applicable|needed|necessary|appropriate|relevant|any)|tbd|todo|in #\d+|` +
			`to (?:the )?(?:ci|workflow|pipeline|matrix|sdist|package|readme|docs)|or (?:update|explain|this|existing|no)\w*)\b|[:-]\s*(?:no|none|false|0)\W*$|❌`),
		// A hedge applies only before a subordinate clause: in "tests that fail if the list is
		// empty", "if" describes the tests.
		hedge: compilePattern(`\b(?:if|unless|even|despite|regardless|vacuously|wrongly|incorrectly|later|follow-?up|separate(?:ly)?|pending|planned)\b|^tests: pass \w|` +
			`\b(?:passed|were passing) before\b(?: [^a]|\W*$)`),
		subordinateClause: compilePattern(`(?:, (?:so|let)| that| which| for when| covering| to (?:ensure|verify|check|cover|prevent|prove|catch))\b.*`),

		fullSuitePrefix: compilePattern(`(?:^\W*|\b(?:and|that|verified|confirmed|now|locally|ran|all|all unit and integration)\W+|[,:(]\s*)` +
			`(?:(?:all|the|of|our|my|existing|new|and|unit|full|whole|entire|100%|\d+(?:/\d+)?) )*$`),
		failureMention: compilePattern(`\b(?:except|apart from|aside from|other than|only|some|most|almost|nearly|fail(?:s|ed|ing|ures?)?|0 pass\w*)\b`),
		negatedFailure: compilePattern(`\b(?:0|no|zero|without) (?:\w+ )?(?:fail(?:s|ed|ing|ures?)?|errors?|regressions?|changes?)\b|` +
			`\bno failing tests|\b(?:fix(?:e[sd])?|previously) (?:\w+ ){0,2}fail(?:ing|ures?)\b`),

		genericQualifier: compilePattern(`^(?:(?:an?|some|more|new|\d+|one|two|three|four|five|several|few|missing|additional|comprehensive|thorough|basic|` +
			`unit|integration|regression|e2e|end-to-end|and)[ /,]+)*$`),
		invalidQualifier: compilePattern(`\b(?:to|for|in|into|of|on|at|by|with|from|the|that|which|when|so|as|or|no|not|zero|0|don't|\w*run\w*|skip\w*|during|around|between|` +
			`before|after|across|all|our|existing|and)\b|^(?:(?:re)?move|fix|revert|update|delete|drop|rename)(?:e?[sd])? $`),
		// In "add test and lint jobs", "test" modifies "jobs".
		testJob:    compilePattern(`\badd(?:s|ed)? test(?:,| and)`),
		imperative: compilePattern(`^\W*(?:and |also )?(?:add|write) `),
		// The text after "and a" is a second object of the verb.
		secondObject: compilePattern(`^.*\band (?:an?|some|\d+) `),
	}
})
