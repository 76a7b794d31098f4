package lint

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/reviewdog/errorformat"
)

// lineFormat is one errorformat pattern for a diagnostic line.
type lineFormat struct {
	// marker is a substring of every matching line, which saves most pattern matches.
	marker string
	efm    *errorformat.Efm
	// location says which line contains the path.
	location locationSource
}

type locationSource int

const (
	// locationInline is a line with both the path and the message.
	locationInline locationSource = iota
	// locationAfterMessage is a line with the path of the previous line's message.
	locationAfterMessage
	// locationInHeader is a line whose path is the last line without indentation.
	locationInHeader
)

// getLineFormats returns the formats in order of precedence. They capture the path with
// a non-greedy %s, because %f rejects a path that contains a space.
var getLineFormats = sync.OnceValue(func() []lineFormat {
	const (
		file   = `\(%?U:%s\)`
		indent = `%\s%#`
		// level captures the first letter of the level as %t.
		level = `%t\(rror\|RROR\|arn\|ARN\|arning\|ARNING\)`
	)
	compileFormat := func(marker, pattern string, location locationSource) lineFormat {
		efm, err := errorformat.NewEfm(pattern)
		if err != nil {
			panic(err)
		}
		return lineFormat{marker, efm, location}
	}
	return []lineFormat{
		compileFormat("--> ", indent+`--> `+file+`:%l:%c`, locationAfterMessage),                          // rustc, ruff
		compileFormat(":[", `[`+level+`] `+file+`:[%l\(,%c\)%?] %m`, locationInline),                      // Maven
		compileFormat("] ", `\([ant:%\w%+] \)%?[`+level+`] `+file+`:%l:\(%c:\)%? %m`, locationInline),     // sbt, Checkstyle
		compileFormat(": ", `%t: `+file+`:%l:%c:%? %m`, locationInline),                                   // kotlinc
		compileFormat("vet: ", `vet: `+file+`:%l:%c: %m`, locationInline),                                 // go vet
		compileFormat(" - ", indent+file+`:%l:%c - %m`, locationInline),                                   // tsc --pretty, Pyright
		compileFormat(":", file+`:%l\(%[:.]%c\(-%*[0-9.:]\)%?\)%?%[: ]%m`, locationInline),                // GCC, Go and most linters
		compileFormat(")", indent+`\(%\d%+>\)%?`+file+`(%l\(,%c\(,%e,%k\)%?\)%?) %?: %m`, locationInline), // tsc, MSBuild
		compileFormat(": line ", file+`: line %l, col %c, `+level+` - %m`, locationInline),                // ESLint compact
		compileFormat(" on line ", `\(PHP \)%?%m in `+file+` on line %l`, locationInline),                 // php -l
		compileFormat(":", `%\s%+%l:%c%\s%+`+level+`%\s%+%m`, locationInHeader),                           // ESLint, yamllint
		compileFormat("error", file+` %?: \(fatal \)%?%trror\(:\| \)%m`, locationInline),                  // an error without a line
	}
})

// parseLine returns the result on line. previousLine and headerLine provide the message
// or the path of the formats that span lines.
func parseLine(line, previousLine, headerLine string) (result, bool) {
	for _, format := range getLineFormats() {
		if !strings.Contains(line, format.marker) {
			continue
		}
		match := format.efm.Match(line)
		if match == nil {
			continue
		}
		res := result{path: match.S, line: match.L, endLine: match.E, message: match.M}
		switch format.location {
		case locationAfterMessage:
			res.message = previousLine
		case locationInHeader:
			res.path = headerLine
		}
		if !isPath(res.path) || (res.line == 0 && path.Ext(res.path) == "") {
			continue
		}
		res.parseMessage(map[byte]string{'e': "error", 'w': "warning"}[byte(unicode.ToLower(rune(match.T)))])
		if res.message != "" && !getMessagePatterns().testFailure.MatchString(res.message) {
			return res, true
		}
	}
	return result{}, false
}

// isPath distinguishes a file path from a timestamp, a network address, or a quoted or
// indented line of code or of a stack trace.
func isPath(s string) bool {
	if s == "" || s[0] == ' ' || s[0] == '\t' || strings.ContainsAny(s, `|"=`) || strings.Contains(s, ": ") {
		return false
	}
	base := path.Base(strings.ReplaceAll(s, `\`, "/"))
	if strings.Contains(base, ":") {
		return false
	}
	if ext := path.Ext(base); ext != "" {
		return !strings.Contains(ext, " ") && strings.ContainsFunc(ext, unicode.IsLetter)
	}
	// Without an extension, accept a script path or a single word such as Dockerfile.
	return !strings.Contains(s, " ") && unicode.IsLetter(rune(base[0])) && base != "localhost"
}

type messagePatterns struct{ level, leadingCode, trailingCode, project, testFailure *regexp.Regexp }

var getMessagePatterns = sync.OnceValue(func() messagePatterns {
	const level = `(?i:(?:fatal )?(error|warning|warn|note|info|information|notice|style|hint|help))`
	return messagePatterns{
		// "warning: ...", "error[E0308]: ...", "error TS2322: ..." and "[warning] ...".
		level: regexp.MustCompile(`^\[?` + level + `(?:(?:\[([^\]]+)\]| ([A-Z]+\d+))?:|\]) *`),
		// "F401 [*] ..." and "invalid-syntax: ...".
		leadingCode: regexp.MustCompile(`^(?:([A-Z]+\d{1,5}):?|(invalid-syntax):)(?: \[\*\])? +`),
		// "... (errcheck)", "... [SC2086]", "... [Warning/no-undef]" and "...  no-undef".
		trailingCode: regexp.MustCompile(` +[(\[](?:` + level + `/)?(\S+)[)\]]$|  +([\w@/-]+)$`),
		project:      regexp.MustCompile(` \[[^\[\]]+proj(?:::[^\[\]]*)?\]$`),
		// Test runners print the location of a failure as linters do.
		testFailure: regexp.MustCompile("^(?:Failure|Failed|[\\w.]*(?:Error|Exception)|in [\\w<>]+|in [`'].*)$"),
	}
})

// parseMessage moves the level and the rule code from res.message to their fields.
// level applies if the message has none.
func (res *result) parseMessage(level string) {
	patterns := getMessagePatterns()
	message := strings.TrimSpace(res.message)
	if strings.Contains(message, "proj") {
		message = patterns.project.ReplaceAllString(message, "")
	}
	if m := patterns.level.FindStringSubmatch(message); m != nil {
		level = m[1]
		res.code = m[2] + m[3]
		message = message[len(m[0]):]
	}
	if res.code == "" {
		if m := patterns.leadingCode.FindStringSubmatch(message); m != nil {
			res.code = m[1] + m[2]
			message = message[len(m[0]):]
		} else if m := patterns.trailingCode.FindStringSubmatch(message); m != nil {
			if m[1] != "" {
				level = m[1]
			}
			res.code = m[2] + m[3]
			message = strings.TrimSuffix(message, m[0])
		}
	}
	res.message = message
	res.severity = parseSeverity(level)
	res.hasErrorLevel = strings.EqualFold(level, "error")
}
