package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	tokenTimeout = 30 * time.Second
	// refreshMargin is how long before its expiry an access token is replaced.
	refreshMargin = time.Minute

	anthropicOAuthBeta = "oauth-2025-04-20"
)

// federation is how a provider exchanges a GitHub Actions OIDC token for an access token.
type federation struct {
	// The first of requiredVariables turns federation on.
	requiredVariables []string
	buildExchange     func(endpoint *url.URL, getenv func(string) string) tokenExchange
}

type tokenExchange struct {
	audience, url string
	header        http.Header
	// The OIDC token is added to fields under tokenField. Empty fields are omitted.
	fields     map[string]string
	tokenField string
}

var anthropicFederation = federation{
	requiredVariables: []string{"ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_ORGANIZATION_ID"},
	buildExchange: func(endpoint *url.URL, getenv func(string) string) tokenExchange {
		address := *endpoint
		address.Path = strings.TrimSuffix(address.Path, "/messages") + "/oauth/token"
		return tokenExchange{
			audience: "https://api.anthropic.com", url: address.String(), tokenField: "assertion",
			header: http.Header{"Anthropic-Beta": {anthropicOAuthBeta + ",oidc-federation-2026-04-01"}},
			fields: map[string]string{
				"grant_type":         "urn:ietf:params:oauth:grant-type:jwt-bearer",
				"federation_rule_id": getenv("ANTHROPIC_FEDERATION_RULE_ID"),
				"organization_id":    getenv("ANTHROPIC_ORGANIZATION_ID"),
				"service_account_id": getenv("ANTHROPIC_SERVICE_ACCOUNT_ID"),
				"workspace_id":       getenv("ANTHROPIC_WORKSPACE_ID"),
			},
		}
	},
}

var openAIFederation = federation{
	requiredVariables: []string{"OPENAI_IDENTITY_PROVIDER_ID", "OPENAI_SERVICE_ACCOUNT_ID"},
	buildExchange: func(_ *url.URL, getenv func(string) string) tokenExchange {
		return tokenExchange{
			audience: cmp.Or(getenv("OPENAI_WIF_AUDIENCE"), "https://api.openai.com/v1"),
			url:      cmp.Or(getenv("OPENAI_WIF_TOKEN_URL"), "https://auth.openai.com/oauth/token"),
			header:   http.Header{}, tokenField: "subject_token",
			fields: map[string]string{
				"grant_type":           "urn:ietf:params:oauth:grant-type:token-exchange",
				"subject_token_type":   "urn:ietf:params:oauth:token-type:jwt",
				"identity_provider_id": getenv("OPENAI_IDENTITY_PROVIDER_ID"),
				"service_account_id":   getenv("OPENAI_SERVICE_ACCOUNT_ID"),
			},
		}
	},
}

// tokenSource caches one access token. It is safe for concurrent use.
type tokenSource struct {
	federation *federation
	endpoint   *url.URL
	getenv     func(string) string

	mu          sync.Mutex
	accessToken string
	refreshAt   time.Time
}

// getToken returns an *Error of kind NoKey, or Unavailable if a retry may succeed.
func (s *tokenSource) getToken(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.refreshAt) {
		return s.accessToken, nil
	}
	for _, variable := range s.federation.requiredVariables {
		if s.getenv(variable) == "" {
			return "", &Error{Kind: NoKey, Message: fmt.Sprintf("%s is set, so %s must be too", s.federation.requiredVariables[0], variable)}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	exchange := s.federation.buildExchange(s.endpoint, s.getenv)
	identityToken, err := s.fetchIdentityToken(ctx, exchange.audience)
	if err != nil {
		return "", err
	}
	fields := map[string]string{exchange.tokenField: identityToken}
	for name, value := range exchange.fields {
		if value != "" {
			fields[name] = value
		}
	}
	payload, _ := json.Marshal(fields)
	granted, err := requestToken(ctx, http.MethodPost, exchange.url, exchange.header, payload, identityToken)
	if err != nil {
		return "", err
	}
	s.accessToken = granted.AccessToken
	s.refreshAt = time.Now().Add(time.Duration(granted.ExpiresIn)*time.Second - refreshMargin)
	return s.accessToken, nil
}

func (s *tokenSource) fetchIdentityToken(ctx context.Context, audience string) (string, error) {
	requestSecret := s.getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	address, err := url.Parse(s.getenv("ACTIONS_ID_TOKEN_REQUEST_URL"))
	if err != nil || address.Host == "" || requestSecret == "" {
		return "", &Error{Kind: NoKey, Message: fmt.Sprintf(
			"%s is set, but there is no Actions OIDC token: give the job the permission id-token: write, or set a key", s.federation.requiredVariables[0])}
	}
	query := address.Query()
	query.Set("audience", audience)
	address.RawQuery = query.Encode()
	granted, err := requestToken(ctx, http.MethodGet, address.String(), http.Header{"Authorization": {"Bearer " + requestSecret}}, nil, requestSecret)
	return granted.Value, err
}

// tokenResponse has Value from GitHub, or AccessToken from a provider.
type tokenResponse struct {
	Value       string `json:"value"`
	AccessToken string `json:"access_token"`
	ExpiresIn   int    `json:"expires_in"`
}

// requestToken keeps secret, which the request contains, out of its error.
func requestToken(ctx context.Context, method, address string, header http.Header, payload []byte, secret string) (granted tokenResponse, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return granted, &Error{Kind: NoKey, Message: "the token service's address is invalid"}
	}
	request.Header = header
	response, err := send(request)
	if err != nil {
		return granted, &Error{Kind: Unavailable, Message: describeNetworkError(request.URL, err)}
	}
	if json.Unmarshal(response.body, &granted) == nil && response.status == http.StatusOK && granted.Value+granted.AccessToken != "" {
		return granted, nil
	}
	failure := &Error{Kind: NoKey, Message: fmt.Sprintf("%s granted no token (HTTP %d)", request.URL.Host, response.status)}
	if response.status != http.StatusOK {
		failure.Message += ": " + hideSecrets(string(response.body), secret)
	}
	if response.status == http.StatusTooManyRequests || response.status >= 500 {
		failure.Kind = Unavailable
	}
	return tokenResponse{}, failure
}
