// Package suppressions reports the lint, type and coverage suppressions that a
// change introduces. They lower the score and by default do not block.
package suppressions

import (
	"context"
	"path"
	"strings"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

const (
	ruleLint     = "suppression/lint"
	ruleType     = "suppression/type"
	ruleCoverage = "suppression/coverage"
)

// Check reports the suppressions that a change introduces.
var Check = judge.Check{
	Name: "suppressions",
	Rules: []judge.Rule{
		{ID: ruleLint, Action: judge.ActionNote, Description: "A new directive that suppresses a linter, such as `noqa` or `eslint-disable`."},
		{ID: ruleType, Action: judge.ActionNote, Description: "A new directive that suppresses a type checker, such as `type: ignore` or `@ts-ignore`."},
		{ID: ruleCoverage, Action: judge.ActionNote, Description: "A new directive that excludes code from coverage, such as `pragma: no cover`."},
	},
	Run: findSuppressions,
}

// directive describes one suppression syntax.
type directive struct {
	prefix, rule string
	// inCode is true if prefix starts the line's code, and false if it starts a comment.
	inCode bool
	// fileScope is true if the directive applies to the entire file, or to the rest of it.
	fileScope bool
}

var directives = []directive{
	{prefix: "@ts-nocheck", rule: ruleType, fileScope: true},
	{prefix: "@ts-ignore", rule: ruleType},
	{prefix: "@ts-expect-error", rule: ruleType},
	{prefix: "$FlowFixMe", rule: ruleType},
	{prefix: "mypy: ignore-errors", rule: ruleType, fileScope: true},
	{prefix: "type: ignore", rule: ruleType},
	{prefix: "type:ignore", rule: ruleType},
	{prefix: "pyright: ignore", rule: ruleType},
	{prefix: "ty: ignore", rule: ruleType},
	{prefix: "eslint-disable-", rule: ruleLint},
	{prefix: "eslint-disable", rule: ruleLint, fileScope: true},
	{prefix: "oxlint-disable", rule: ruleLint},
	{prefix: "biome-ignore", rule: ruleLint},
	{prefix: "ruff: noqa", rule: ruleLint, fileScope: true},
	{prefix: "flake8: noqa", rule: ruleLint, fileScope: true},
	{prefix: "noqa", rule: ruleLint},
	{prefix: "NOQA", rule: ruleLint},
	{prefix: "pylint: skip-file", rule: ruleLint, fileScope: true},
	{prefix: "pylint: disable", rule: ruleLint},
	{prefix: "nosec", rule: ruleLint},
	{prefix: "#nosec", rule: ruleLint},
	{prefix: "nolint", rule: ruleLint},
	{prefix: "NOLINT", rule: ruleLint},
	{prefix: "lint:file-ignore", rule: ruleLint, fileScope: true},
	{prefix: "lint:ignore", rule: ruleLint},
	{prefix: "NOSONAR", rule: ruleLint},
	{prefix: "NOPMD", rule: ruleLint},
	{prefix: "CHECKSTYLE:OFF", rule: ruleLint, fileScope: true},
	{prefix: "shellcheck disable", rule: ruleLint},
	{prefix: "rubocop:disable", rule: ruleLint},
	{prefix: "pragma: no cover", rule: ruleCoverage},
	{prefix: "istanbul ignore", rule: ruleCoverage},
	{prefix: "c8 ignore", rule: ruleCoverage},
	{prefix: "v8 ignore", rule: ruleCoverage},
	{prefix: "#![allow(", rule: ruleLint, inCode: true, fileScope: true},
	{prefix: "#[allow(", rule: ruleLint, inCode: true},
	{prefix: "@SuppressWarnings(", rule: ruleLint, inCode: true},
	{prefix: "@Suppress(", rule: ruleLint, inCode: true},
	{prefix: "#pragma warning disable", rule: ruleLint, inCode: true},
}

func findSuppressions(ctx context.Context, input judge.Input) judge.Result {
	scanner := sourceline.Scanner{Match: matchSuppression}
	return judge.Result{Findings: scanner.FindIntroduced(ctx, input.Change)}
}

// HasDirective reports whether the line with the given code and comment is a suppression.
func HasDirective(code, comment string) bool { return findDirective(code, comment) != nil }

func findDirective(code, comment string) *directive {
	if comment == "" && !sourceline.HasAnyPrefix(code, "#", "@") {
		return nil
	}
	for i, candidate := range directives {
		source := comment
		if candidate.inCode {
			source = code
		}
		if strings.HasPrefix(source, candidate.prefix) {
			return &directives[i]
		}
	}
	return nil
}

func matchSuppression(line sourceline.Line) (judge.Finding, bool) {
	matched := findDirective(line.Code, line.Comment)
	if matched == nil {
		return judge.Finding{}, false
	}
	kind := path.Base(matched.rule)
	finding := judge.Finding{
		Rule: matched.rule, Severity: judge.Low, Anchor: matched.prefix,
		Message: "This new suppression hides what a " + kind + " check would report here. Fix the cause instead, if there is a way.",
	}
	if matched.fileScope {
		finding.Severity = judge.Medium
		finding.Message = "This new suppression turns a " + kind + " check off for far more than one line. Fix the cause, or narrow it."
	}
	return finding, true
}
