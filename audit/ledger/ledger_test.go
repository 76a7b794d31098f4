package ledger_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/org/loopward/audit/ledger"
)

// Each sample is an encoded ledger on the first line, followed by its JSON.
// format1.txt is from a pull request. 008479e-all-fields.txt was written by
// Encode at commit 008479e, with a synthetic non-zero value in every field.
// Never edit or regenerate them.
func TestFormatOneLedgersRoundTripWithoutLoss(t *testing.T) {
	for _, name := range []string{"format1.txt", "008479e-all-fields.txt"} {
		t.Run(name, func(t *testing.T) {
			sample, err := os.ReadFile(filepath.Join("testdata", name))
			if err != nil {
				t.Fatal(err)
			}
			encoded, expectedJSON, _ := strings.Cut(string(sample), "\n")
			decoded, err := ledger.Decode(encoded)
			if err != nil {
				t.Fatal(err)
			}
			actualJSON, err := json.Marshal(decoded)
			if err != nil {
				t.Fatal(err)
			}
			var actual, expected any
			if err := errors.Join(json.Unmarshal(actualJSON, &actual), json.Unmarshal([]byte(expectedJSON), &expected)); err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(actual, expected) {
				t.Errorf("got %s\nexpected %s", actualJSON, expectedJSON)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	encoded, err := ledger.Encode(ledger.NewLostLedger())
	if err != nil {
		f.Fatal(err)
	}
	f.Add(encoded)
	f.Add(encoded[:len(encoded)-8])
	f.Fuzz(func(t *testing.T, encoded string) {
		l, err := ledger.Decode(encoded)
		if (err == nil) != (l.Version == ledger.Version) {
			t.Errorf("got format %d with the error %v", l.Version, err)
		}
	})
}
