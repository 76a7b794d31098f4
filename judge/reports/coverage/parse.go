// Package coverage parses coverage reports and maps them to the added lines of a change.
package coverage

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/org/loopward/internal/text"
)

// Profile is one coverage report.
type Profile struct {
	// blocks maps a path, as the report writes it, to its executable lines.
	blocks map[string][]block
	// sourceRoots lists the directories to which Cobertura's paths are relative.
	sourceRoots []string
	// hasImportPaths is true if the paths start with the path of a Go module.
	hasImportPaths bool
}

// block is a range of executable lines.
type block struct {
	firstLine, lastLine int
	isCovered           bool
}

type formatPatterns struct{ goProfile, goBlock, lcov, xml *regexp.Regexp }

var getFormatPatterns = sync.OnceValue(func() formatPatterns {
	return formatPatterns{
		goProfile: regexp.MustCompile(`^mode: (?:set|count|atomic)\s*(?:\n|$)`),
		goBlock:   regexp.MustCompile(`^(.+):(\d+)\.\d+,(\d+)\.(\d+) (\d+) (\d+)$`),
		lcov:      regexp.MustCompile(`^(?:TN:.*\n)?SF:`),
		// Clover's root element is also <coverage>, and has no line-rate.
		xml: regexp.MustCompile(`^(?s:<[?!].*?>\s*)*<(?:coverage\s[^>]*line-rate|report\s+name=)`),
	}
})

// IsReport reports whether data is LCOV, Cobertura, JaCoCo or a Go profile.
func IsReport(data []byte) bool {
	const prefixBytes = 4096
	prefix := bytes.TrimSpace(text.Decode(data[:min(len(data), prefixBytes)]))
	patterns := getFormatPatterns()
	return patterns.goProfile.Match(prefix) || patterns.lcov.Match(prefix) || patterns.xml.Match(prefix)
}

// Parse parses a coverage report. It returns an error if data is malformed or truncated.
func Parse(data []byte) (*Profile, error) {
	if !IsReport(data) {
		return nil, errors.New("unknown coverage format: expected LCOV, Cobertura, JaCoCo or a Go profile")
	}
	content := strings.TrimSpace(text.NormalizeOutput(string(data)))
	p := &Profile{blocks: map[string][]block{}}
	switch content[0] {
	case '<':
		return p, p.readXML(content)
	case 'm':
		return p, p.readGoProfile(content)
	}
	return p, p.readLCOV(content)
}

func (p *Profile) readGoProfile(content string) error {
	p.hasImportPaths = true
	for i, line := range strings.Split(content, "\n") {
		if line == "" || strings.HasPrefix(line, "mode: ") { // concatenated profiles repeat the header
			continue
		}
		m := getFormatPatterns().goBlock.FindStringSubmatch(line)
		if m == nil {
			return fmt.Errorf("invalid or truncated Go coverage profile at line %d", i+1)
		}
		firstLine, _ := strconv.Atoi(m[2])
		lastLine, _ := strconv.Atoi(m[3])
		if m[4] == "1" && lastLine > firstLine { // the end position is exclusive
			lastLine--
		}
		if m[5] != "0" {
			p.blocks[m[1]] = append(p.blocks[m[1]], block{firstLine, lastLine, m[6] != "0"})
		}
	}
	return nil
}

func (p *Profile) readLCOV(content string) error {
	file := ""
	for i, line := range strings.Split(content, "\n") {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
		case "SF":
			file = value
			p.addFile(file)
		case "end_of_record":
			file = ""
		case "DA":
			number, rest, _ := strings.Cut(value, ",")
			hits, _, _ := strings.Cut(rest, ",")
			if err := p.addLine(file, number, hits); err != nil {
				return fmt.Errorf("invalid LCOV at line %d: %w", i+1, err)
			}
		}
	}
	if file != "" {
		return errors.New("truncated LCOV: the last record has no end_of_record")
	}
	return nil
}

// readXML reads Cobertura and JaCoCo, whose element names do not conflict.
func (p *Profile) readXML(content string) error {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var element, packageName, file string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("invalid or truncated coverage XML: %w", err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			element = ""
		case xml.CharData:
			if element == "source" {
				p.sourceRoots = append(p.sourceRoots, strings.TrimSpace(string(token)))
			}
		case xml.StartElement:
			element = token.Name.Local
			attributes := map[string]string{}
			for _, a := range token.Attr {
				attributes[a.Name.Local] = a.Value
			}
			switch element {
			case "package":
				packageName = attributes["name"]
			case "sourcefile":
				file = path.Join(packageName, attributes["name"])
				p.addFile(file)
			case "class":
				file = attributes["filename"]
				p.addFile(file)
			case "line":
				if err := p.addLine(file, attributes["number"]+attributes["nr"], attributes["hits"]+attributes["ci"]); err != nil {
					return fmt.Errorf("invalid <line> in coverage XML: %w", err)
				}
			}
		}
	}
}

// addFile records that the report measures file, even if it has no executable line.
func (p *Profile) addFile(file string) {
	if file != "" && p.blocks[file] == nil {
		p.blocks[file] = []block{}
	}
}

func (p *Profile) addLine(file, number, hits string) error {
	line, lineErr := strconv.Atoi(number)
	hitCount, hitsErr := strconv.ParseFloat(hits, 64)
	if file == "" || lineErr != nil || hitsErr != nil {
		return errors.New("expected a file, a line number and a hit count")
	}
	p.blocks[file] = append(p.blocks[file], block{line, line, hitCount > 0})
	return nil
}
