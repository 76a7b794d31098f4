package change

import (
	"bytes"
	"compress/zlib"
	"encoding/ascii85"
	"io"
	"strings"
)

const (
	// base85Alphabet is git's base85 alphabet. Each line starts with its decoded length, encoded
	// as a character of lengthAlphabet.
	base85Alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	lengthAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// parseBinaryLiteral decodes a new file's "GIT binary patch" into a hunk. git format-patch
// uses this encoding for any file with a NUL byte or a -diff attribute, which must not exempt
// it from review. A file that cannot be decompressed within the limits remains Opaque.
func (r *patchReader) parseBinaryLiteral(f *File) {
	r.readLine()
	var compressed []byte
	for r.peekLine() != "" {
		line := r.peekLine()
		digits := []byte(line[1:])
		for i, digit := range digits {
			digits[i] = byte('!' + strings.IndexByte(base85Alphabet, digit))
		}
		chunk := make([]byte, 4*len(digits))
		size := 1 + strings.IndexByte(lengthAlphabet, line[0])
		if n, _, err := ascii85.Decode(chunk, digits, true); err != nil || n < size {
			return
		}
		compressed = append(compressed, chunk[:size]...)
		r.readLine()
	}
	decompressor, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return
	}
	content, err := io.ReadAll(io.LimitReader(decompressor, int64(r.remainingBytes)))
	r.remainingBytes -= len(content)
	r.remainingLines -= bytes.Count(content, []byte("\n"))
	if err != nil || r.remainingBytes <= 0 || r.remainingLines < 0 {
		return
	}
	h := Hunk{NewStart: 1}
	for line := range strings.Lines(string(content)) {
		h.NewLines++
		text, crlf := strings.CutSuffix(strings.TrimSuffix(line, "\n"), "\r")
		h.Lines = append(h.Lines, Line{Op: Add, New: h.NewLines, Text: text, CRLF: crlf})
	}
	f.Opaque = false
	if h.NewLines > 0 {
		f.Hunks = []Hunk{h}
	}
}
