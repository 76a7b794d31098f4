package reviewer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// buildBatches returns a change that fills batchCount batches.
func buildBatches(batchCount int) *change.Change {
	return buildChange(formatEach(batchCount, strings.Repeat("entry %[1]d"+strings.Repeat(" and so on", 24)+"\n", 100))...)
}

// naiveAttemptCount is how often the loop under comparison sends each prompt.
const naiveAttemptCount = 10

// wrapInRetryLoop resends a prompt until the reply looks like JSON. It is put under
// the reviewer only to get the same prompts: its last reply is made valid, so
// no retry strategy starts.
func wrapInRetryLoop(script fakemodel.Script, used *modelrecord.Usage, answered *int) fakemodel.Script {
	return func(c fakemodel.Call) fakemodel.Reply {
		for range naiveAttemptCount {
			*used = used.Plus(modelrecord.Usage{Calls: 1, InputTokens: c.Tokens()})
			if strings.HasPrefix(script(c).Text, "{") {
				*answered++
				break
			}
		}
		return fakemodel.Approve()(c)
	}
}

// BenchmarkAgainstRetryLoop reports calls, input tokens and files reviewed.
func BenchmarkAgainstRetryLoop(b *testing.B) {
	prose := fakemodel.Say("It seems fine.")
	for _, model := range []struct {
		name    string
		script  func() fakemodel.Script
		ceiling func(batchCount int) int
	}{
		{"never-recovers", func() fakemodel.Script { return prose }, func(batchCount int) int { return min(3*batchCount, 12) }},
		{"recovers-by-itself", func() fakemodel.Script { return fakemodel.Sequence(prose, fakemodel.Approve()) }, func(batchCount int) int { return batchCount + 1 }},
		{"recovers-when-told", func() fakemodel.Script {
			return func(c fakemodel.Call) fakemodel.Reply {
				if strings.Contains(c.User, "could not be used") {
					return fakemodel.Approve()(c)
				}
				return prose(c)
			}
		}, func(batchCount int) int { return 2 * batchCount }},
	} {
		for _, batchCount := range []int{1, 20} {
			b.Run(fmt.Sprintf("%s/batches=%d", model.name, batchCount), func(b *testing.B) {
				for b.Loop() {
					var naive modelrecord.Usage
					answered := 0
					request := reviewer.Request{Change: buildBatches(batchCount)}
					result := (&reviewer.Reviewer{Model: model.script()}).Review(b.Context(), request)
					request.Settings.Concurrency = 1
					(&reviewer.Reviewer{Model: wrapInRetryLoop(model.script(), &naive, &answered)}).Review(b.Context(), request)
					if result.Usage.Calls > model.ceiling(batchCount) {
						b.Fatalf("%d calls, over the ceiling of %d", result.Usage.Calls, model.ceiling(batchCount))
					}
					for metric, n := range map[string]int{
						"calls": result.Usage.Calls, "tokens": result.Usage.InputTokens, "reviewed": batchCount - countUnreviewed(result),
						"naive-calls": naive.Calls, "naive-tokens": naive.InputTokens, "naive-reviewed": answered,
					} {
						b.ReportMetric(float64(n), metric)
					}
				}
			})
		}
	}
}
