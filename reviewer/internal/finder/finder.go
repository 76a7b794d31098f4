// Package finder asks a model for the defects in batches of changed code. When an
// attempt fails, the kind of failure selects the next strategy.
package finder

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/batching"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/findings"
	"github.com/org/loopward/reviewer/internal/promptdata"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

const (
	// maxInvalidResponses in a row end a batch.
	maxInvalidResponses = 3
	// maxToolSteps bounds the replies in which the finder calls tools.
	maxToolSteps = 3

	// A first review gets firstContextBytes of context, and a push, which was
	// preceded by one, gets pushContextBytes. Both grow with the batch's size.
	firstContextBytes = 28_000
	pushContextBytes  = 2000
	maxContextBytes   = 64_000
	// SmallWindowContextBytes keeps a full batch within 32,000 tokens.
	SmallWindowContextBytes = 16_000
)

// Finder reviews the batches of one run.
type Finder struct {
	Sessions *session.Environment
	Data     *promptdata.Builder
	Findings *findings.Store
	History  *History
	// Fallback may be nil.
	Model, Fallback  provider.Model
	CustomStrategies []CustomStrategy
	Concurrency      int
	// ChunkLock guards each chunk's Reviewed and FailureReason.
	ChunkLock *sync.Mutex

	// isPush is true if a part of the change has been reviewed before.
	isPush bool
	// minOverflowSize is the size of the smallest batch that was too long, or 0.
	minOverflowSize atomic.Int64
}

// ReviewChunks asks about the chunks, first those in files that the checks flagged.
func (f *Finder) ReviewChunks(ctx context.Context, chunks []*source.Chunk, ceilings modelrecord.Ceilings) {
	f.isPush = len(chunks) < len(f.Sessions.Sources.Chunks)
	isFlagged := func(chunk *source.Chunk) bool { return f.Data.HasChecks(chunk.File) }
	isUnflagged := func(chunk *source.Chunk) bool { return !isFlagged(chunk) }
	batches := batching.Pack(slices.Concat(source.Filter(chunks, isFlagged), source.Filter(chunks, isUnflagged)))

	log := f.Sessions.Log
	log.Update(func(log *modelrecord.Log) { log.BatchCount = len(batches) })
	log.EmitEvent("start", "Asking %s about %s. Ceilings: %s.", f.Model.Name(), text.FormatCount(len(source.ListFiles(chunks)), "file"), ceilings)
	var finishedCount atomic.Int64
	parallel.Limit(f.Concurrency, len(batches), func(i int) {
		f.Sessions.Run(fmt.Sprintf("batch %d", i+1), maxInvalidResponses, func(s *session.Session) {
			b := &batch{finder: f, session: s, chunks: batches[i], model: f.Model, contextBytes: ComputeContextBytes(f.Model.Name(), batches[i], f.isPush)}
			if reason := f.findStopReason(ctx); reason != nil {
				b.markFailed(reason)
				return
			}
			b.runWithRetries(ctx)
			if len(batches) > 1 {
				log.EmitEvent("unit", "%d of %d batches have ended", finishedCount.Add(1), len(batches))
			}
		})
	})
}

// ComputeContextBytes returns the budget for a batch's context.
func ComputeContextBytes(model string, chunks []*source.Chunk, isPush bool) int {
	contextBytes := firstContextBytes
	if isPush {
		contextBytes = pushContextBytes
	}
	contextBytes = min(contextBytes+3*source.TotalSize(chunks)/2, maxContextBytes)
	if provider.GetCapabilities(model).SmallContextWindow {
		return min(contextBytes, SmallWindowContextBytes)
	}
	return contextBytes
}

// findStopReason returns why no further batch can be answered, so that its files
// are not read and masked for nothing.
func (f *Finder) findStopReason(ctx context.Context) *failure.Failure {
	budget := f.Sessions.Budget
	openReason := budget.GetOpenReason(f.Model.Name())
	if openReason != nil && openReason.Kind == failure.CircuitOpen && f.Fallback != nil {
		openReason = budget.GetOpenReason(f.Fallback.Name())
	}
	switch ceiling := budget.GetExceededCeiling(); {
	case ctx.Err() != nil:
		return failure.NewCancelled(ctx)
	case ceiling != "":
		return failure.NewCeilingExceeded(ceiling)
	case f.Findings.IsFull():
		return newTooManyFindingsFailure()
	}
	return openReason
}

func newTooManyFindingsFailure() *failure.Failure {
	return &failure.Failure{Kind: failure.LimitReached, Message: fmt.Sprintf("the review pauses at %d open defects: fix or dismiss some", findings.MaxBlocking)}
}
