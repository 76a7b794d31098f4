// Package provider calls language models over plain HTTP. It sends exactly one
// request to the model for each call: the caller's budget decides on retries.
package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Model answers prompts. It is safe for concurrent use.
type Model interface {
	// Name is the model's spec, as in "openai:NAME".
	Name() string
	// Complete makes one call. A failure is an *Error, and its Reply still
	// has whatever text and usage came back.
	Complete(ctx context.Context, request Request) (Reply, error)
}

// Options holds what may never come from a repository's files.
type Options struct {
	// BaseURL replaces the provider's own address.
	BaseURL string
	// Key replaces the key in the provider's environment variable.
	Key string
	// Getenv reads the environment. Nil means os.Getenv.
	Getenv func(string) string
}

// Capabilities is what a provider's models can be assumed to do.
type Capabilities struct {
	// ToolCalls is false for local servers, where it depends on the model and on flags.
	ToolCalls bool
	// SmallContextWindow is true if the window may be only 32,000 tokens.
	SmallContextWindow bool
	// ReportsCost is true if every reply states its cost.
	ReportsCost bool
}

// GetCapabilities returns the capabilities of a spec's provider.
func GetCapabilities(spec string) Capabilities {
	if spec == scriptedName {
		return Capabilities{ReportsCost: true}
	}
	service, _, _ := findService(spec)
	return service.capabilities
}

// Names lists the providers.
func Names() []string {
	names := make([]string, len(services))
	for i, service := range services {
		names[i] = service.name
	}
	return names
}

// KeyVariable returns the environment variable that has the key for a spec. It
// is empty for a local server and for an invalid spec.
func KeyVariable(spec string) string {
	service, _, _ := findService(spec)
	return service.keyVariable
}

// FederationVariable returns the environment variable that turns on sign-in by
// the Actions OIDC token for a spec, or "" if its provider has none.
func FederationVariable(spec string) string {
	if service, _, _ := findService(spec); service.federation != nil {
		return service.federation.requiredVariables[0]
	}
	return ""
}

// ListSecretVariables returns every environment variable from which a provider
// may read a credential.
func ListSecretVariables() (variables []string) {
	for _, service := range services {
		variables = append(variables, service.getHeadersVariable())
		if service.keyVariable != "" {
			variables = append(variables, service.keyVariable)
		}
	}
	return variables
}

// Parse splits "PROVIDER:NAME". The name may contain colons.
func Parse(spec string) (provider, name string, err error) {
	service, name, err := findService(spec)
	return service.name, name, err
}

func findService(spec string) (service, string, error) {
	prefix, name, _ := strings.Cut(spec, ":")
	name = strings.TrimSpace(name)
	i := slices.IndexFunc(services, func(s service) bool { return strings.EqualFold(s.name, strings.TrimSpace(prefix)) })
	if i < 0 || name == "" {
		return service{}, "", fmt.Errorf("model %q: write PROVIDER:NAME, where PROVIDER is one of %s", spec, strings.Join(Names(), ", "))
	}
	return services[i], name, nil
}

// Open returns the model that a spec names. It makes no call, and a missing key
// is no error until a call is due.
func Open(spec string, options Options) (Model, error) {
	service, name, err := findService(spec)
	if err != nil {
		return nil, err
	}
	getenv := func(variable string) string {
		if options.Getenv == nil {
			return strings.TrimSpace(os.Getenv(variable))
		}
		return strings.TrimSpace(options.Getenv(variable))
	}
	if service.configure != nil {
		service.configure(&service, name, getenv)
	}
	address, err := parseBaseURL(service, cmp.Or(strings.TrimSpace(options.BaseURL), service.baseURL))
	if err != nil {
		return nil, err
	}
	address.Path = service.dialect.buildPath(strings.TrimRight(address.Path, "/"), name)
	c := &client{service: service, model: name, endpoint: address, key: cmp.Or(strings.TrimSpace(options.Key), getenv(service.keyVariable))}
	if c.key == "" && service.federation != nil && getenv(service.federation.requiredVariables[0]) != "" {
		c.tokens = &tokenSource{federation: service.federation, endpoint: address, getenv: getenv}
	}
	c.extraHeaders, err = parseHeaders(service.getHeadersVariable(), getenv)
	if err != nil {
		return nil, err
	}
	if workspace := getenv("ANTHROPIC_WORKSPACE_ID"); workspace != "" && service.name == "anthropic" && c.tokens == nil {
		c.extraHeaders.Set("Anthropic-Workspace-Id", workspace)
	}
	return c, nil
}

func parseBaseURL(service service, baseURL string) (*url.URL, error) {
	if baseURL == "" {
		return nil, fmt.Errorf("%s has no default address: set %s, or give a base URL", service.name, service.addressVariable)
	}
	address, err := url.Parse(baseURL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		// The address may contain a password, so the error does not repeat it.
		return nil, fmt.Errorf("the base URL for %s is not an http or https address: write one such as https://example.com/v1", service.name)
	}
	return address, nil
}

// parseHeaders reads one "Name: value" from each line of a variable, as the vendors' SDKs do.
func parseHeaders(variable string, getenv func(string) string) (http.Header, error) {
	headers := http.Header{}
	for i, line := range strings.Split(getenv(variable), "\n") {
		name, value, hasColon := strings.Cut(strings.TrimSpace(line), ":")
		name = strings.TrimSpace(name)
		switch {
		case name == "" && !hasColon:
		case name == "" || !hasColon || strings.ContainsAny(name, " \t\"'{"):
			return nil, fmt.Errorf(`line %d of %s is not in the form "Name: value"`, i+1, variable)
		default:
			headers.Add(name, strings.TrimSpace(value))
		}
	}
	return headers, nil
}

// Probe makes one small call, to show that the address, the key and the
// model's name work.
func Probe(ctx context.Context, model Model) error {
	_, err := model.Complete(ctx, Request{System: "Answer in one word.", User: "Say ready.", MaxTokens: 64})
	if kind := KindOf(err); kind == CutOff || kind == Malformed {
		return nil // a reasoning model can use up so low a limit
	}
	return err
}
