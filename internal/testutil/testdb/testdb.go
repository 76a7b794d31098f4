// Package testdb creates an isolated database for each test.
package testdb

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/org/loopward/internal/app/server/store"
)

// CreatePostgresSchema returns the URL of an empty schema in the PostgreSQL database at
// LOOPWARD_TEST_DATABASE_URL. If that is unset, it skips the test, or fails it
// when the environment variable CI is set.
func CreatePostgresSchema(t testing.TB) string {
	t.Helper()
	sharedURL := os.Getenv("LOOPWARD_TEST_DATABASE_URL")
	if sharedURL == "" {
		const message = "LOOPWARD_TEST_DATABASE_URL is unset: set it to a PostgreSQL URL, or run the tests under .ci/postgres"
		if os.Getenv("CI") != "" {
			t.Fatal(message)
		}
		t.Skip(message)
	}
	schemaURL, err := url.Parse(sharedURL)
	if err != nil {
		t.Fatal(err)
	}
	executeSQL := func(statement string) {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, sharedURL)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}
	schema := "test_" + strings.ToLower(rand.Text())
	executeSQL("CREATE SCHEMA " + schema)
	t.Cleanup(func() { executeSQL("DROP SCHEMA " + schema + " CASCADE") })

	query := schemaURL.Query()
	query.Set("search_path", schema)
	schemaURL.RawQuery = query.Encode()
	return schemaURL.String()
}

// RunOnEachDatabase runs test on SQLite and on PostgreSQL in parallel. Within a subtest,
// every call of open connects to the same, initially empty, database.
func RunOnEachDatabase(t *testing.T, test func(t *testing.T, open func() (*store.Store, error))) {
	t.Parallel()
	runSubtest := func(t *testing.T, open func(context.Context, string) (*store.Store, error), dataSource string) {
		t.Parallel()
		test(t, func() (*store.Store, error) {
			s, err := open(t.Context(), dataSource)
			if err == nil {
				t.Cleanup(func() { s.Close() })
			}
			return s, err
		})
	}
	t.Run("sqlite", func(t *testing.T) { runSubtest(t, store.OpenSQLite, filepath.Join(t.TempDir(), "a b?#%.db")) })
	t.Run("postgres", func(t *testing.T) { runSubtest(t, store.OpenPostgres, CreatePostgresSchema(t)) })
}
