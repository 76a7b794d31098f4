package reviewer

import (
	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/batching"
	"github.com/org/loopward/reviewer/internal/finder"
	"github.com/org/loopward/reviewer/internal/instructions"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// What an estimate assumes, instead of reading and indexing the repository.
const (
	typicalBytesPerToken = 4
	typicalOutputTokens  = 500
	// typicalContextPercent of its budget is what a batch's context uses.
	typicalContextPercent = 60
)

// Estimate guesses, offline, what a first review of a change would cost if the
// model called no tool and found nothing. Reasoning tokens are not included.
func Estimate(c *change.Change, settings Settings) modelrecord.Usage {
	notes := instructions.Load(c.Trusted, settings.Guidance, keepUnmasked)
	sources, _ := loadSources(c, settings.Exclude, keepUnmasked, notes)
	systemBytes := len(finder.LoadSystemPrompt("findings") + prompt.Load("tools") + notes.Global())
	var usage modelrecord.Usage
	for _, batch := range batching.Pack(sources.Chunks) {
		promptBytes := systemBytes + source.TotalSize(batch)
		if c.After != nil {
			promptBytes += finder.ComputeContextBytes(settings.Model, batch, false) * typicalContextPercent / 100
		}
		usage.Calls++
		usage.InputTokens += promptBytes / typicalBytesPerToken
		usage.OutputTokens += typicalOutputTokens
	}
	if price, isPriced := settings.findPrice(settings.Model); isPriced {
		usage.CostUSD = price.Compute(provider.Reply{InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens})
	} else {
		usage.Unpriced = usage.Calls
	}
	return usage
}
