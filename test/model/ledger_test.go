package model

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
)

// Each round brings more code, more findings and more of people's decisions,
// all in text that compresses about as badly as prose.
func TestHundredRoundsFitTheLedger(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	randomHex := func(length int) string {
		raw := make([]byte, length/2)
		_, _ = random.Read(raw)
		return hex.EncodeToString(raw)
	}
	p := newPullRequest(t, fakemodel.Find(func(c fakemodel.Call) (defects []fakemodel.Defect) {
		for _, line := range c.Added() {
			if line.Text[0] == 'B' {
				defects = append(defects, fakemodel.Defect{Path: line.Path, Line: 1, Severity: "high", Quote: line.Text, Message: randomHex(300)})
			}
		}
		return defects
	}))
	var files []string
	for round := 1; round <= 100; round++ {
		files = append(files, fmt.Sprint("BUG = ", round), fmt.Sprint("a = ", round), fmt.Sprint("b = ", round))
		l := &p.request.Ledger
		l.Loop = l.Loop.ReleaseStop("maintainer")
		if round <= 50 {
			l.Dismissals = append(l.Dismissals, ledger.Dismissal{ID: randomHex(12), By: "maintainer", Reason: randomHex(160)})
		}
		if round <= 10 {
			l.Overrides = append(l.Overrides, ledger.Override{Change: randomHex(64), Reason: randomHex(160)})
		}
		if record := p.push(files...).Record; len(record.Findings) != round || len(l.Review.Open) != round {
			t.Fatalf("round %d has %d findings, and %d are stored", round, len(record.Findings), len(l.Review.Open))
		}
	}

	// The reports' and the gates' parts, at about their limits, still fit.
	full := p.request.Ledger
	full.Reports.Results = []reports.OriginResult{{Findings: []judge.Finding{{Message: randomHex(16_000)}}}}
	for range 12 {
		full.Gates.ObservedStates = append(full.Gates.ObservedStates, gate.ObservedState{Head: randomHex(40), Change: randomHex(64), Base: randomHex(32), ActionIDs: []string{randomHex(300)}})
	}
	encoded, err := ledger.Encode(full)
	if err == nil {
		p.request.Ledger, err = ledger.Decode(encoded)
	}
	if err != nil || len(p.request.Ledger.Reports.Results) != 1 {
		t.Fatalf("%v, with reports %+v", err, p.request.Ledger.Reports)
	}
	if record := p.push(files...).Record; len(record.Findings) != 100 || record.Usage.Calls != 0 {
		t.Errorf("a re-run has %d findings after %d calls", len(record.Findings), record.Usage.Calls)
	}
}
