package reviewer_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// buildChange returns a change that adds one file for each text.
func buildChange(texts ...string) *change.Change {
	c := &change.Change{}
	for i, content := range texts {
		hunk := change.Hunk{NewStart: 1}
		for line := range strings.SplitSeq(content, "\n") {
			hunk.NewLines++
			hunk.Lines = append(hunk.Lines, change.Line{Text: line, New: hunk.NewLines, Op: change.Add})
		}
		c.Files = append(c.Files, &change.File{Path: fmt.Sprintf("src/part%d/file%d.cfg", i%50, i), Status: change.Added, Hunks: []change.Hunk{hunk}})
	}
	return c
}

func formatEach(n int, format string) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

// roundTripState passes a state through JSON, and returns its compressed size too.
func roundTripState(t *testing.T, state modelrecord.State) (decoded modelrecord.State, size int) {
	t.Helper()
	encoded, err := json.Marshal(state)
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write(encoded)
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return decoded, compressed.Len()
}

func countUnreviewed(result reviewer.Result) (n int) {
	for _, f := range result.Files {
		if f.Status == judge.Unreviewed {
			n++
		}
	}
	return n
}

func TestStateOfALargeChangeIsSmallAndStillSavesCalls(t *testing.T) {
	texts := formatEach(5000, "value = %d")
	r := reviewer.Reviewer{Model: fakemodel.Flag("BUG")}
	// A ceiling stands in for a run that is killed half-way.
	half := r.Review(t.Context(), reviewer.Request{Change: buildChange(texts...), Settings: reviewer.Settings{Ceilings: modelrecord.Ceilings{Calls: 14}}})
	state, _ := roundTripState(t, half.State)
	rest := r.Review(t.Context(), reviewer.Request{Change: buildChange(texts...), Previous: state})
	if rest.Log.Reused != 5000-countUnreviewed(half) || rest.Log.Reused < 2000 || countUnreviewed(rest) > 0 {
		t.Errorf("%d files were left, and then %d reused", countUnreviewed(half), rest.Log.Reused)
	}
	state, size := roundTripState(t, rest.State)
	again := r.Review(t.Context(), reviewer.Request{Change: buildChange(texts...), Previous: state})
	if size > 15_000 || again.Usage.Calls != 0 || !reflect.DeepEqual(again.State, state) {
		t.Errorf("the state has %d bytes, and a re-run made %d calls or changed it", size, again.Usage.Calls)
	}
	texts[4321] = "value = BUG"
	push := r.Review(t.Context(), reviewer.Request{Change: buildChange(texts...), Previous: state})
	if len(push.Findings) != 1 || push.Log.Reused < 4700 {
		t.Errorf("%d findings, with %d of 5000 files reused", len(push.Findings), push.Log.Reused)
	}
}

func TestMaximumFindingsFitTheStateAndNoneIsLost(t *testing.T) {
	r := reviewer.Reviewer{Model: fakemodel.Find(func(c fakemodel.Call) (defects []fakemodel.Defect) {
		for _, line := range c.Added() {
			randomText := ""
			for range 30 {
				randomText += rand.Text()
			}
			severity := []string{"low", "high"}[len(defects)%3/2]
			defects = append(defects, fakemodel.Defect{Path: line.Path, Line: 1, Severity: severity, Quote: line.Text, Message: randomText, Fix: randomText})
		}
		return defects
	})}
	c := buildChange(formatEach(2000, "value = %d")...)
	first := r.Review(t.Context(), reviewer.Request{Change: c})
	state, size := roundTripState(t, first.State)
	again := r.Review(t.Context(), reviewer.Request{Change: c, Previous: state})
	if size > 25_100 || len(first.Findings) != 150 || len(again.Findings) != 150 || again.Usage.Calls != 0 || countUnreviewed(again) == 0 {
		t.Errorf("%d bytes; %d findings, then %d in %d calls", size, len(first.Findings), len(again.Findings), again.Usage.Calls)
	}
}

func TestSkipReasonReusesAnswersAndMakesNoCall(t *testing.T) {
	r := reviewer.Reviewer{Model: fakemodel.Flag("BUG")}
	first := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = BUG")})
	skipped := r.Review(t.Context(), reviewer.Request{
		Change: buildChange("a = BUG", "b = 2"), Previous: first.State, SkipReason: "it is a draft",
		Recall: func() []reviewer.Past { t.Error("past reviews were loaded with no call due"); return nil },
	})
	if f := skipped.Files; skipped.Usage.Calls != 0 || len(skipped.Findings) != 1 || f[0].Status != judge.Reviewed || !f[1].Deferred || f[1].Reason != "it is a draft" {
		t.Errorf("%+v", skipped)
	}
}

