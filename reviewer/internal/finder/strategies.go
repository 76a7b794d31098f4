package finder

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// ParseFunc reads a reply. promptText is what the model was shown.
type ParseFunc func(reply, promptText string) (response.Report, error)

// CustomStrategy is a caller's strategy, which is considered before the built-in ones.
type CustomStrategy struct {
	Name    string
	After   []provider.Kind
	Rewrite func(request provider.Request, last failure.Failure) provider.Request
	Parse   ParseFunc
}

// The built-in strategies that other code refers to. Ledgers store these names.
const (
	directStrategy   = "direct"
	linesStrategy    = "lines"
	splitStrategy    = "split"
	fallbackStrategy = "fallback"
)

const (
	// leanOutputTokens leaves most of even a small window to the prompt.
	leanOutputTokens = 4096
	// investigationSteps are added once a model has twice quoted code that does not exist.
	investigationSteps = 2
)

type retryStrategy struct {
	name  string
	after []provider.Kind
	run   func(b *batch, ctx context.Context, last failure.Failure) *failure.Failure
}

// listStrategies returns those that apply to the batch, in order of preference.
func (b *batch) listStrategies() (strategies []retryStrategy) {
	add := func(name string, run func(*batch, context.Context, failure.Failure) *failure.Failure, after ...provider.Kind) {
		strategies = append(strategies, retryStrategy{name, after, run})
	}
	for _, custom := range b.finder.CustomStrategies {
		add(custom.Name, func(b *batch, ctx context.Context, last failure.Failure) *failure.Failure {
			return b.askCustom(ctx, custom, last)
		}, custom.After...)
	}
	add("repair", (*batch).askForRepair, provider.Malformed, failure.Ungrounded)
	add(linesStrategy, (*batch).askForLines, provider.Malformed, provider.Rejected)
	add(directStrategy, (*batch).askDirectly, provider.Malformed)
	if len(b.chunks) > 1 {
		add(splitStrategy, (*batch).splitInTwo, provider.Overflow, provider.CutOff)
	}
	add("lean", (*batch).askWithoutContext, provider.Overflow, provider.CutOff)
	if b.finder.Fallback != nil {
		add(fallbackStrategy, (*batch).askFallback, provider.Refused, provider.Rejected, provider.RateLimited, provider.Unavailable, provider.Lost, failure.CircuitOpen)
	}
	add("investigate", (*batch).askToInvestigate, failure.Ungrounded)
	return strategies
}

// runWithRetries tries strategies until one gives an answer. Each is tried at most once.
func (b *batch) runWithRetries(ctx context.Context) {
	strategies := b.listStrategies()
	firstName := b.chooseFirstStrategy()
	current := strategies[slices.IndexFunc(strategies, func(strategy retryStrategy) bool { return strategy.name == firstName })]
	var last failure.Failure
	for {
		b.triedStrategies = append(b.triedStrategies, current.name)
		outcome := current.run(b, ctx, last)
		if outcome == nil {
			return
		}
		next := slices.IndexFunc(strategies, func(strategy retryStrategy) bool {
			return slices.Contains(strategy.after, outcome.Kind) && !slices.Contains(b.triedStrategies, strategy.name)
		})
		if next < 0 || b.session.IsExhausted() {
			b.markFailed(outcome)
			return
		}
		b.finder.Sessions.Log.AddJump(modelrecord.Jump{Task: b.session.Name, From: current.name, To: strategies[next].name, Failure: outcome.Kind})
		current = strategies[next]
		last = *outcome
	}
}

// chooseFirstStrategy skips what is already known to fail with this model.
func (b *batch) chooseFirstStrategy() string {
	switch overflowSize := int(b.finder.minOverflowSize.Load()); {
	case overflowSize > 0 && source.TotalSize(b.chunks) >= overflowSize && len(b.chunks) > 1:
		return splitStrategy
	case b.finder.History.prefersLines() && !b.usesFallback():
		return linesStrategy
	}
	return directStrategy
}

func (b *batch) usesFallback() bool { return slices.Contains(b.triedStrategies, fallbackStrategy) }

