package reviewer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/reviewer/internal/budget"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// Settings is the part of the policy that governs the model's review.
type Settings struct {
	Model       string               `yaml:"model" json:"model,omitempty" jsonschema:"The model that reviews, as PROVIDER:NAME. With none, the checks run alone."`
	Fallback    string               `yaml:"fallback" json:"fallback,omitempty" jsonschema:"The model that takes over when the first refuses or is down."`
	Verifier    string               `yaml:"verifier" json:"verifier,omitempty" jsonschema:"The model that checks each finding. By default, the one that reviews."`
	Effort      string               `yaml:"effort" json:"effort,omitempty" jsonschema:"The reasoning effort: none, minimal, low, medium, high, xhigh or max. By default, the model's own."`
	Guidance    string               `yaml:"guidance" json:"guidance,omitempty" jsonschema:"What the model should know about this repository, besides AGENTS.md and similar files."`
	Exclude     []string             `yaml:"exclude" json:"exclude,omitempty" jsonschema:"Globs of files that the model does not read. The checks still do."`
	Prices      map[string]Price     `yaml:"prices" json:"prices,omitempty" jsonschema:"Prices by PROVIDER:NAME, for providers that do not report a cost."`
	Ceilings    modelrecord.Ceilings `yaml:"ceilings" json:"ceilings,omitzero" jsonschema:"The most that the model may spend before a person is asked."`
	Concurrency int                  `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"How many calls may be in flight at once. The default is 4."`
}

// Price is what a model costs.
type Price struct {
	Input      float64 `yaml:"input" json:"input" jsonschema:"US dollars for a million input tokens."`
	Output     float64 `yaml:"output" json:"output" jsonschema:"US dollars for a million output tokens."`
	CacheRead  float64 `yaml:"cache-read" json:"cache-read,omitempty" jsonschema:"US dollars for a million input tokens read from the provider's cache. By default, the input price."`
	CacheWrite float64 `yaml:"cache-write" json:"cache-write,omitempty" jsonschema:"US dollars for a million input tokens written to the provider's cache. By default, 1.25 times the input price."`
}

const (
	defaultConcurrency = 4
	maxConcurrency     = 64
	maxMinutes         = 24 * 60
)

var efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// Validate returns an error for the first invalid setting.
func (s Settings) Validate() error {
	for _, spec := range s.listModels() {
		if _, _, err := provider.Parse(spec); err != nil {
			return err
		}
	}
	if err := glob.Validate(s.Exclude); err != nil {
		return fmt.Errorf("exclude: %w", err)
	}
	for spec, price := range s.Prices {
		if _, _, err := provider.Parse(spec); err != nil {
			return fmt.Errorf("prices: %w", err)
		}
		if slices.ContainsFunc([]float64{price.Input, price.Output, price.CacheRead, price.CacheWrite}, isInvalidAmount) {
			return fmt.Errorf("prices: %q needs dollars for a million tokens, 0 or more", spec)
		}
	}
	switch ceilings := s.Ceilings; {
	case s.Effort != "" && !slices.Contains(efforts, strings.ToLower(s.Effort)):
		return fmt.Errorf("effort: %q is not one of %s", s.Effort, strings.Join(efforts, ", "))
	case ceilings.Calls < 0 || ceilings.Tokens < 0 || isInvalidAmount(ceilings.USD) || isInvalidAmount(ceilings.Minutes):
		return errors.New("ceilings: each must be a finite number over 0, or be left out for its default")
	case ceilings.Minutes > maxMinutes:
		return fmt.Errorf("ceilings: minutes must be at most %d", maxMinutes)
	case s.Concurrency < 0 || s.Concurrency > maxConcurrency:
		return fmt.Errorf("concurrency must be from 1 to %d", maxConcurrency)
	}
	return nil
}

func isInvalidAmount(amount float64) bool {
	return amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0)
}

func (s Settings) listModels() []string {
	return slices.DeleteFunc([]string{s.Model, s.Fallback, s.Verifier}, func(spec string) bool { return spec == "" })
}

// ValidatePrices returns an error if ceilings.usd is set and cannot be enforced,
// because the cost of one of the models is unknown.
func (s Settings) ValidatePrices() error {
	if spec := s.findUnpricedModel(); spec != "" && s.Ceilings.USD > 0 {
		return fmt.Errorf(`ceilings.usd is %g, but the price of %s is unknown: add prices: {%[2]q: {input: DOLLARS, output: DOLLARS}} for a million tokens to the policy, or remove ceilings.usd`,
			s.Ceilings.USD, spec)
	}
	return nil
}

// GetEnforcedCeilings returns the ceilings with their defaults. USD is 0 if the
// cost of one of the models is unknown.
func (s Settings) GetEnforcedCeilings() modelrecord.Ceilings {
	ceilings := s.Ceilings.OrDefault()
	if s.findUnpricedModel() != "" {
		ceilings.USD = 0
	}
	return ceilings
}

func (s Settings) findUnpricedModel() string {
	for _, spec := range s.listModels() {
		if _, isPriced := s.findPrice(spec); !isPriced && !provider.GetCapabilities(spec).ReportsCost {
			return spec
		}
	}
	return ""
}

// findPrice ignores letter case and white space in the spec.
func (s Settings) findPrice(model string) (budget.Price, bool) {
	for spec, price := range s.Prices {
		if strings.EqualFold(source.StripWhitespace(spec), source.StripWhitespace(model)) {
			return budget.Price(price), true
		}
	}
	return budget.Price{}, false
}
