package parseerrors

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
)

// placeholderPattern matches a template's placeholder outside strings and comments.
var placeholderPattern = manifest.CompileLazily(`(?m)^(?:[^"'#\n]|"[^"\n]*")*(?:\{\{|\{%|<%|\$\{)`)

func parseTOML(source []byte) error {
	var table map[string]any
	return toml.Unmarshal(source, &table)
}

func checkTOML(file content.File) judge.Result {
	after, err := file.ReadAfter()
	if err != nil {
		return content.NewGapResult(checkName, file.File, err)
	}
	parseErr := parseTOML(after)
	if parseErr == nil || placeholderPattern().Match(after) || (file.Status == change.Added && paths.IsTestData(file.Path)) {
		return judge.Result{}
	}
	before, err := file.ReadBefore()
	if err != nil {
		return content.NewGapResult(checkName, file.File, err)
	}
	if parseTOML(before) != nil {
		return judge.Result{}
	}
	finding := judge.Finding{
		Rule: ruleTOML, Severity: judge.High, Path: file.Path, Anchor: file.ID(),
		Message: fmt.Sprintf("This file is not valid TOML: %s.", strings.TrimPrefix(parseErr.Error(), "toml: ")),
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](parseErr); ok {
		line, _ := decodeErr.Position()
		finding.Line = min(line, 1+bytes.Count(bytes.TrimRight(after, "\n"), []byte("\n")))
	}
	return judge.Result{Findings: []judge.Finding{finding}}
}
