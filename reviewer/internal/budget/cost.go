package budget

import (
	"cmp"

	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// Price is US dollars for a million tokens. A cache price of 0 means its default.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// cacheWriteFactor is what Anthropic and OpenAI charge for a cache write, against the input price.
const cacheWriteFactor = 1.25

func (p Price) getCacheWrite() float64 { return cmp.Or(p.CacheWrite, cacheWriteFactor*p.Input) }

// Compute returns the cost in US dollars of a reply's tokens.
func (p Price) Compute(reply provider.Reply) float64 {
	cacheRead := min(max(0, reply.CacheReadTokens), reply.InputTokens)
	cacheWrite := min(max(0, reply.CacheWriteTokens), reply.InputTokens-cacheRead)
	microdollars := p.Input*float64(reply.InputTokens-cacheRead-cacheWrite) + p.Output*float64(reply.OutputTokens) +
		cmp.Or(p.CacheRead, p.Input)*float64(cacheRead) + p.getCacheWrite()*float64(cacheWrite)
	return microdollars / 1e6
}

func (p Price) computeWorstCase(usage modelrecord.Usage) float64 {
	return (max(p.Input, p.CacheRead, p.getCacheWrite())*float64(usage.InputTokens) + p.Output*float64(usage.OutputTokens)) / 1e6
}

const (
	// bytesPerToken is a conservative figure for code, used if no count is reported.
	bytesPerToken = 3
	// Reported figures are capped so that they cannot overflow the sums.
	maxReportedTokens = 1 << 30
	maxReportedUSD    = 1e9
)

// ComputeCost returns what a call cost. Without the provider's counts, it errs high.
func (b *Budget) ComputeCost(model string, request provider.Request, reply provider.Reply, kind provider.Kind) modelrecord.Usage {
	switch {
	case kind == provider.NoKey:
		return modelrecord.Usage{}
	case reply.InputTokens > 0 || reply.OutputTokens > 0:
	case kind == provider.Lost:
		reply.InputTokens = request.MostInputTokens() / bytesPerToken
		reply.OutputTokens = request.MaxTokens
	case kind == "" || reply.Text != "":
		reply.InputTokens = request.MostInputTokens() / bytesPerToken
		reply.OutputTokens = min(len(reply.Text)/bytesPerToken, request.MaxTokens)
	default:
		return modelrecord.Usage{Calls: 1} // an error response is not billed
	}
	reply.InputTokens = min(max(0, reply.InputTokens), maxReportedTokens)
	reply.OutputTokens = min(max(0, reply.OutputTokens), maxReportedTokens)
	cost := modelrecord.Usage{
		Calls: 1, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens, CachedTokens: min(max(0, reply.CacheReadTokens), reply.InputTokens),
	}
	switch price, isPriced := b.findPrice(model); {
	case reply.CostUSD != nil && *reply.CostUSD >= 0:
		cost.CostUSD = min(*reply.CostUSD, maxReportedUSD)
	case isPriced:
		cost.CostUSD = price.Compute(reply)
	default:
		cost.Unpriced = 1
	}
	return cost
}
