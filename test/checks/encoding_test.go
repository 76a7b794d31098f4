package checks_test

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/conflicts"
	"github.com/org/loopward/judge/checks/hiddenchars"
)

func encodeAsUTF16(order unicode.Endianness, s string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s) // s is valid UTF-8
	return encoded
}

func TestConflictInUTF16Blocks(t *testing.T) {
	const conflict = "<<<<<<< ours\r\n1\r\n=======\r\n2\r\n>>>>>>> theirs\r\n"
	checktest.RunCases(t, conflicts.Check, []checktest.Case{
		{"added.sql", "", encodeAsUTF16(unicode.BigEndian, conflict), "marker:1"},
		{"modified.rc", encodeAsUTF16(unicode.LittleEndian, "a\r\n"), encodeAsUTF16(unicode.LittleEndian, "a\r\n"+conflict), "marker:2"},
		{"existing.rc", encodeAsUTF16(unicode.LittleEndian, conflict), encodeAsUTF16(unicode.LittleEndian, conflict+"a\r\n"), ""},
	})
}

func TestHiddenCharactersInUTF16AndByteOrderMarks(t *testing.T) {
	checktest.RunCases(t, hiddenchars.Check, []checktest.Case{
		{"bidi.cs", encodeAsUTF16(unicode.LittleEndian, "a\n"), encodeAsUTF16(unicode.LittleEndian, "a\n// \u202e b\n"), "bidi:2"},
		{"invisible.cs", "", encodeAsUTF16(unicode.BigEndian, "is\u200bAdmin\n"), "invisible:1"},
		{"clean.cs", "", encodeAsUTF16(unicode.LittleEndian, "// 上海\r\n"), ""},
		{"string.js", "", "s.startsWith('\ufeff')\ns.replace(/^\ufeff/, '')\n", ""},
		{"header.js", "", "csv = '\ufeffid,name'\n", "invisible:1?"},
		{"comparison.js", "", "role === 'admin\ufeff'\n", "invisible:1"},
	})
}
