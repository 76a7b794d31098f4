package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// applyMigrations applies River's and loopward's pending migrations. A migration's version
// is its 1-based index in the sorted file list.
func (s *Store) applyMigrations(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if _, err := s.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS loopward_migrations (version BIGINT PRIMARY KEY)`); err != nil {
		return err
	}
	var version int
	if err := s.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM loopward_migrations`).Scan(&version); err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("database schema version %d exceeds the supported version %d: run a newer loopward, or restore a backup", version, len(files))
	}

	riverMigrator, err := rivermigrate.New(s.RiverDriver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := riverMigrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	for ; version < len(files); version++ {
		if err := s.applyMigration(ctx, files[version], version+1); err != nil {
			return fmt.Errorf("%s: %w", files[version], err)
		}
	}
	return nil
}

func (s *Store) applyMigration(ctx context.Context, file string, version int) error {
	statements, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	return s.WithTransaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, string(statements)); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO loopward_migrations (version) VALUES ($1)`, version)
		return err
	})
}
