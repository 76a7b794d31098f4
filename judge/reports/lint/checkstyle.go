package lint

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// maxXMLDepth limits element nesting. A valid checkstyle report has three levels.
const maxXMLDepth = 32

func (r *Report) readCheckstyle(data []byte) error {
	r.Format = "checkstyle"
	decoder := xml.NewDecoder(bytes.NewReader(data))
	// data is already decoded to UTF-8, so ignore the charset in the XML declaration.
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	depth := 0
	hasElement := false
	file := ""
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && hasElement:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%w: the XML document has no root element", ErrNotReport)
		case err != nil:
			return fmt.Errorf("invalid XML: %w", err)
		}
		if _, isEnd := token.(xml.EndElement); isEnd {
			depth--
			hasElement = true
		}
		if trailer, isText := token.(xml.CharData); isText && depth == 0 {
			r.readTrailer(string(trailer))
		}
		element, isStart := token.(xml.StartElement)
		if !isStart {
			continue
		}
		depth++
		switch {
		case depth == 1 && element.Name.Local != "checkstyle", depth > maxXMLDepth:
			return fmt.Errorf("%w: the XML document is not checkstyle XML", ErrNotReport)
		case element.Name.Local == "exception":
			return fmt.Errorf("the linter failed with an exception on file %q; see the linter's log", file)
		case element.Name.Local == "file":
			file = getAttribute(element, "name")
		case element.Name.Local == "error":
			if err := r.addResult(parseCheckstyleError(file, element)); err != nil {
				return err
			}
		}
	}
}

func parseCheckstyleError(file string, element xml.StartElement) result {
	line, _ := strconv.Atoi(getAttribute(element, "line")) // 0, if absent, means the whole file
	// Example values of source: "errcheck", "ShellCheck.SC2086", "eslint.rules.no-undef".
	source := getAttribute(element, "source")
	res := result{
		code: source[strings.LastIndexByte(source, '.')+1:], message: getAttribute(element, "message"),
		path: file, line: line, severity: parseSeverity(getAttribute(element, "severity")),
	}
	if strings.Contains(source, ".checkstyle.") {
		res.tool = "checkstyle"
	} else if tool, _, qualified := strings.Cut(source, "."); qualified {
		res.tool = tool
	}
	return res
}

func getAttribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
