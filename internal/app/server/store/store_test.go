package store_test

import (
	"database/sql"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/testutil/testdb"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestConcurrentOpenMigratesOnce(t *testing.T) {
	databaseURL := testdb.CreatePostgresSchema(t)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			s, err := store.OpenPostgres(t.Context(), databaseURL)
			if err != nil {
				t.Error(err)
				return
			}
			s.Close()
		})
	}
	replicas.Wait()
}

func TestOpenRejectsNewerSchemaVersion(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		must(must(open()).Exec(`INSERT INTO loopward_migrations (version) VALUES (999)`))
		if _, err := open(); err == nil || !strings.Contains(err.Error(), "newer loopward") {
			t.Errorf("error = %v, expected it to recommend a newer loopward", err)
		}
	})
}

func TestRecordDeliveryIsAtomicAndIdempotent(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		s := must(open())
		if _, err := s.RecordDelivery(t.Context(), "d", func(*sql.Tx) error { return errors.New("disk full") }); err == nil {
			t.Fatal("RecordDelivery returned nil, expected the callback's error")
		}
		var callCount atomic.Int64
		var senders sync.WaitGroup
		for range 8 {
			senders.Go(func() { must(s.RecordDelivery(t.Context(), "d", func(*sql.Tx) error { callCount.Add(1); return nil })) })
		}
		senders.Wait()
		if callCount.Load() != 1 {
			t.Errorf("callback ran %d times, expected 1", callCount.Load())
		}
	})
}

func TestConcurrentReservationsRespectDailyCap(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		ctx := t.Context()
		noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
		replicas := []*store.Store{must(open()), must(open())}
		granted := make(chan store.Reservation, 40)
		var calls sync.WaitGroup
		for i := range 40 {
			calls.Go(func() {
				if r, err := replicas[i%2].ReserveTokens(ctx, 1, noon, 100, 1050); err == nil {
					granted <- r
				} else if !errors.Is(err, store.ErrCapReached) {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if len(granted) != 10 {
			t.Fatalf("granted %d reservations of 100 tokens with limit 1050, expected 10", len(granted))
		}

		s := replicas[0]
		if err := s.SettleReservation(ctx, <-granted, 30); err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			name                 string
			installation, tokens int64
			at                   time.Time
			expected             error
		}{
			{"exceeds the remaining tokens", 1, 121, noon, store.ErrCapReached},
			{"equals the remaining tokens after settlement", 1, 120, noon, nil},
			{"last second of the UTC day", 1, 1, noon.Add(12*time.Hour - time.Second), store.ErrCapReached},
			{"the next day", 1, 1050, noon.Add(12 * time.Hour), nil},
			{"a first call over the cap", 2, 1051, noon, store.ErrCapReached},
			{"another installation", 2, 1050, noon, nil},
		} {
			if _, err := s.ReserveTokens(ctx, c.installation, c.at, c.tokens, 1050); !errors.Is(err, c.expected) {
				t.Errorf("%s: got %v, expected %v", c.name, err, c.expected)
			}
		}
	})
}

func TestAuditRecordsExpireAfterRetention(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		const record, retention = `{"schema":1,"path":"naïve\u0000"}`, 48 * time.Hour
		ctx := t.Context()
		repo := store.Repository{ID: 1 << 40, Name: "acme/widgets"}
		id := must(must(open()).SaveAudit(ctx, repo, []byte(record)))

		s := must(open())
		if err := s.DeleteExpiredRows(ctx, time.Now().Add(retention-time.Hour), retention); err != nil {
			t.Fatal(err)
		}
		if actual, owner := must(s.LoadAudit(ctx, id)), must(s.GetAuditRepository(ctx, id)); string(actual) != record || owner != repo {
			t.Errorf("record = %s in %v, expected %s in %v", actual, owner, record, repo)
		}
		if err := s.DeleteExpiredRows(ctx, time.Now().Add(retention+time.Hour), retention); err != nil {
			t.Fatal(err)
		}
		if _, err := s.LoadAudit(ctx, id); !errors.Is(err, store.ErrAuditNotFound) {
			t.Errorf("LoadAudit of an expired record: error = %v, expected ErrAuditNotFound", err)
		}
	})
}