func (b *batch) askDirectly(ctx context.Context, _ failure.Failure) *failure.Failure {
	b.conversation = nil
	return b.runConversation(ctx, b.getConversation(ctx), response.ParseJSONReport)
}

// askForRepair continues the conversation, so that its tool results are not paid for again.
func (b *batch) askForRepair(ctx context.Context, last failure.Failure) *failure.Failure {
	conversation := b.getConversation(ctx)
	conversation.AppendMessage(session.FormatCorrection(last) + "Answer again in the form asked for. Keep every defect that is real.\n")
	return b.runConversation(ctx, conversation, response.ParseJSONReport)
}

func (b *batch) askToInvestigate(ctx context.Context, last failure.Failure) *failure.Failure {
	conversation := b.getConversation(ctx)
	conversation.MaxSteps += investigationSteps
	conversation.Request.ForbidToolCalls = false
	conversation.AppendMessage(session.FormatCorrection(last) + prompt.Load("investigate"))
	return b.runConversation(ctx, conversation, response.ParseJSONReport)
}

func (b *batch) askForLines(ctx context.Context, _ failure.Failure) *failure.Failure {
	return b.runConversation(ctx, &session.Conversation{Session: b.session, Model: b.model, Request: b.buildRequest(ctx, "lines")}, response.ParseLineReport)
}

func (b *batch) askCustom(ctx context.Context, custom CustomStrategy, last failure.Failure) *failure.Failure {
	request := b.buildRequest(ctx, "findings")
	request.Schema = prompt.ObjectOf(response.ReportProperties()...).JSON()
	return b.runConversation(ctx, &session.Conversation{Session: b.session, Model: b.model, Request: custom.Rewrite(request, last)}, custom.Parse)
}

// adjustLimits makes space for what did not fit: the reply, or the prompt.
func (b *batch) adjustLimits(last failure.Failure) {
	outputTokens := cmp.Or(b.outputTokens, b.finder.Sessions.Profiles.Get(b.model.Name()).OutputTokens)
	if last.Kind == provider.CutOff {
		b.outputTokens = min(session.MaxOutputTokens, 2*outputTokens)
		return
	}
	b.outputTokens = max(session.MinOutputTokens, outputTokens/2)
	b.contextBytes /= 3
	size := int64(source.TotalSize(b.chunks))
	if smallest := b.finder.minOverflowSize.Load(); smallest == 0 || size < smallest {
		b.finder.minOverflowSize.CompareAndSwap(smallest, size) // losing a race costs at most a call
	}
}

// splitInTwo delegates to the halves, which succeed or fail on their own.
func (b *batch) splitInTwo(ctx context.Context, last failure.Failure) *failure.Failure {
	b.adjustLimits(last)
	middle := 1
	for middle < len(b.chunks)-1 && 2*source.TotalSize(b.chunks[:middle]) < source.TotalSize(b.chunks) {
		middle++
	}
	for _, chunks := range [][]*source.Chunk{b.chunks[:middle], b.chunks[middle:]} {
		half := *b
		half.chunks = chunks
		half.triedStrategies = slices.DeleteFunc(slices.Clone(b.triedStrategies), func(name string) bool { return name != fallbackStrategy })
		half.conversation = nil
		half.runWithRetries(ctx)
	}
	return nil
}

// askWithoutContext serves a batch that cannot be split.
func (b *batch) askWithoutContext(ctx context.Context, last failure.Failure) *failure.Failure {
	b.adjustLimits(last)
	if last.Kind == provider.Overflow {
		b.outputTokens = min(b.outputTokens, leanOutputTokens)
	}
	b.isLean = true
	return b.askDirectly(ctx, last)
}

func (b *batch) askFallback(ctx context.Context, last failure.Failure) *failure.Failure {
	b.model = b.finder.Fallback
	b.outputTokens = 0
	b.contextBytes = min(b.contextBytes, ComputeContextBytes(b.model.Name(), b.chunks, b.finder.isPush))
	b.triedStrategies = []string{directStrategy, fallbackStrategy}
	return b.askDirectly(ctx, last)
}
