package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// SaveReply stores a model reply under taskName and requestHash, for reuse by a later run.
func (s *Store) SaveReply(ctx context.Context, taskName, requestHash, runID string, reply []byte) error {
	_, err := s.ExecContext(ctx, `INSERT INTO replies (task, prompt, run, reply, saved_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		taskName, requestHash, runID, reply, time.Now().UnixMilli())
	return err
}

// ClaimReply returns the stored reply and assigns it to runID. It returns nil if there is
// none or runID has already used it.
func (s *Store) ClaimReply(ctx context.Context, taskName, requestHash, runID string) (reply []byte, err error) {
	err = s.QueryRowContext(ctx, `UPDATE replies SET run = $3 WHERE task = $1 AND prompt = $2 AND run <> $3 RETURNING reply`,
		taskName, requestHash, runID).Scan(&reply)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return reply, err
}

// DeleteReplies deletes all replies stored for taskName.
func (s *Store) DeleteReplies(ctx context.Context, taskName string) error {
	_, err := s.ExecContext(ctx, `DELETE FROM replies WHERE task = $1`, taskName)
	return err
}
