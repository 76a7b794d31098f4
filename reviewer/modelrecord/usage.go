package modelrecord

import (
	"encoding/json"
	"fmt"
)

// Usage is what calls to a model cost. In JSON, cost_usd is null once any call
// had no known price, and priced_usd then holds the part that is known.
type Usage struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CachedTokens is the part of InputTokens that was read from a provider's cache.
	CachedTokens int `json:"cached_tokens,omitempty"`
	// CostUSD sums the calls whose price is known.
	CostUSD float64 `json:"cost_usd"`
	// Unpriced counts the calls whose price is not.
	Unpriced int `json:"unpriced_calls,omitempty"`
	// Seconds is the wall time of the runs that made calls.
	Seconds float64 `json:"seconds,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Calls: u.Calls + v.Calls, InputTokens: u.InputTokens + v.InputTokens, OutputTokens: u.OutputTokens + v.OutputTokens,
		CachedTokens: u.CachedTokens + v.CachedTokens, CostUSD: u.CostUSD + v.CostUSD, Unpriced: u.Unpriced + v.Unpriced, Seconds: u.Seconds + v.Seconds,
	}
}

// Tokens returns input and output together.
func (u Usage) Tokens() int { return u.InputTokens + u.OutputTokens }

// Cost writes the cost for a person: "$0.12", "at least $0.12" or "unknown".
func (u Usage) Cost() string {
	dollars := fmt.Sprintf("$%.2f", u.CostUSD)
	if u.CostUSD > 0 && u.CostUSD < 0.01 {
		dollars = fmt.Sprintf("$%.4f", u.CostUSD)
	}
	switch {
	case u.Unpriced == 0:
		return dollars
	case u.CostUSD == 0:
		return "unknown"
	}
	return "at least " + dollars
}

type usageFields Usage

type storedUsage struct {
	usageFields
	Total  *float64 `json:"cost_usd"`
	Priced float64  `json:"priced_usd,omitempty"`
}

// MarshalJSON keeps an unknown cost from reading as zero.
func (u Usage) MarshalJSON() ([]byte, error) {
	if u.Unpriced > 0 {
		return json.Marshal(storedUsage{usageFields: usageFields(u), Priced: u.CostUSD})
	}
	return json.Marshal(usageFields(u))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (u *Usage) UnmarshalJSON(data []byte) error {
	var stored storedUsage
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*u = Usage(stored.usageFields)
	u.CostUSD = stored.Priced
	if stored.Total != nil {
		u.CostUSD = *stored.Total
	}
	return nil
}
