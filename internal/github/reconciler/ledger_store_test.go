package reconciler

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/reviewer/modelrecord"
)

func TestEncodeWithinLimitRetainsSpendAndMarkdownCapacity(t *testing.T) {
	// Each entry takes about 17 bytes after compression.
	const withinLimit = 1000
	const overLimit = 3000
	for _, c := range []struct {
		dismissals, findings int
		expectsStop          bool
	}{{withinLimit, withinLimit, false}, {overLimit, withinLimit, false}, {withinLimit, overLimit, true}} {
		l := ledger.Ledger{TotalUsage: modelrecord.Usage{Calls: 7}, Gates: gate.Memory{Denials: []gate.Veto{{Login: "maintainer"}}}}
		for range c.dismissals {
			l.Dismissals = append(l.Dismissals, ledger.Dismissal{ID: rand.Text()[:20]})
		}
		for range c.findings {
			l.Review.Open = append(l.Review.Open, modelrecord.StoredFinding{ID: rand.Text()[:20]})
		}
		encoded, err := encodeWithinLimit(l)
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		got, _ := ledger.Decode(encoded)
		if hasStop := got.Loop.Stop != nil; hasStop != c.expectsStop || (!hasStop && len(got.Review.Open) != c.findings) || got.TotalUsage.Calls != 7 || len(got.Gates.Denials) != 1 {
			t.Errorf("%+v: got %d findings, spend %+v, stop %+v", c, len(got.Review.Open), got.TotalUsage, got.Loop.Stop)
		}
	}
	if capacity := (github.Stored{Ledger: strings.Repeat("a", ledger.MaxEncodedBytes)}).MaxMarkdownBytes(); capacity < 10_000 {
		t.Errorf("the largest ledger leaves %d bytes for the verdict", capacity)
	}
}
