// Package store is the server's database: embedded SQLite, or PostgreSQL for
// several replicas. The same statements run on both.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // registers the driver
)

// maxPostgresConnections is sufficient because a run uses a connection only for single
// statements and short transactions.
const maxPostgresConnections = 10

// Store is an open, migrated database.
type Store struct {
	*sql.DB
	// RiverDriver lets the queue insert jobs in this database's transactions.
	RiverDriver riverdriver.Driver[*sql.Tx]
	// NowExpression is an SQL expression for the database's time in Unix milliseconds. Leases
	// use it to avoid clock skew between replicas.
	NowExpression string

	listenerPool *pgxpool.Pool
	// sqlitePath is empty on PostgreSQL.
	sqlitePath string
}

// OpenSQLite opens or creates the database file at path, which must be absolute.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	// With synchronous=NORMAL a commit survives a process crash. A delivery lost to a power
	// failure is fetched again by the catch-up job.
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	// SQLite allows one writer, and the connection pool is fairer than its busy handler.
	db.SetMaxOpenConns(1)
	s := &Store{DB: db, RiverDriver: riversqlite.New(db), sqlitePath: path, NowExpression: "CAST(unixepoch('subsec') * 1000 AS BIGINT)"}
	if err := s.applyMigrations(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return s, nil
}

// OpenPostgres connects to the database at databaseURL, a postgres:// URL.
func OpenPostgres(ctx context.Context, databaseURL string) (*Store, error) {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("invalid PostgreSQL URL: expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	listenerPool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	db.SetMaxOpenConns(maxPostgresConnections)
	db.SetMaxIdleConns(maxPostgresConnections)
	s := &Store{
		DB: db, RiverDriver: riverdatabasesql.NewWithPgxListener(db, listenerPool), listenerPool: listenerPool,
		NowExpression: "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
	}
	// The advisory lock serialises migrations across replicas that start concurrently.
	err = s.WithTransaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('loopward migrations'))`); err != nil {
			return err
		}
		return s.applyMigrations(ctx)
	})
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error {
	if s.listenerPool != nil {
		s.listenerPool.Close()
	}
	return s.DB.Close()
}

// WithTransaction calls callback in a transaction, and commits if it returns nil. callback
// must use only tx, because the transaction occupies SQLite's only connection.
func (s *Store) WithTransaction(ctx context.Context, callback func(tx *sql.Tx) error) error {
	tx, err := s.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := callback(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// HasAffectedRows reports whether the statement that returned result and err changed a row.
func HasAffectedRows(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rowCount, err := result.RowsAffected()
	return rowCount > 0, err
}
