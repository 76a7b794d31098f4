package lint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// hasJSONPrefix distinguishes JSON from text such as "[INFO]" or "[id].tsx:1:2:".
func hasJSONPrefix(data []byte) bool {
	rest := bytes.TrimSpace(data[1:])
	if data[0] == '{' {
		return len(rest) == 0 || rest[0] == '"' || rest[0] == '}'
	}
	return data[0] == '[' && (len(rest) == 0 || rest[0] == '{' || rest[0] == ']')
}

// jsonStream decodes one result at a time, so that memory use is proportional to the
// retained results.
type jsonStream struct{ *json.Decoder }

// readJSON reads one JSON document, or several concatenated documents.
func (r *Report) readJSON(data []byte) error {
	s := jsonStream{json.NewDecoder(bytes.NewReader(data))}
	for {
		rest := bytes.TrimSpace(data[s.InputOffset():])
		// golangci-lint and others print a summary after their document.
		if len(rest) == 0 || (!hasJSONPrefix(rest) && r.Format != "rdjsonl") {
			r.readTrailer(string(rest))
			return nil
		}
		var err error
		if rest[0] == '[' {
			err = r.readESLint(s)
		} else {
			err = r.readObject(s)
		}
		if _, isSyntaxError := errors.AsType[*json.SyntaxError](err); isSyntaxError {
			line := 1 + bytes.Count(data[:s.InputOffset()], []byte("\n"))
			return fmt.Errorf("invalid JSON at or after line %d: %w", line, err)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("truncated JSON: the linter did not finish")
		}
		if err != nil {
			return err
		}
	}
}

// readObject reads a SARIF log, an rdjson result or one line of rdjsonl, and detects
// the format from the object's field names.
func (r *Report) readObject(s jsonStream) error {
	firstIndex := len(r.results)
	format := ""
	var topLevel diagnostic
	err := s.forEachField(func(name string) error {
		switch name {
		case "runs":
			format = "SARIF"
			runCount := 0
			_, err := s.forEachItem(func() error {
				runCount++
				return r.readRun(s)
			})
			if err == nil && runCount == 0 {
				return errors.New("SARIF field runs is null or empty: the linter did not start")
			}
			return err
		case "diagnostics":
			format = "rdjson"
			_, err := s.forEachItem(func() error { return r.readDiagnostic(s) })
			return err
		}
		return s.Decode(topLevel.getFieldPointer(name))
	})
	switch {
	case err != nil:
		return err
	case format == "SARIF":
	case format == "" && topLevel.Location.Path != "":
		format = "rdjsonl"
		err = r.addResult(topLevel.toResult())
		topLevel.applyDefaults(r.results[firstIndex:])
	case format == "rdjson" || (topLevel.Source.Name != "" && topLevel.Message == ""):
		format = "rdjson"
		topLevel.applyDefaults(r.results[firstIndex:])
	case r.Format == "rdjsonl" && topLevel.Message != "":
		return r.addResult(result{message: topLevel.Message, severity: parseSeverity(string(topLevel.Severity))})
	default:
		return fmt.Errorf("%w: the JSON object is not in SARIF, rdjson or ESLint format", ErrNotReport)
	}
	r.Format = format
	return err
}

// forEachField calls read for each field of an object, with the decoder positioned at
// the field's value.
func (s jsonStream) forEachField(read func(name string) error) error {
	if delimiter, err := s.Token(); err != nil {
		return err
	} else if delimiter != json.Delim('{') {
		return fmt.Errorf("%w: expected a JSON object, got %q", ErrNotReport, fmt.Sprint(delimiter))
	}
	for s.More() {
		token, err := s.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string) // the decoder accepts only string keys
		if err := read(name); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

// forEachItem calls read for each item of an array, and reports false for null.
func (s jsonStream) forEachItem(read func() error) (present bool, err error) {
	delimiter, err := s.Token()
	if err != nil || delimiter == nil {
		return false, err
	}
	if delimiter != json.Delim('[') {
		return false, fmt.Errorf("%w: expected a JSON array, got %q", ErrNotReport, fmt.Sprint(delimiter))
	}
	for n := 0; s.More(); n++ {
		if n == MaxResults {
			return false, errTooManyResults
		}
		if err := read(); err != nil {
			return false, err
		}
	}
	_, err = s.Token()
	return true, err
}

// discardedValue accepts any JSON value and discards it.
type discardedValue struct{}

func (*discardedValue) UnmarshalJSON([]byte) error { return nil }
