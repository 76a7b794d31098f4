package store

import (
	"context"
	"errors"
	"time"
)

const day = 24 * time.Hour

// ErrCapReached means that a reservation would exceed the daily token cap.
var ErrCapReached = errors.New("daily token cap reached")

// Reservation is the maximum token usage of a model call, counted as used until
// SettleReservation. If the replica is killed first, it remains counted.
type Reservation struct {
	installationID, dayStartMillis, tokens int64
}

// ReserveTokens adds tokens to the installation's usage for the UTC day of now, unless the
// total would exceed limit. The check and the update are one atomic statement, so
// concurrent replicas cannot exceed limit.
func (s *Store) ReserveTokens(ctx context.Context, installationID int64, now time.Time, tokens, limit int64) (Reservation, error) {
	if tokens > limit {
		return Reservation{}, ErrCapReached
	}
	r := Reservation{installationID: installationID, dayStartMillis: now.Truncate(day).UnixMilli(), tokens: tokens}
	reserved, err := HasAffectedRows(s.ExecContext(ctx, `
		INSERT INTO spend (installation_id, day, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (installation_id, day) DO UPDATE SET tokens = spend.tokens + excluded.tokens
		WHERE spend.tokens + excluded.tokens <= $4`, r.installationID, r.dayStartMillis, tokens, limit))
	if err == nil && !reserved {
		err = ErrCapReached
	}
	return r, err
}

// SettleReservation replaces the reserved token count with usedTokens.
func (s *Store) SettleReservation(ctx context.Context, r Reservation, usedTokens int64) error {
	_, err := s.ExecContext(ctx, `UPDATE spend SET tokens = tokens + $1 WHERE installation_id = $2 AND day = $3`,
		usedTokens-r.tokens, r.installationID, r.dayStartMillis)
	return err
}
