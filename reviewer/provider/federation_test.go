package provider_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/reviewer/provider"
)

// tokenService is GitHub's OIDC endpoint and a provider's token endpoint, in front of a fake model.
type tokenService struct {
	model     *fakemodel.Server
	options   provider.Options
	variables map[string]string
	exchanges []map[string]string
	status    int
	expiresIn int
}

func newTokenService(t *testing.T) *tokenService {
	s := &tokenService{model: fakemodel.New(t, fakemodel.Say("{}")), status: http.StatusOK, expiresIn: 600}
	modelURL, _ := url.Parse(strings.TrimSuffix(s.model.URL, "/v1"))
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(modelURL))
	mux.HandleFunc("GET /oidc", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer runner-secret" && r.FormValue("api-version") == "2.0" {
			fmt.Fprintf(w, `{"value":"jwt for %s"}`, r.FormValue("audience"))
		}
	})
	mux.HandleFunc("POST /v1/oauth/token", func(w http.ResponseWriter, r *http.Request) {
		var fields map[string]string
		_ = json.NewDecoder(r.Body).Decode(&fields)
		s.exchanges = append(s.exchanges, fields)
		w.WriteHeader(s.status)
		if s.status != http.StatusOK {
			fmt.Fprintf(w, "no rule matches %s", fields["assertion"])
			return
		}
		fmt.Fprintf(w, `{"access_token":"access-token-%d","expires_in":%d}`, len(s.exchanges), s.expiresIn)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.variables = map[string]string{
		"ACTIONS_ID_TOKEN_REQUEST_URL": server.URL + "/oidc?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner-secret",
		"ANTHROPIC_FEDERATION_RULE_ID": "rule", "ANTHROPIC_ORGANIZATION_ID": "organization",
		"OPENAI_IDENTITY_PROVIDER_ID": "idp", "OPENAI_SERVICE_ACCOUNT_ID": "account", "OPENAI_WIF_TOKEN_URL": server.URL + "/v1/oauth/token",
	}
	s.options = provider.Options{BaseURL: server.URL + "/v1", Getenv: newGetenv(s.variables)}
	return s
}

func TestFederatedTokenIsExchangedAndCachedUntilItExpires(t *testing.T) {
	for _, test := range []struct {
		spec, tokenField, expectedToken  string
		expiresIn, expectedExchangeCount int
	}{
		{"anthropic:m", "assertion", "jwt for https://api.anthropic.com", 600, 1},
		{"openai:m", "subject_token", "jwt for https://api.openai.com/v1", 5, 2},
	} {
		service := newTokenService(t)
		service.expiresIn = test.expiresIn
		model, _ := provider.Open(test.spec, service.options)
		for range 2 {
			if _, err := model.Complete(t.Context(), request); err != nil {
				t.Fatal(err)
			}
		}
		authorization := service.model.Calls()[1].Header.Get("Authorization")
		if service.exchanges[0][test.tokenField] != test.expectedToken || authorization != fmt.Sprint("Bearer access-token-", test.expectedExchangeCount) {
			t.Errorf("%s: exchanges %v, then %q", test.spec, service.exchanges, authorization)
		}
	}
}

func TestKeyTakesPrecedenceOverFederation(t *testing.T) {
	service := newTokenService(t)
	service.options.Key = fakemodel.Key
	if _, err := completeRequest(t, "anthropic:m", service.options); err != nil || len(service.exchanges) > 0 {
		t.Errorf("error %v, exchanges %v", err, service.exchanges)
	}
}

func TestFederationErrorsNameTheCauseAndNotTheToken(t *testing.T) {
	for expected, breakSetup := range map[string]func(*tokenService){
		"id-token: write":           func(s *tokenService) { delete(s.variables, "ACTIONS_ID_TOKEN_REQUEST_URL") },
		"ANTHROPIC_ORGANIZATION_ID": func(s *tokenService) { delete(s.variables, "ANTHROPIC_ORGANIZATION_ID") },
		"no rule matches [key]":     func(s *tokenService) { s.status = http.StatusUnauthorized },
	} {
		service := newTokenService(t)
		breakSetup(service)
		_, err := completeRequest(t, "anthropic:m", service.options)
		if provider.KindOf(err) != provider.NoKey || !strings.Contains(err.Error(), expected) || len(service.model.Calls()) > 0 {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
