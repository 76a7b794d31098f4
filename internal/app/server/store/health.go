package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
)

var requiredTables = []string{"deliveries", "tasks", "presses", "audits", "spend", "caught_up", "replies", "river_job"}

// CheckTables returns an error unless the first row of every table is readable.
// Its cost does not depend on the size of the database.
func (s *Store) CheckTables(ctx context.Context) error {
	if err := readTables(ctx, s.DB); err != nil || s.sqlitePath == "" {
		return err
	}
	uncached, err := s.reopenSQLite()
	if err != nil {
		return err
	}
	defer uncached.Close()
	return readTables(ctx, uncached)
}

func readTables(ctx context.Context, db *sql.DB) error {
	for _, table := range requiredTables {
		var constant int
		err := db.QueryRowContext(ctx, `SELECT 1 FROM `+table+` LIMIT 1`).Scan(&constant)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("reading table %s: %w", table, err)
		}
	}
	return nil
}

// CheckIntegrity reads every page of a SQLite database, without blocking writes,
// and returns the first corruption as an error. On PostgreSQL it returns nil.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	if s.sqlitePath == "" {
		return nil
	}
	uncached, err := s.reopenSQLite()
	if err != nil {
		return err
	}
	defer uncached.Close()
	var result string
	if err := uncached.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&result); err != nil {
		return fmt.Errorf("checking the integrity of %s: %w", s.sqlitePath, err)
	}
	if result != "ok" {
		return fmt.Errorf("database %s is corrupt: %s", s.sqlitePath, result)
	}
	return nil
}

// reopenSQLite opens a read-only connection with an empty page cache. The main
// connection serves cached pages even after the file is overwritten or deleted.
func (s *Store) reopenSQLite() (*sql.DB, error) {
	source := url.URL{Scheme: "file", Path: s.sqlitePath, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}
	return sql.Open("sqlite", source.String())
}
