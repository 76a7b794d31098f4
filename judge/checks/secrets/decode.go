package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"sort"
	"strconv"
	"strings"
)

// The shortest runs that are decoded, and the deepest nesting, as in gitleaks.
const (
	minBase64Length = 16
	minHexLength    = 32
	maxDecodeDepth  = 5
)

// maxEdits limits the memory for text with many escapes. Beyond it, source offsets are
// accurate only to the line.
const maxEdits = 1 << 16

// span is a range of bytes.
type span struct{ start, end int }

// edit maps a range of the encoded text to its range in the decoded text.
type edit struct{ before, after span }

// decodedLayer is a text with one level of encoding decoded in place.
type decodedLayer struct {
	text  string
	edits []edit
}

// decodeLayer undoes base64, hex, percent and Unicode escapes where the result is
// plain text. gitleaks' decoder finds them with a regular expression, which
// would take longer than all the rest of the scan.
func decodeLayer(text string) decodedLayer {
	var d decodedLayer
	var out strings.Builder
	copied := 0
	replace := func(start, end int, plain string) {
		out.WriteString(text[copied:start])
		offset := out.Len()
		out.WriteString(plain)
		last := len(d.edits) - 1
		if last >= 0 && (start == copied || (last >= maxEdits && !strings.Contains(text[copied:start], "\n"))) {
			d.edits[last].before.end = end
			d.edits[last].after.end = out.Len()
		} else {
			d.edits = append(d.edits, edit{span{start, end}, span{offset, out.Len()}})
		}
		copied = end
	}
	escapes := escapeFinder{text: text}
	for from := 0; from < len(text); {
		stop, plain, size := escapes.findNext(from)
		for run := range findEncodedRuns(text[:stop], from) {
			// A run adjacent to an escape may be complete only in the next layer.
			if (run.start == from && from > 0) || (run.end == stop && size > 0) {
				continue
			}
			if plain, size := decodeRun(text[run.start:], run.end-run.start); size > 0 {
				replace(run.start, run.start+size, plain)
			}
		}
		from = stop + size
		if size > 0 {
			replace(stop, from, plain)
		}
	}
	if d.edits != nil {
		out.WriteString(text[copied:])
		d.text = out.String()
	}
	return d
}

// findEncodedRuns yields the runs at or after from that are long enough to decode. It
// tests the last byte of each window first, and so skips most of the text.
func findEncodedRuns(text string, from int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for end := from + minBase64Length; end <= len(text); end = from + minBase64Length {
			start := end
			for start > from && hasClass(text[start-1], tokenChar) {
				start--
			}
			if start > from {
				from = start
				continue
			}
			for end < len(text) && hasClass(text[end], tokenChar) {
				end++
			}
			from = end
			if !yield(span{start, end}) {
				return
			}
		}
	}
}

var escapeStarts = [...]string{"%", `\`, "U+"}

// escapeFinder caches the next offset of each escape prefix, so that it searches the
// text once per prefix.
type escapeFinder struct {
	text        string
	nextOffsets [len(escapeStarts)]int
}

// findNext returns the first escape at or after from. If there is none, offset is
// len(f.text).
func (f *escapeFinder) findNext(from int) (offset int, plain string, size int) {
	for ; ; from = offset + 1 {
		offset = len(f.text)
		for kind, start := range escapeStarts {
			if f.nextOffsets[kind] <= from {
				skipped, _, _ := strings.Cut(f.text[from:], start)
				f.nextOffsets[kind] = from + len(skipped)
			}
			offset = min(offset, f.nextOffsets[kind])
		}
		plain, size = decodeEscape(f.text[offset:])
		if size > 0 || offset == len(f.text) {
			return offset, plain, size
		}
	}
}

// decodeEscape decodes the %41, \u0041 or U+0041 with which s starts, if any.
func decodeEscape(s string) (plain string, size int) {
	var prefix, digits int
	switch {
	case strings.HasPrefix(s, "%"):
		prefix = 1
		digits = 2
	case strings.HasPrefix(s, `\u`), strings.HasPrefix(s, `\U`), strings.HasPrefix(s, "U+"):
		prefix = 2
		digits = 4
	case strings.HasPrefix(s, `\\u`):
		prefix = 3
		digits = 4
	}
	size = prefix + digits
	if size == 0 || size > len(s) || !allHaveClass(s[prefix:size], hexDigit) {
		return "", 0
	}
	code, _ := strconv.ParseUint(s[prefix:size], 16, 16) // all hex digits
	if code > '~' || !hasClass(byte(code), printable) {
		return "", 0
	}
	if s[0] == 'U' && strings.HasPrefix(s[size:], " ") {
		size++
	}
	return string(rune(code)), size
}

// decodeRun decodes the hex or base64 in the run of n bytes with which s starts.
func decodeRun(s string, n int) (plain string, size int) {
	digits := 0
	for digits < n && hasClass(s[digits], hexDigit) {
		digits++
	}
	if digits >= minHexLength {
		if raw, err := hex.DecodeString(s[:digits]); err == nil && allHaveClass(string(raw), printable) {
			return string(raw), digits
		}
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(s[:n], "-_") {
		encoding = base64.RawURLEncoding
	}
	// Most runs are long identifiers, which decoding the first bytes already rejects.
	var head [minBase64Length]byte
	if size, err := encoding.Decode(head[:], []byte(s[:minBase64Length])); err != nil || !allHaveClass(string(head[:size]), printable) {
		return "", 0
	}
	raw, err := encoding.DecodeString(s[:n])
	if err != nil || !allHaveClass(string(raw), printable) {
		return "", 0
	}
	for n%4 != 0 && n < len(s) && s[n] == '=' {
		n++
	}
	return string(raw), n
}

// touchesEdit reports whether s, a range of the decoded text, overlaps or is adjacent
// to an edit.
func (d decodedLayer) touchesEdit(s span) bool {
	i := sort.Search(len(d.edits), func(i int) bool { return d.edits[i].after.end >= s.start })
	return i < len(d.edits) && d.edits[i].after.start <= s.end
}

// mapToSource returns the range that a range of the decoded text came from.
func (d decodedLayer) mapToSource(s span) span {
	return span{d.mapOffsetToSource(s.start).start, d.mapOffsetToSource(s.end - 1).end}
}

func (d decodedLayer) mapOffsetToSource(offset int) span {
	i := sort.Search(len(d.edits), func(i int) bool { return d.edits[i].after.start > offset })
	if i > 0 {
		e := d.edits[i-1]
		if offset < e.after.end {
			return e.before
		}
		offset += e.before.end - e.after.end
	}
	return span{offset, offset + 1}
}
