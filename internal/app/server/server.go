// Package server runs loopward as a GitHub App. It converts webhook deliveries into tasks
// and passes each task to the reconciler, which reviews and publishes.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/org/loopward/internal/app/server/auditpage"
	"github.com/org/loopward/internal/app/server/ghapp"
	"github.com/org/loopward/internal/app/server/gitcache"
	"github.com/org/loopward/internal/app/server/queue"
	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/git"
)

const (
	// leaseDuration is the delay before another replica takes over a killed replica's tasks.
	leaseDuration = 15 * time.Second
	// drainTimeout leaves cancelled runs time to save their progress within the 30-second
	// grace period that orchestrators commonly allow.
	drainTimeout = 20 * time.Second
)

type server struct {
	settings
	log     *slog.Logger
	store   *store.Store
	queue   *queue.Queue
	mirrors *gitcache.Cache
	app     *ghapp.App
	metrics *metrics

	// integrityErr is the result of the last integrity check, or nil before the first.
	integrityErr atomic.Pointer[error]

	listenURL       *url.URL
	cachedPublicURL atomic.Pointer[url.URL]
}

// Serve runs the server, configured by environment variables, until ctx is cancelled, and
// then drains it. Startup makes no request to GitHub.
func Serve(ctx context.Context, listenAddress string, log *slog.Logger) error {
	settings, err := readSettings()
	if err != nil {
		return err
	}
	app, err := ghapp.New(settings.apiURL, settings.appID, settings.privateKey)
	if err != nil {
		return err
	}
	git.EnableLowPriority()
	s := &server{settings: settings, log: log, app: app}
	if err := s.openStorage(ctx); err != nil {
		return err
	}
	defer s.store.Close()
	s.queue, err = queue.New(s.store, queue.Config{Run: s.runTask, WorkerCount: s.workerCount, LeaseDuration: leaseDuration, DrainTimeout: drainTimeout, Log: log})
	if err != nil {
		return err
	}
	s.metrics = newMetrics(s)

	listener, err := net.Listen("tcp", listenAddress)
	if err != nil {
		return fmt.Errorf("%w; set --listen to an unused HOST:PORT", err)
	}
	defer listener.Close()
	s.listenURL = &url.URL{Scheme: "http", Host: listener.Addr().String()}
	return s.serveUntilCancelled(ctx, listener)
}

func (s *server) openStorage(ctx context.Context) (err error) {
	s.mirrors, err = gitcache.Open(filepath.Join(s.dataDir, "git"), s.maxGitCacheBytes)
	if err == nil {
		// dataDir contains private code, and by default may be inside a git work tree.
		err = writeGitignore(s.dataDir)
	}
	if err != nil {
		return fmt.Errorf("%w; set LOOPWARD_DATA_DIR to a writable directory", err)
	}
	if s.databaseURL == "" {
		s.store, err = store.OpenSQLite(ctx, filepath.Join(s.dataDir, "loopward.db"))
	} else {
		s.store, err = store.OpenPostgres(ctx, s.databaseURL)
		if err != nil {
			err = fmt.Errorf("LOOPWARD_DATABASE_URL: %w", err)
		}
	}
	return err
}

func writeGitignore(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return os.WriteFile(path, []byte("/.gitignore\n/git/\n/loopward.db*\n"), 0o600)
}

func (s *server) serveUntilCancelled(ctx context.Context, listener net.Listener) error {
	router, err := s.buildRouter()
	if err != nil {
		return err
	}
	httpServer := &http.Server{
		Handler: router, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := errors.Join(s.startPeriodicJobs(ctx), s.queue.Start(ctx)); err != nil {
		return err
	}
	go s.monitorIntegrity(ctx)
	serveErrors := make(chan error, 1)
	go func() { serveErrors <- httpServer.Serve(listener) }()
	s.log.Info("listening", "address", listener.Addr().String(), "models", s.models.specs, "daily_tokens", s.dailyTokenCap)

	select {
	case err = <-serveErrors:
		stop()
	case <-ctx.Done():
	}
	s.log.Info("draining")
	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if httpServer.Shutdown(shutdownCtx) != nil {
		httpServer.Close()
	}
	<-s.queue.Stopped()
	s.log.Info("stopped")
	return err
}

func (s *server) buildRouter() (http.Handler, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", s.handleWebhook)
	mux.HandleFunc("GET /healthz", s.handleHealthCheck)
	mux.Handle("GET /metrics", s.metrics.handler)
	return mux, auditpage.RegisterRoutes(mux, auditpage.Config{
		Store: s.store, App: s.app, ResolvePublicURL: s.resolvePublicURL, WebURL: s.webURL, Log: s.log,
		ClientID: s.clientID, ClientSecret: s.clientSecret, CookieSecret: s.privateKey.D.Bytes(),
	})
}

// resolvePublicURL returns LOOPWARD_URL or, if that is unset, the App's webhook URL
// without its /webhook suffix.
func (s *server) resolvePublicURL(ctx context.Context) *url.URL {
	if s.publicURL != nil {
		return s.publicURL
	}
	if cachedURL := s.cachedPublicURL.Load(); cachedURL != nil {
		return cachedURL
	}
	var publicURL *url.URL
	webhookURL, err := s.app.GetWebhookURL(ctx)
	if err == nil {
		publicURL, err = ParseBaseURL("the App's webhook URL", strings.TrimSuffix(webhookURL, "/webhook"))
	}
	if err != nil {
		s.log.Warn("links will use the listening address; set LOOPWARD_URL", "error", err)
		return s.listenURL
	}
	s.cachedPublicURL.Store(publicURL)
	return publicURL
}
