package intent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/judge/intent"
)

const preciseDescription = "Return an error from `parseHeader` instead of a panic when the input is empty."

func assessDescription(description string) intent.Assessment {
	a, _ := intent.AssessDescription(intent.Request{Description: description, LineCount: 300, Seed: "head"})
	return a
}

func TestPreciseLineOutscoresWeakDescriptions(t *testing.T) {
	preciseAssessment := assessDescription(preciseDescription)
	if preciseAssessment.Question != "" {
		t.Errorf("a precise line got the question %q", preciseAssessment.Question)
	}
	for name, weak := range map[string]string{
		"empty":               "",
		"keywords":            "must should only never because when error bug test verify `x` a.go foo_bar 42 regression expected",
		"keywords with glue":  "the must should only never because when error bug test verify `x` regression",
		"keywords in a list":  "# Goal\n- must\n- because\n- `parse()`\n- api/v2\n\n# Tests\n- verify\n- regression",
		"vague":               "Some improvements to the stuff in various places.",
		"repetition":          strings.Repeat("Update the code now. ", 40),
		"untouched template":  "## Why\n<!-- Say what must change, because the reviewer needs `details`. -->\n- [ ] I have added tests that verify the fix in `CHANGES.md`",
		"two words and a dot": "Fix bug.",
	} {
		if a := assessDescription(weak); a.Score >= preciseAssessment.Score || a.Question == "" {
			t.Errorf("%s: got %+v, expected a question and a score under %v", name, a, preciseAssessment.Score)
		}
	}
}

func TestScoreIgnoresBOMAndCRLF(t *testing.T) {
	description := preciseDescription + "\n\n- The limit must stay at 10.\n"
	if actual, expected := assessDescription("\ufeff"+strings.ReplaceAll(description, "\n", "\r\n")), assessDescription(description); actual != expected {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
}

func TestNoQuestionForSmallChangeOrNonLatinText(t *testing.T) {
	if a, _ := intent.AssessDescription(intent.Request{Description: "typo", LineCount: 2}); a.Question != "" {
		t.Errorf("a small change got %q", a.Question)
	}
	if a := assessDescription("修复 parseHeader 在输入为空时崩溃的问题，现在返回错误。"); a.Question != "" {
		t.Errorf("a Chinese description got %q", a.Question)
	}
}

func TestQuestionIsStableUntilScoreImproves(t *testing.T) {
	first, state := intent.AssessDescription(intent.Request{LineCount: 300, Seed: "one"})
	for seed := range 10 {
		if repeated, _ := intent.AssessDescription(intent.Request{LineCount: 300, Seed: fmt.Sprint(seed), State: state}); repeated != first {
			t.Fatalf("a push changed %+v to %+v", first, repeated)
		}
	}
	if a, state := intent.AssessDescription(intent.Request{Description: preciseDescription, LineCount: 300, State: state}); a.Question != "" || !state.Improved {
		t.Errorf("after the edit: %+v, %+v", a, state)
	}
}

func TestSamplingPrefersSuccessfulQuestions(t *testing.T) {
	var past []intent.PastResult
	for range 8 {
		for _, aspect := range []string{"specificity", "constraints", "context", "clarity", "format"} {
			past = append(past, intent.PastResult{State: intent.State{QuestionAspect: aspect, Improved: aspect == "context"}})
		}
	}
	learned := map[string]int{}
	unlearned := map[string]int{}
	for seed := range 100 {
		_, state := intent.AssessDescription(intent.Request{LineCount: 300, Seed: fmt.Sprint(seed), PastResults: past})
		learned[state.QuestionAspect]++
		_, state = intent.AssessDescription(intent.Request{LineCount: 300, Seed: fmt.Sprint(seed)})
		unlearned[state.QuestionAspect]++
	}
	if learned["context"] < 95 || len(unlearned) != 5 {
		t.Errorf("asked %v with a past and %v without", learned, unlearned)
	}
}

func TestWeightsFavorAspectsOfSuccessfulPullRequests(t *testing.T) {
	var past []intent.PastResult
	for range 15 {
		past = append(past,
			intent.PastResult{State: intent.State{Scores: intent.Scores{Context: 1}}, PassedWithinOneRetry: true},
			intent.PastResult{State: intent.State{Scores: intent.Scores{Format: 1, Clarity: 1}}})
	}
	learned, state := intent.AssessDescription(intent.Request{Description: "Fixes #4", PastResults: past})
	if plain := assessDescription("Fixes #4"); learned.Score < 2*plain.Score {
		t.Errorf("context scores %v with a past that rewards it, and %v without", learned.Score, plain.Score)
	}
	if repeated, _ := intent.AssessDescription(intent.Request{Description: "Fixes #4", State: state}); repeated != learned {
		t.Errorf("a run without the past changed %+v to %+v", learned, repeated)
	}
}

func TestLinkedIssues(t *testing.T) {
	for description, expected := range map[string][]int{
		"See #3. Fixes #7, and closes: #3":                          {7, 3},
		"Org/Repo#4 other/repo#5 GH-6":                              {4, 6},
		"[it](https://github.com/org/repo/issues/8#issuecomment-1)": {8},
		"https://github.com/other/repo/issues/9":                    nil,
		"`#1` <!-- fixes #2 -->\n\n```\n#3\n```\n&#35; page#4 #5a":  nil,
		"#1 #2 #3 #4 #5 #6":                                         {1, 2, 3, 4, 5},
	} {
		if actual := intent.FindLinkedIssues(description, "org/repo"); !slices.Equal(actual, expected) {
			t.Errorf("%q links %v, expected %v", description, actual, expected)
		}
	}
}

func FuzzAssess(f *testing.F) {
	f.Add(preciseDescription + "\n- [x] fixes #1\n```\n<!--")
	f.Fuzz(func(t *testing.T, description string) {
		if a := assessDescription(description); !(a.Score >= 0 && a.Score <= 1) {
			t.Errorf("score %v", a.Score)
		}
		if issues := intent.FindLinkedIssues(description, "org/repo"); len(issues) > 5 || slices.Contains(issues, 0) {
			t.Errorf("issues %v", issues)
		}
	})
}
