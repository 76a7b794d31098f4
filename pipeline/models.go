package pipeline

import (
	"cmp"

	"github.com/org/loopward/policy"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/provider"
)

// NoModel is the name that turns off the model which the policy names.
const NoModel = "none"

// Models contains the model options of the operator, as opposed to the repository's policy.
type Models struct {
	// Name replaces the policy's model, and Default applies if the policy names none.
	Name, Default string
	// Options apply only to the provider of the primary model.
	Options provider.Options
	// Open, if set, opens every model in place of Options. Its error leaves
	// the change unreviewed.
	Open func(spec string) (provider.Model, error)
}

// Validate returns an error for an invalid Name or base URL.
func (m Models) Validate() error {
	if m.Name == "" || m.Name == NoModel {
		return nil
	}
	_, err := provider.Open(m.Name, m.Options)
	return err
}

// Settings returns the policy's settings with the operator's choice of model.
func (m Models) Settings(p policy.Policy) reviewer.Settings {
	settings := p.Review
	settings.Model = cmp.Or(m.Name, settings.Model, m.Default)
	if settings.Model == NoModel {
		settings.Model = ""
	}
	return settings
}

func (m Models) openReviewer(settings reviewer.Settings) (*reviewer.Reviewer, error) {
	if m.Open == nil {
		return reviewer.Open(settings, m.Options)
	}
	return reviewer.OpenWith(settings, m.Open)
}
