package server

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// catchUpOverlap allows for clock skew and for deliveries that GitHub lists late.
	catchUpOverlap = 10 * time.Minute
	// maxCatchUpDeliveries limits one catch-up job. The sweep covers older deliveries.
	maxCatchUpDeliveries = 5000
)

// fetchMissedDeliveries ingests the deliveries that GitHub lists and the database lacks,
// because GitHub never retries a delivery. Unlike requesting redelivery, fetching the
// payloads works while the server is unreachable.
func (s *server) fetchMissedDeliveries(ctx context.Context) error {
	cursor, err := s.store.GetCatchUpCursor(ctx)
	if err != nil {
		return err
	}
	startTime := time.Now()
	deliveries, err := s.app.ListDeliveries(ctx, cursor.Add(-catchUpOverlap), maxCatchUpDeliveries)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(deliveries) {
		if isRecorded, err := s.store.HasDelivery(ctx, entry.GetGUID()); err != nil {
			return err
		} else if isRecorded {
			continue
		}
		missed := delivery{id: entry.GetGUID(), event: entry.GetEvent(), deliveredAt: entry.GetDeliveredAt().Time}
		missed.payload, err = s.app.GetDeliveryPayload(ctx, entry.GetID())
		if err != nil {
			return err
		}
		_, err = s.ingestDelivery(ctx, missed)
		if errors.Is(err, errInvalidPayload) {
			s.log.Warn("skipped a missed delivery", "delivery", missed.id, "error", err)
		} else if err != nil {
			return err
		}
		s.metrics.deliveries.WithLabelValues("caught_up").Inc()
	}
	return s.store.SetCatchUpCursor(ctx, startTime)
}
