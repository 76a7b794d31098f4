package audit_test

import (
	"fmt"
	"log"
	"os"

	"github.com/org/loopward/audit"
)

// Read a stored record, and check that replaying it produces the stored verdict.
func Example() {
	data, err := os.ReadFile("testdata/schema1.json")
	if err != nil {
		log.Fatal(err)
	}
	record, err := audit.Read(data)
	if err != nil {
		log.Fatal(err)
	}
	replayed, differences := record.Replay()
	fmt.Println(replayed.Outcome, len(differences))
	// Output: blocked 0
}
