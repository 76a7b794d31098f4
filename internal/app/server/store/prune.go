package store

import (
	"context"
	"time"
)

const (
	// deliveryRetention exceeds GitHub's 7-day redelivery window.
	deliveryRetention = 8 * day
	// pressRetention exceeds GitHub's maximum status retention of 400 days, so that no
	// approval is deleted before the status that depends on it.
	pressRetention = 401 * day
)

// DeleteExpiredRows deletes audit records older than retention, and the rows of other
// tables that exceed their fixed retention periods.
func (s *Store) DeleteExpiredRows(ctx context.Context, now time.Time, retention time.Duration) error {
	for statement, maxAge := range map[string]time.Duration{
		`DELETE FROM audits WHERE saved_at < $1`:        retention,
		`DELETE FROM deliveries WHERE received_at < $1`: deliveryRetention,
		`DELETE FROM presses WHERE received_at < $1`:    pressRetention,
		`DELETE FROM spend WHERE day < $1`:              31 * day,
		`DELETE FROM replies WHERE saved_at < $1`:       day,
	} {
		if _, err := s.ExecContext(ctx, statement, now.Add(-maxAge).UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}
