package auditpage

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

const (
	sessionCookie = "loopward_session"
	// sessionLifetime equals the lifetime of a GitHub user access token.
	sessionLifetime = 8 * time.Hour
	// flowCookiePrefix is followed by the OAuth state, so that concurrent sign-ins use
	// separate cookies.
	flowCookiePrefix = "loopward_visit_"
	flowLifetime     = 10 * time.Minute
)

// cookiePayload is the encrypted content of a cookie, which makes sessions stateless
// across replicas. Its JSON names must not change while cookies are valid.
type cookiePayload struct {
	Expires time.Time `json:"expires"`
	// Token is the authenticated user's GitHub access token.
	Token string `json:"token,omitempty"`
	// Verifier is the PKCE verifier and Path the return path of an incomplete sign-in.
	Verifier string `json:"verifier,omitempty"`
	Path     string `json:"path,omitempty"`
}

// oauthFlow implements GitHub's OAuth web application flow.
type oauthFlow struct {
	oauth  oauth2.Config
	cipher cipher.AEAD
}

func newOAuthFlow(config Config) (*oauthFlow, error) {
	key, err := hkdf.Key(sha256.New, config.CookieSecret, nil, "loopward cookies", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	s := &oauthFlow{oauth: oauth2.Config{
		ClientID: config.ClientID, ClientSecret: config.ClientSecret,
		Endpoint: oauth2.Endpoint{
			AuthURL:   config.WebURL.JoinPath("login/oauth/authorize").String(),
			TokenURL:  config.WebURL.JoinPath("login/oauth/access_token").String(),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
	s.cipher, err = cipher.NewGCMWithRandomNonce(block)
	return s, err
}

func (s *oauthFlow) isEnabled() bool { return s.oauth.ClientID != "" }

// readSessionToken returns the token in the session cookie, or "" if there is no valid session.
func (s *oauthFlow) readSessionToken(r *http.Request) string {
	return s.decryptCookie(r, sessionCookie).Token
}

// redirectToGitHub starts the flow. GitHub redirects back to handleCallback.
func (s *oauthFlow) redirectToGitHub(w http.ResponseWriter, r *http.Request, publicURL *url.URL) {
	state := rand.Text()
	verifier := oauth2.GenerateVerifier()
	s.setEncryptedCookie(w, publicURL, flowCookiePrefix+state, cookiePayload{Verifier: verifier, Path: r.URL.Path}, flowLifetime)
	http.Redirect(w, r, s.oauth.AuthCodeURL(state, newRedirectURIOption(publicURL), oauth2.S256ChallengeOption(verifier)), http.StatusFound)
}

func (s *oauthFlow) handleCallback(w http.ResponseWriter, r *http.Request, publicURL *url.URL) {
	name := flowCookiePrefix + r.FormValue("state")
	flowState := s.decryptCookie(r, name)
	if flowState.Verifier == "" {
		http.Error(w, "The OAuth state has expired or belongs to another browser. Open the audit URL again.", http.StatusBadRequest)
		return
	}
	s.setEncryptedCookie(w, publicURL, name, cookiePayload{}, -time.Second)

	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	defer cancel()
	token, err := s.oauth.Exchange(ctx, r.FormValue("code"), newRedirectURIOption(publicURL), oauth2.VerifierOption(flowState.Verifier))
	if err != nil {
		http.Error(w, "GitHub OAuth token exchange failed: "+err.Error(), http.StatusForbidden)
		return
	}
	s.setEncryptedCookie(w, publicURL, sessionCookie, cookiePayload{Token: token.AccessToken}, sessionLifetime)
	http.Redirect(w, r, publicURL.JoinPath(flowState.Path).String(), http.StatusFound)
}

func newRedirectURIOption(publicURL *url.URL) oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", publicURL.JoinPath("login").String())
}

func (s *oauthFlow) setEncryptedCookie(w http.ResponseWriter, publicURL *url.URL, name string, content cookiePayload, lifetime time.Duration) {
	content.Expires = time.Now().Add(lifetime)
	plaintext, _ := json.Marshal(content) // cannot fail for strings and a year below 10000
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: base64.RawURLEncoding.EncodeToString(s.cipher.Seal(nil, nil, plaintext, []byte(name))),
		Path: publicURL.Path + "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: publicURL.Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

// decryptCookie returns the zero value if the cookie is missing, forged or expired.
func (s *oauthFlow) decryptCookie(r *http.Request, name string) cookiePayload {
	cookie, err := r.Cookie(name)
	if err != nil {
		return cookiePayload{}
	}
	encrypted, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // an invalid value fails decryption below
	plaintext, err := s.cipher.Open(nil, nil, encrypted, []byte(name))
	var content cookiePayload
	if err != nil || json.Unmarshal(plaintext, &content) != nil || time.Now().After(content.Expires) {
		return cookiePayload{}
	}
	return content
}
