package syntaxerrors

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/parsing"
	"github.com/org/loopward/judge/checks/internal/paths"
)

// jsoncPatterns lists the files whose parsers accept comments and trailing commas.
var jsoncPatterns = []string{
	"*.jsonc", "tsconfig*.json", "*.tsconfig.json", "jsconfig*.json", "*devcontainer*.json", ".*rc.json", "*.code-*.json",
	"angular.json", "api-extractor*.json", "appsettings*.json", "babel.config.json", "*cspell.json", "deno.json", "dprint.json",
	"language-configuration.json", "launchsettings.json", ".markdownlint.json", "nx.json", "project.json", "pyrightconfig.json",
	"renovate.json", "rush.json", "tsdoc.json", "tslint.json", "turbo.json", "typedoc.json", "wrangler.json",
}

// strictJSONNames lists the files whose parsers are known to accept only standard JSON.
var strictJSONNames = []string{"package.json", "package-lock.json", "composer.json"}

func selectJSONParsers(name string) []func([]byte) error {
	if paths.IsInDirectory(name, ".vscode", ".devcontainer", ".zed", "tsconfig") || paths.MatchesAny(jsoncPatterns, strings.ToLower(path.Base(name))) {
		return []func([]byte) error{parseJSONC}
	}
	return []func([]byte) error{parseJSON, parseJSONC}
}

// isJSONCOrJSONLines reports whether a new file is valid JSON with comments, or
// has one value per line. A trailing comma without any comment is an error.
func isJSONCOrJSONLines(name string, source []byte) bool {
	if slices.Contains(strictJSONNames, path.Base(name)) {
		return false
	}
	if stripped, hasComments := stripJSONCExtensions(source); hasComments {
		return json.Valid(stripped)
	}
	for line := range bytes.Lines(source) {
		if len(bytes.TrimSpace(line)) > 0 && !json.Valid(line) {
			return false
		}
	}
	return true
}

func parseJSON(source []byte) error {
	if json.Valid(source) {
		return nil
	}
	err := json.Unmarshal(source, &struct{}{})
	syntaxErr, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	if strings.Contains(syntaxErr.Error(), "exceeded max depth") {
		return parsing.ErrTooDeep
	}
	return &parsing.SyntaxError{Line: parsing.FindLineNumber(source, int(syntaxErr.Offset)-1), Message: syntaxErr.Error()}
}

func parseJSONC(source []byte) error {
	stripped, _ := stripJSONCExtensions(source)
	if len(bytes.TrimSpace(stripped)) == 0 {
		return nil
	}
	return parseJSON(stripped)
}

// stripJSONCExtensions overwrites comments and trailing commas with spaces, so that
// offsets and lines are preserved.
func stripJSONCExtensions(source []byte) (stripped []byte, hasComments bool) {
	stripped = bytes.Clone(source)
	commaOffset := -1
	for i := 0; i < len(stripped); i++ {
		if end := measureComment(stripped[i:]); end > 0 {
			for j, c := range stripped[i : i+end] {
				if c != '\n' {
					stripped[i+j] = ' '
				}
			}
			i = i + end - 1
			hasComments = true
			continue
		}
		switch stripped[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case ',':
			commaOffset = i
			continue
		case '}', ']':
			if commaOffset >= 0 {
				stripped[commaOffset] = ' '
			}
		case '"':
			for i++; i < len(stripped) && stripped[i] != '"'; i++ {
				if stripped[i] == '\\' {
					i++
				}
			}
		}
		commaOffset = -1
	}
	return stripped, hasComments
}

// measureComment returns the length of the comment with which s starts, or 0. An
// unterminated comment extends to the end of s.
func measureComment(s []byte) int {
	if len(s) < 2 || s[0] != '/' || (s[1] != '/' && s[1] != '*') {
		return 0
	}
	terminator := "\n"
	if s[1] == '*' {
		terminator = "*/"
	}
	if i := bytes.Index(s[2:], []byte(terminator)); i >= 0 {
		return 2 + i + len(terminator)
	}
	return len(s)
}
