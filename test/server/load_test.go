package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil/fakegithub"
)

// benchmarkEachDatabase runs bench once per database. The iteration counts are fixed, so
// use -benchtime 1x.
func benchmarkEachDatabase(b *testing.B, bench func(*testing.B, *deployment)) {
	for _, name := range []string{"sqlite", "postgres"} {
		b.Run(name, func(b *testing.B) {
			s := newDeployment(b, databaseEnvBuilders[name](b))
			s.gh.SkipValidation()
			disableRoutes(s.gh, deliveriesRoute, installationsRoute)
			bench(b, s)
			b.ReportMetric(0, "ns/op")
		})
	}
}

func reportPercentiles(b *testing.B, durations []time.Duration, percentiles ...int) {
	slices.Sort(durations)
	for _, p := range percentiles {
		b.ReportMetric(durations[(len(durations)*p+99)/100-1].Seconds()*1000, fmt.Sprintf("p%d-ms", p))
	}
}

// BenchmarkAcknowledge sends 10,000 deliveries at 200 per second. Each enqueues a task for
// one of 200 pull requests, so the queue is never empty. Latency is measured from the
// scheduled send time, independently of earlier responses.
func BenchmarkAcknowledge(b *testing.B) {
	const (
		deliveries  = 10_000
		perSecond   = 200
		sampleEvery = 2500
	)
	benchmarkEachDatabase(b, func(b *testing.B, s *deployment) {
		openPullBatch(s, 200)
		events := s.takePendingEvents()
		payloads := make([][]byte, len(events))
		for i, event := range events {
			payloads[i] = event.Payload()
		}
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: perSecond}}
		defer client.CloseIdleConnections()

		durations := make([]time.Duration, deliveries)
		startTime := time.Now()
		var senders sync.WaitGroup
		var reportMutex sync.Mutex
		for i := range deliveries {
			scheduledTime := startTime.Add(time.Duration(i) * time.Second / perSecond)
			time.Sleep(time.Until(scheduledTime))
			senders.Go(func() {
				n := i * 7 % len(events)
				actual, err := sendRequest(client, s.newWebhookRequest(events[n].Name, fmt.Sprint("load-", i), payloads[n]))
				durations[i] = time.Since(scheduledTime)
				if err != nil || actual.body != "queued\n" {
					b.Errorf("delivery %d: %v %+v", i, err, actual)
				}
				if (i+1)%sampleEvery == 0 {
					reportMutex.Lock()
					defer reportMutex.Unlock()
					b.ReportMetric(s.readMetric("process_resident_memory_bytes")/1e6, fmt.Sprintf("MB-at-%05d", i+1))
				}
			})
		}
		senders.Wait()
		reportPercentiles(b, durations, 50, 99)
		b.ReportMetric(s.readMetric("loopward_run_seconds_count"), "runs")
	})
}

// BenchmarkApprovalToGreen times 30 approving reviews, from sending the
// delivery to seeing the status.
func BenchmarkApprovalToGreen(b *testing.B) {
	benchmarkEachDatabase(b, func(b *testing.B, s *deployment) {
		durations := make([]time.Duration, 30)
		for i := range durations {
			pull := openGatedPull(s.repo)
			s.expectStatus(pull, "pending")
			pull.AddReview("maintainer", fakegithub.Approved)
			startTime := time.Now()
			s.deliverPendingEvents()
			waitUntil(b, "status success", func() bool { return pull.Status("loopward").State == "success" })
			durations[i] = time.Since(startTime)
		}
		reportPercentiles(b, durations, 50, 100)
	})
}
