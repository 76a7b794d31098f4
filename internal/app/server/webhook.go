package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"
)

const (
	// maxDeliveryBytes is many times the size of the largest subscribed event.
	maxDeliveryBytes = 8 << 20
	// storeTimeout is shorter than GitHub's 10-second webhook timeout.
	storeTimeout = 8 * time.Second
)

// handleWebhook verifies and stores a delivery before it responds with 202.
func (s *server) handleWebhook(w http.ResponseWriter, r *http.Request) {
	startTime := time.Now()
	defer func() { s.metrics.acknowledgeDuration.Observe(time.Since(startTime).Seconds()) }()

	payload, status, err := s.readVerifiedBody(w, r)
	if err != nil {
		s.metrics.deliveries.WithLabelValues("refused").Inc()
		s.log.Warn("rejected a delivery", "status", status, "error", err)
		http.Error(w, err.Error(), status)
		return
	}
	received := delivery{id: rest.DeliveryID(r), event: rest.WebHookType(r), payload: payload, deliveredAt: startTime}
	received.id = cmp.Or(received.id, fmt.Sprintf("%s/%x", received.event, sha256.Sum256(payload)))

	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeTimeout)
	defer cancel()
	result, err := s.ingestDelivery(ctx, received)
	switch {
	case errors.Is(err, errInvalidPayload):
		result = "refused"
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		result = "failed"
		http.Error(w, "failed to store the delivery; the catch-up job will fetch it", http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintln(w, result)
	}
	if err != nil {
		s.log.Error("failed to ingest a delivery", "delivery", received.id, "event", received.event, "error", err)
	}
	s.metrics.deliveries.WithLabelValues(result).Inc()
}

// readVerifiedBody returns the body of r if its signature is valid, or else an HTTP error
// status and an error.
func (s *server) readVerifiedBody(w http.ResponseWriter, r *http.Request) ([]byte, int, error) {
	errTooLarge := fmt.Errorf("request body exceeds the limit of %d MiB", maxDeliveryBytes>>20)
	if r.ContentLength > maxDeliveryBytes {
		return nil, http.StatusRequestEntityTooLarge, errTooLarge
	}
	// ValidateSignature also accepts SHA-1 signatures, so the prefix is checked here.
	signature := r.Header.Get(rest.SHA256SignatureHeader)
	if !strings.HasPrefix(signature, "sha256=") {
		return nil, http.StatusUnauthorized, errors.New("missing X-Hub-Signature-256 header: set a webhook secret in the App's settings")
	}
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDeliveryBytes))
	if _, limitExceeded := errors.AsType[*http.MaxBytesError](err); limitExceeded {
		return nil, http.StatusRequestEntityTooLarge, errTooLarge
	} else if err != nil {
		return nil, http.StatusBadRequest, err
	}
	if rest.ValidateSignature(signature, payload, s.webhookSecret) != nil {
		return nil, http.StatusUnauthorized, errors.New("invalid signature: LOOPWARD_WEBHOOK_SECRET must equal the App's webhook secret")
	}
	return payload, http.StatusOK, nil
}
