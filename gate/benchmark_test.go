package gate_test

import (
	"fmt"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

// BenchmarkDecide judges 5,000 files with 200,000 findings, on a pull request
// with 2,000 commands and as many reviews.
func BenchmarkDecide(b *testing.B) {
	p := newPullRequest(content{}, newDBGateSettings(func(r *gate.Rule) {
		r.Findings = []string{"lint"}
		r.CodeOwners = true
	}))
	for i := range 2000 {
		login := []string{"stranger", "writer"}[i%2]
		p.postComment(login, "/loopward approve HEAD")
		p.submitReview(login, gate.ChangesRequested)
	}
	c := p.startRun().Case
	c.CodeOwners = "* @writer\n*.go @org/data\n"
	for i := range 5000 {
		path := fmt.Sprintf("db/%d.go", i)
		c.Files = append(c.Files, judge.File{Path: path, Status: judge.Reviewed})
		for j := range 40 {
			c.Findings = append(c.Findings, judge.Finding{ID: fmt.Sprint(i, j), Rule: "lint/vet/x", Severity: judge.High, Path: path})
		}
	}
	for b.Loop() {
		gate.Decide(c)
	}
}