func TestDismissedFindingCostsNothingAndEndsWithItsCode(t *testing.T) {
	r := reviewer.Reviewer{Model: fakemodel.Flag("BUG")}
	result := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = BUG")})
	id := result.Findings[0].ID
	for _, push := range []struct {
		code string
		open int
	}{{"b = 1\na = BUG", 1}, {"b = 1", 0}} {
		result = r.Review(t.Context(), reviewer.Request{Change: buildChange(push.code), Previous: result.State, Dismissed: []string{id}})
		if len(result.Findings) != push.open || result.Usage.Calls != 1 || (push.open == 1 && result.Findings[0].ID != id) {
			t.Errorf("%q: %d calls, findings %+v", push.code, result.Usage.Calls, result.Findings)
		}
	}
}

func TestDismissalDoesNotCoverNewCodeQuotedWithIt(t *testing.T) {
	r := reviewer.Reviewer{Model: fakemodel.Flag("BUG")}
	first := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = BUG")})
	r.Model = fakemodel.Find(func(fakemodel.Call) []fakemodel.Defect {
		return []fakemodel.Defect{{Line: 1, Severity: "high", Quote: "a = BUG\nerase(a)", Message: "It erases all."}}
	})
	next := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = BUG\nerase(a)"), Previous: first.State, Dismissed: []string{first.Findings[0].ID}})
	if len(next.Findings) != 2 {
		t.Errorf("findings: %+v", next.Findings)
	}
}

func TestTimeIsCappedOverAllRuns(t *testing.T) {
	r := reviewer.Reviewer{Model: fakemodel.Approve()}
	got := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = 1"), Spent: modelrecord.Usage{Calls: 8, Seconds: 240 * 60}})
	if got.Usage.Calls != 0 || got.Ceiling != "the ceiling of 240 minutes" || countUnreviewed(got) != 1 {
		t.Errorf("%d calls, ceiling %q", got.Usage.Calls, got.Ceiling)
	}
}

func TestVerifierAloneIsToldOfPastDismissalsAndFixes(t *testing.T) {
	r := reviewer.Reviewer{Model: fakemodel.Flag("BUG")}
	other := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = BUG", "b = BUG")})
	fixed := r.Review(t.Context(), reviewer.Request{Change: buildChange("a = 1", "b = 2"), Previous: other.State})
	past := []reviewer.Past{
		{State: other.State, Dismissals: map[string]string{other.Findings[0].ID: "input is never empty", other.Findings[1].ID: "in another file"}},
		{State: fixed.State},
	}
	var prompts []string
	r.Model = fakemodel.Script(func(c fakemodel.Call) fakemodel.Reply {
		prompts = append(prompts, c.User)
		return fakemodel.Flag("BUG")(c)
	})
	recalls := 0
	r.Review(t.Context(), reviewer.Request{Change: buildChange("c = BUG"), Recall: func() []reviewer.Past { recalls++; return past }})
	if recalls != 1 || strings.Contains(prompts[0], "never empty") || !strings.Contains(prompts[1], "(dismissed: input is never empty)") ||
		strings.Count(prompts[1], "In another pull request") != 2 {
		t.Errorf("%d recalls; prompts:\n%s", recalls, strings.Join(prompts, "\n"))
	}
}

func TestPanicInAModelReachesTheCallerWithoutDeadlock(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the panic was swallowed")
		}
	}()
	r := reviewer.Reviewer{Model: provider.Scripted(func(provider.Request) (string, error) { panic("broken") })}
	r.Review(t.Context(), reviewer.Request{Change: buildChange(formatEach(4000, "value = %d")...), Settings: reviewer.Settings{Concurrency: 16}})
}

func TestEstimateIsNearWhatAReviewSends(t *testing.T) {
	c := buildChange(formatEach(300, strings.Repeat("value = %[1]d\n", 30))...)
	settings := reviewer.Settings{}
	got := reviewer.Estimate(c, settings)
	used := (&reviewer.Reviewer{Model: fakemodel.Approve()}).Review(t.Context(), reviewer.Request{Change: c}).Usage
	if ratio := float64(got.InputTokens) / float64(used.InputTokens); got.Calls != used.Calls || ratio < 0.8 || ratio > 1.25 || got.Cost() != "unknown" {
		t.Errorf("estimated %+v, used %+v", got, used)
	}
}
