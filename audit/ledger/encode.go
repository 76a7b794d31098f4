package ledger

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/org/loopward/reviewer/modelrecord"
)

const (
	// MaxEncodedBytes reserves the rest of a 65,536-character comment for the verdict.
	MaxEncodedBytes = 50_000
	maxDecodedBytes = 16 << 20
	// shrinkStepBytes is how much the review state's size limit drops per iteration.
	shrinkStepBytes = 5000
)

// Encode returns l as base64-encoded, gzipped JSON. The output is deterministic.
// If it exceeds MaxEncoded, the review state is shrunk, keeping its open findings.
func Encode(l Ledger) (string, error) {
	l.Version = Version
	for maxReviewBytes := modelrecord.MaxStateBytes; maxReviewBytes > 0; {
		if encoded, err := compressLedger(l); err != nil || len(encoded) <= MaxEncodedBytes {
			return encoded, err
		}
		maxReviewBytes -= shrinkStepBytes
		l.Review = l.Review.Within(maxReviewBytes)
	}
	return "", fmt.Errorf("the encoded ledger exceeds the limit of %d bytes", MaxEncodedBytes)
}

func compressLedger(l Ledger) (string, error) {
	var compressed bytes.Buffer
	gzipWriter := gzip.NewWriter(&compressed)
	if err := errors.Join(json.NewEncoder(gzipWriter).Encode(l), gzipWriter.Close()); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(compressed.Bytes()), nil
}

// Decode parses the output of Encode.
func Decode(encoded string) (Ledger, error) {
	var l Ledger
	compressed, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		err = decompressLedger(compressed, &l)
	}
	if err != nil {
		return Ledger{}, fmt.Errorf("invalid ledger encoding: %w", err)
	}
	if l.Version != Version {
		return Ledger{}, fmt.Errorf("unsupported ledger format %d: expected format %d; upgrade loopward", l.Version, Version)
	}
	return l, nil
}

func decompressLedger(compressed []byte, l *Ledger) error {
	gzipReader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(gzipReader, maxDecodedBytes))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, l)
}
