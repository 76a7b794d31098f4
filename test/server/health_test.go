package server_test

import (
	"bytes"
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/testdb"
)

const sqlitePageSize = 4096

func (r *replica) expectHealthStatus(expected int) {
	r.t.Helper()
	if actual := httpGet(http.DefaultClient, r.url+"/healthz"); actual.status != expected {
		r.t.Fatalf("/healthz returned %d %q, expected %d", actual.status, actual.body, expected)
	}
}

// checkpointSQLite moves the write-ahead log into the server's database file.
// It returns the file's path and the offset of the audits_by_age index in it.
func (s *deployment) checkpointSQLite() (path string, indexOffset int) {
	path = filepath.Join(s.dir, "loopward-data", "loopward.db")
	db := must(sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	var pageNumber int
	if err := db.QueryRow(`SELECT rootpage FROM sqlite_schema WHERE name = 'audits_by_age'`).Scan(&pageNumber); err != nil {
		s.t.Fatal(err)
	}
	must(db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`))
	return path, (pageNumber - 1) * sqlitePageSize
}

func TestHealthCheckFailsOnDamagedSQLiteFile(t *testing.T) {
	t.Parallel()
	for name, damageFile := range map[string]func(path string) error{
		"overwritten": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("x"), 200_000), 0o600) },
		"truncated":   func(path string) error { return os.Truncate(path, 0) },
		"deleted":     os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			s := newDeployment(t)
			path, _ := s.checkpointSQLite()
			s.expectHealthStatus(http.StatusOK)
			if err := damageFile(path); err != nil {
				t.Fatal(err)
			}
			s.expectHealthStatus(http.StatusServiceUnavailable)
		})
	}
}

func TestHealthCheckFailsOnCorruptSQLitePage(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	s.kill()
	path, indexOffset := s.checkpointSQLite()
	content := must(os.ReadFile(path))
	copy(content[indexOffset:], strings.Repeat("x", sqlitePageSize))
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	s.startServer()
	waitUntil(t, "/healthz to return 503", func() bool {
		return httpGet(http.DefaultClient, s.url+"/healthz").status == http.StatusServiceUnavailable
	})
}

func TestHealthCheckFailsOnMissingPostgresTable(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.CreatePostgresSchema(t)
	s := newDeployment(t, "LOOPWARD_DATABASE_URL="+databaseURL)
	s.expectHealthStatus(http.StatusOK)
	db := must(sql.Open("pgx", databaseURL))
	defer db.Close()
	must(db.Exec(`DROP TABLE audits`))
	s.expectHealthStatus(http.StatusServiceUnavailable)
}
