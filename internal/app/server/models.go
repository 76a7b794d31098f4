package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/provider"
)

// allowedModels is the operator's allowlist of model specs.
type allowedModels struct {
	// defaultSpec applies to repositories whose policy specifies no model.
	defaultSpec string
	specs       []string
	baseURL     string
}

func newAllowedModels(defaultSpec string, allowedSpecs []string, baseURL string) (allowedModels, error) {
	m := allowedModels{defaultSpec: defaultSpec, baseURL: baseURL}
	if defaultSpec != "" {
		allowedSpecs = append([]string{defaultSpec}, allowedSpecs...)
	}
	for _, spec := range allowedSpecs {
		model, err := provider.Open(spec, provider.Options{BaseURL: baseURL})
		if err != nil {
			return m, fmt.Errorf("LOOPWARD_MODEL, LOOPWARD_ALLOWED_MODELS or LOOPWARD_BASE_URL: %w", err)
		}
		if !slices.Contains(m.specs, model.Name()) {
			m.specs = append(m.specs, model.Name())
		}
	}
	if baseURL != "" && len(m.specs) == 0 {
		return m, errors.New("LOOPWARD_BASE_URL is set but no model is: set LOOPWARD_MODEL to PROVIDER:NAME")
	}
	return m, nil
}

// openModel returns the model for spec if it is in the allowlist. baseURL applies only to
// the provider of specs[0], so that no other provider's API key is sent to it.
func (m allowedModels) openModel(spec string) (provider.Model, error) {
	providerName, modelName, err := provider.Parse(spec)
	if err != nil {
		return nil, err
	}
	if len(m.specs) == 0 {
		return nil, fmt.Errorf("no model is configured on this server: remove %s from the policy, or ask the operator to set LOOPWARD_MODEL", spec)
	}
	if !slices.Contains(m.specs, providerName+":"+modelName) {
		return nil, fmt.Errorf("this server does not allow the model %s: specify one of %s in the policy, or omit the model", spec, strings.Join(m.specs, ", "))
	}
	var options provider.Options
	if strings.HasPrefix(m.specs[0], providerName+":") {
		options.BaseURL = m.baseURL
	}
	return provider.Open(spec, options)
}
