package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"time"
)

// ErrAuditNotFound means that the audit record never existed or has expired.
var ErrAuditNotFound = errors.New("audit record not found")

// Repository identifies a repository. A Name can be reused by another repository, but an ID cannot.
type Repository struct {
	ID int64 `json:"id"`
	// Name is "owner/name".
	Name string `json:"name"`
}

// SaveAudit stores the JSON-encoded record, and returns its cryptographically random id.
func (s *Store) SaveAudit(ctx context.Context, repo Repository, record []byte) (string, error) {
	var compressed bytes.Buffer
	gzipWriter := gzip.NewWriter(&compressed)
	if _, err := gzipWriter.Write(record); err != nil {
		return "", err
	}
	if err := gzipWriter.Close(); err != nil {
		return "", err
	}
	id := rand.Text()
	_, err := s.ExecContext(ctx, `INSERT INTO audits (id, repository_id, repository, record_gzip, saved_at) VALUES ($1, $2, $3, $4, $5)`,
		id, repo.ID, repo.Name, compressed.Bytes(), time.Now().UnixMilli())
	return id, err
}

// GetAuditRepository returns the repository that a record belongs to.
func (s *Store) GetAuditRepository(ctx context.Context, id string) (repo Repository, err error) {
	err = s.QueryRowContext(ctx, `SELECT repository_id, repository FROM audits WHERE id = $1`, id).Scan(&repo.ID, &repo.Name)
	return repo, mapNoRowsError(err)
}

// LoadAudit returns a record's JSON as it was saved.
func (s *Store) LoadAudit(ctx context.Context, id string) ([]byte, error) {
	var compressed []byte
	if err := s.QueryRowContext(ctx, `SELECT record_gzip FROM audits WHERE id = $1`, id).Scan(&compressed); err != nil {
		return nil, mapNoRowsError(err)
	}
	gzipReader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(gzipReader)
}

func mapNoRowsError(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrAuditNotFound
	}
	return err
}
