package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const integrityCheckInterval = 10 * time.Minute

// handleHealthCheck does not check GitHub, because restarting the server cannot
// fix a GitHub outage.
func (s *server) handleHealthCheck(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	err := s.store.CheckTables(ctx)
	if integrityErr := s.integrityErr.Load(); integrityErr != nil {
		err = errors.Join(err, *integrityErr)
	}
	if err != nil {
		// The response omits err, which may contain the database's host or path.
		s.log.Error("database health check failed", "error", err)
		http.Error(w, "database health check failed: see the server log", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// monitorIntegrity updates s.integrityErr until ctx is cancelled. The check
// reads the whole database, which is too slow for each health check request.
func (s *server) monitorIntegrity(ctx context.Context) {
	ticker := time.NewTicker(integrityCheckInterval)
	defer ticker.Stop()
	for {
		err := s.store.CheckIntegrity(ctx)
		s.integrityErr.Store(&err)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
