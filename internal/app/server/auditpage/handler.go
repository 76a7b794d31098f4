// Package auditpage serves audit records, as HTML pages and JSON downloads, to users with
// read access to the repository on GitHub.
package auditpage

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/org/loopward/internal/app/server/ghapp"
	"github.com/org/loopward/internal/app/server/store"
)

// visibilityCacheTTL keeps visibility checks within GitHub's limit of 60 anonymous
// requests per hour. It is also the maximum time that a repository is treated as public
// after it becomes private.
const visibilityCacheTTL = time.Minute

// Config configures the audit page handlers.
type Config struct {
	Store *store.Store
	App   *ghapp.App
	// ResolvePublicURL returns the server's public base URL. WebURL is GitHub's.
	ResolvePublicURL func(context.Context) *url.URL
	WebURL           *url.URL
	// ClientID and ClientSecret enable OAuth sign-in if they are set.
	ClientID, ClientSecret string
	// CookieSecret must be the same on all replicas.
	CookieSecret []byte
	Log          *slog.Logger
}

type auditHandler struct {
	Config
	oauthFlow       *oauthFlow
	visibilityCache *expirable.LRU[store.Repository, bool]
	idPattern       *regexp.Regexp
}

// RegisterRoutes adds the audit and sign-in handlers to mux.
func RegisterRoutes(mux *http.ServeMux, config Config) error {
	flow, err := newOAuthFlow(config)
	if err != nil {
		return err
	}
	p := &auditHandler{
		Config: config, oauthFlow: flow, idPattern: regexp.MustCompile(`^\w+$`),
		visibilityCache: expirable.NewLRU[store.Repository, bool](1024, nil, visibilityCacheTTL),
	}
	mux.Handle("GET /audits/{id}", p.requireReadAccess(writePage))
	mux.Handle("GET /audits/{id}/audit.json", p.requireReadAccess(writeDownload))
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) {
		flow.handleCallback(w, r, config.ResolvePublicURL(r.Context()))
	})
	return nil
}

// FormatURL returns the URL of the page for the audit record id.
func FormatURL(publicURL *url.URL, id string) string {
	return publicURL.JoinPath("audits", id).String()
}

// storedRecord is a JSON-encoded audit record with its id and repository name.
type storedRecord struct {
	id, repository string
	encoded        []byte
}

// errUnauthenticated means that the request has no valid GitHub token.
var errUnauthenticated = errors.New("authentication required")

func (p *auditHandler) requireReadAccess(writeResponse func(http.ResponseWriter, storedRecord) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		record, err := p.loadRecord(r)
		if err == nil {
			err = writeResponse(w, record)
		}
		switch {
		case errors.Is(err, store.ErrAuditNotFound):
			http.Error(w, "Audit record not found: it does not exist, has expired, or belongs to a repository that you cannot read.", http.StatusNotFound)
		case errors.Is(err, errUnauthenticated):
			p.requestAuthentication(w, r)
		case err != nil:
			p.Log.Error("failed to serve an audit record", "error", err)
			http.Error(w, "The audit record is temporarily unavailable. Retry the request later.", http.StatusServiceUnavailable)
		}
	}
}

func (p *auditHandler) loadRecord(r *http.Request) (storedRecord, error) {
	id := r.PathValue("id")
	if !p.idPattern.MatchString(id) {
		return storedRecord{}, store.ErrAuditNotFound
	}
	repo, err := p.Store.GetAuditRepository(r.Context(), id)
	if err != nil {
		return storedRecord{}, err
	}
	if err := p.authorizeRequest(r, repo); err != nil {
		return storedRecord{}, err
	}
	record, err := p.Store.LoadAudit(r.Context(), id)
	return storedRecord{id: id, repository: repo.Name, encoded: record}, err
}

// authorizeRequest checks the token with GitHub on every request, so that revoked access
// takes effect immediately.
func (p *auditHandler) authorizeRequest(r *http.Request, repo store.Repository) error {
	token := parseBearerToken(r)
	if token == "" {
		token = p.oauthFlow.readSessionToken(r)
	}
	if token == "" {
		if p.isPublic(r.Context(), repo) {
			return nil
		}
		return errUnauthenticated
	}
	allowed, err := p.App.CanRead(r.Context(), token, repo.Name, repo.ID)
	switch {
	case errors.Is(err, ghapp.ErrInvalidToken):
		return errUnauthenticated
	case err == nil && !allowed:
		return store.ErrAuditNotFound
	}
	return err
}

// isPublic makes an anonymous request, because GitHub Enterprise Server can require
// authentication even for public repositories. On an error it returns false, and the user
// can still sign in.
func (p *auditHandler) isPublic(ctx context.Context, repo store.Repository) bool {
	public, isCached := p.visibilityCache.Get(repo)
	if !isCached {
		var err error
		public, err = p.App.CanRead(ctx, "", repo.Name, repo.ID)
		if err == nil {
			p.visibilityCache.Add(repo, public)
		}
	}
	return public
}

func parseBearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "token") {
		return strings.TrimSpace(token)
	}
	return ""
}

func (p *auditHandler) requestAuthentication(w http.ResponseWriter, r *http.Request) {
	message := `Send a GitHub token that can read the repository, as "Authorization: Bearer TOKEN".`
	if !p.oauthFlow.isEnabled() {
		message += " To let browsers sign in, the server's operator sets LOOPWARD_CLIENT_ID and LOOPWARD_CLIENT_SECRET."
	} else if parseBearerToken(r) == "" && strings.Contains(r.Header.Get("Accept"), "text/html") {
		p.oauthFlow.redirectToGitHub(w, r, p.ResolvePublicURL(r.Context()))
		return
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, message, http.StatusUnauthorized)
}
