package server

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics have no account or repository labels, because /metrics is unauthenticated.
type metrics struct {
	handler http.Handler

	deliveries, runs, modelCalls     *prometheus.CounterVec
	modelTokens                      prometheus.Counter
	acknowledgeDuration, runDuration prometheus.Histogram
}

func newMetrics(s *server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	newResultCounter := func(name, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"result"})
	}

	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "loopward_tasks", Help: "Pending and running tasks across all replicas."}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		taskCount, err := s.queue.CountTasks(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(taskCount)
	})
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "loopward_git_cache_bytes", Help: "Size of this replica's git cache."},
		func() float64 { return float64(s.mirrors.Size()) })

	return &metrics{
		handler:    promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		deliveries: newResultCounter("loopward_deliveries_total", "Webhook deliveries, by result."),
		runs:       newResultCounter("loopward_runs_total", "Task runs, by verdict outcome or termination reason."),
		modelCalls: newResultCounter("loopward_model_calls_total", "Requested model calls, by result."),
		modelTokens: factory.NewCounter(prometheus.CounterOpts{
			Name: "loopward_model_tokens_total", Help: "Tokens counted against the daily caps.",
		}),
		acknowledgeDuration: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "loopward_acknowledge_seconds", Help: "Webhook response latency.",
		}),
		runDuration: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "loopward_run_seconds", Help: "Duration of a task run.", Buckets: prometheus.ExponentialBuckets(0.125, 2, 14),
		}),
	}
}
