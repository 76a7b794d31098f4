package change

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/parallel"
)

// idBytes is the length of an ID: short enough for a ledger, and collision resistant.
const idBytes = 16

// ID returns a digest of the diff that excludes commits and line numbers. It is stable across
// a rebase or a merge of the base that does not alter the diff content.
func (c *Change) ID() string {
	ids := make([]string, len(c.Files))
	parallel.Each(len(ids), func(i int) { ids[i] = c.Files[i].ID() })
	slices.Sort(ids)
	sum := sha256.Sum256([]byte(strings.Join(ids, "\n")))
	return hex.EncodeToString(sum[:idBytes])
}

// ID returns a digest of the file's diff. It includes context lines and section headings,
// because the same lines at another location are a different change.
func (f *File) ID() string {
	sum := sha256.New()
	w := bufio.NewWriterSize(sum, 512)
	_, _ = fmt.Fprintf(w, "%s %q %q %s %s\n", f.Status, f.OldPath, f.Path, f.OldMode, f.NewMode)
	if f.Opaque {
		_, _ = fmt.Fprintln(w, f.Blob)
	}
	for _, h := range f.Hunks {
		_, _ = fmt.Fprintf(w, "@%q\n", h.Section)
		for _, l := range h.Lines {
			_ = w.WriteByte(byte(l.Op))
			_, _ = w.WriteString(l.Text)
			if l.CRLF {
				_ = w.WriteByte('\r')
			}
			_ = w.WriteByte('\n')
		}
	}
	_ = w.Flush() // writing to a hash cannot fail
	return hex.EncodeToString(sum.Sum(nil)[:idBytes])
}
