package fakegithub

import (
	"crypto/rand"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

// The App's OAuth credentials and webhook secret.
const (
	ClientID      = "test-client"
	ClientSecret  = "test-client-secret"
	WebhookSecret = "test-webhook-secret"
)

// SessionCookie names the cookie that contains the browser user's login.
const SessionCookie = "user_session"

func init() {
	webRoutes = append(webRoutes,
		route{"GET /login/oauth/authorize", "", handleAuthorize},
		route{"POST /login/oauth/access_token", "", exchangeCode},
	)
	routes = append(routes, route{"GET /repos/{owner}/{repo}/commits", "contents=read", func(c *requestContext) response {
		return newOKResponse(paginate(c, c.repo.listCommits("-1", defaultBranch), c.repo.renderCommit))
	}})
}

// formatCodeKey returns the Server.tokens key of an authorization code. A lookup succeeds
// only with the same redirect URI and PKCE challenge.
func formatCodeKey(code, redirect, challenge string) string {
	return code + " " + redirect + " " + challenge
}

func handleAuthorize(c *requestContext) response {
	session, err := c.request.Cookie(SessionCookie)
	if err != nil || c.query.Get("client_id") != ClientID || c.query.Get("code_challenge_method") != "S256" {
		return newNotFoundResponse()
	}
	code := rand.Text()
	c.tokens[formatCodeKey(code, c.query.Get("redirect_uri"), c.query.Get("code_challenge"))] = &principal{login: session.Value}
	return c.redirectWithCode(c.query.Get("redirect_uri"), code)
}

// redirectWithCode redirects to address with code and the request's state parameter.
func (c *requestContext) redirectWithCode(address, code string) response {
	c.header.Set("Location", address+"?"+url.Values{"code": {code}, "state": {c.query.Get("state")}}.Encode())
	return response{status: http.StatusFound}
}

// exchangeCode returns a form-encoded body and, like GitHub, status 200 even for an error.
func exchangeCode(c *requestContext) response {
	form, err := url.ParseQuery(string(c.body))
	c.reportError(err)
	c.header.Set("Content-Type", "application/x-www-form-urlencoded")
	key := formatCodeKey(form.Get("code"), form.Get("redirect_uri"), oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")))
	userPrincipal := c.tokens[key]
	delete(c.tokens, key)
	if userPrincipal == nil || form.Get("client_id") != ClientID || form.Get("client_secret") != ClientSecret {
		return newOKResponse([]byte("error=bad_verification_code"))
	}
	return newOKResponse([]byte("token_type=bearer&expires_in=28800&access_token=" + c.issueToken(userPrincipal)))
}
