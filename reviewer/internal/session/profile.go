package session

import (
	"cmp"
	"math/bits"
	"sync"

	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// The limits on a reply's tokens, reasoning included.
const (
	MinOutputTokens = 2048
	MaxOutputTokens = 64_000
	// DefaultOutputTokens leaves a reasoning model the 25,000 that vendors advise.
	DefaultOutputTokens = 32_000
	// smallWindowOutputTokens leaves most of a 32,000-token window to the prompt.
	smallWindowOutputTokens = 8192
)

// Profiles holds what has been learned about each model's limits. The zero value
// is ready for concurrent use.
type Profiles struct {
	mu      sync.Mutex
	learned map[string]modelrecord.Profile
}

// Get returns a model's profile, with its provider's defaults filled in.
func (p *Profiles) Get(model string) modelrecord.Profile {
	profile := p.GetLearned(model)
	capabilities := provider.GetCapabilities(model)
	if capabilities.SmallContextWindow {
		profile.OutputTokens = cmp.Or(profile.OutputTokens, smallWindowOutputTokens)
	}
	profile.OutputTokens = min(max(cmp.Or(profile.OutputTokens, DefaultOutputTokens), MinOutputTokens), MaxOutputTokens)
	profile.TextTools = profile.TextTools || !capabilities.ToolCalls
	return profile
}

// GetLearned returns what differs from the defaults, for storing.
func (p *Profiles) GetLearned(model string) modelrecord.Profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.learned[model]
}

// Update edits what has been learned about a model.
func (p *Profiles) Update(model string, edit func(*modelrecord.Profile)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.learned == nil {
		p.learned = map[string]modelrecord.Profile{}
	}
	profile := p.learned[model]
	edit(&profile)
	p.learned[model] = profile
}

// recordAccepted remembers a limit that had to be raised for a reply to fit.
func (p *Profiles) recordAccepted(model string, outputTokens int) {
	if outputTokens > p.Get(model).OutputTokens {
		p.Update(model, func(profile *modelrecord.Profile) { profile.OutputTokens = outputTokens })
	}
}

// recordRejected remembers and returns the next lower power of two, as most
// models' output limits are one.
func (p *Profiles) recordRejected(model string, outputTokens int) int {
	lowered := 1 << (bits.Len(uint(outputTokens-1)) - 1)
	p.Update(model, func(profile *modelrecord.Profile) { profile.OutputTokens = lowered })
	return lowered
}
