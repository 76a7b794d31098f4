package store

import (
	"context"
	"database/sql"
	"time"
)

// RecordDelivery inserts deliveryID and calls callback in one transaction. If deliveryID
// already exists, it skips callback and returns false.
func (s *Store) RecordDelivery(ctx context.Context, deliveryID string, callback func(tx *sql.Tx) error) (inserted bool, err error) {
	err = s.WithTransaction(ctx, func(tx *sql.Tx) error {
		inserted, err = HasAffectedRows(tx.ExecContext(ctx,
			`INSERT INTO deliveries (id, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, deliveryID, time.Now().UnixMilli()))
		if err != nil || !inserted {
			return err
		}
		return callback(tx)
	})
	return inserted, err
}

// HasDelivery reports whether deliveryID has been recorded.
func (s *Store) HasDelivery(ctx context.Context, deliveryID string) (found bool, err error) {
	err = s.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE id = $1)`, deliveryID).Scan(&found)
	return found, err
}

// InitCatchUpCursor sets the catch-up cursor to now if it is unset, and reports whether it
// was unset, which means that the database is new.
func (s *Store) InitCatchUpCursor(ctx context.Context, now time.Time) (inserted bool, err error) {
	return HasAffectedRows(s.ExecContext(ctx, `INSERT INTO caught_up (id, until) VALUES (1, $1) ON CONFLICT DO NOTHING`, now.UnixMilli()))
}

// GetCatchUpCursor returns the time up to which all deliveries have been recorded.
func (s *Store) GetCatchUpCursor(ctx context.Context) (time.Time, error) {
	var cursorMillis int64
	err := s.QueryRowContext(ctx, `SELECT until FROM caught_up`).Scan(&cursorMillis)
	return time.UnixMilli(cursorMillis), err
}

// SetCatchUpCursor stores the time up to which all deliveries have been recorded.
func (s *Store) SetCatchUpCursor(ctx context.Context, cursor time.Time) error {
	_, err := s.ExecContext(ctx, `UPDATE caught_up SET until = $1`, cursor.UnixMilli())
	return err
}
