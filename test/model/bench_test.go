package model

import (
	"fmt"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

// BenchmarkOneSecondCalls reports how far a whole review's wall time is over
// what the concurrency allows, with a model that takes 1 s a call.
func BenchmarkOneSecondCalls(b *testing.B) {
	const batchCount = 32
	model := fakemodel.New(b, func(c fakemodel.Call) fakemodel.Reply {
		time.Sleep(time.Second)
		return fakemodel.Approve()(c)
	})
	for _, workers := range []int{4, 8} {
		b.Run(fmt.Sprintf("concurrency=%d", workers), func(b *testing.B) {
			for b.Loop() {
				repo := testutil.NewBranch(b, buildPolicy(fmt.Sprintf("concurrency: %d", workers)), buildLargeFiles(batchCount))
				cmd := testutil.NewCommand(b, repo.Dir, append([]string{"review", "--base", "main"}, model.Args()...)...)
				cmd.Env = append(cmd.Env, model.Env()...)
				began := time.Now()
				if out, calls := testutil.Run(b, cmd), len(model.Take()); out.ExitCode != 0 || calls != batchCount {
					b.Fatalf("%d calls: %+v", calls, out)
				}
				b.ReportMetric(100*(time.Since(began).Seconds()/float64(batchCount/workers)-1), "%-over")
			}
		})
	}
}
