package policy_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

const sample = `# Comments are fine.
threshold: 0.9
block: [stub]
exclude:
  - docs/**
gates:
  migrations: &strict
    paths: [db/**]
    mode: deny
  billing:
    <<: *strict
    count: 2
`

func TestParseIgnoresEncodingLineEndingsAndCase(t *testing.T) {
	expected, err := policy.Parse("p", []byte(sample))
	if err != nil || expected.Threshold != 0.9 || expected.Gates["billing"].Mode != gate.Deny || expected.Exclude[0] != "docs/**" {
		t.Fatalf("got %+v, %v", expected, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, saved := range map[string]string{
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":         "\ufeff" + sample,
		"UTF-16":      utf16,
		"markers":     "\n---\n" + sample + "\n---\n",
		"letter case": strings.NewReplacer("threshold", "Threshold", "mode: deny", "MODE: Deny", "stub", "Stub", "billing", "Billing").Replace(sample),
	} {
		got, err := policy.Parse("p", []byte(saved))
		got.Hash = expected.Hash
		if err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestParseErrorsNameTheCause(t *testing.T) {
	for source, expected := range map[string]string{
		"\ntreshold: 0.9":                    `line 2: unknown key "treshold"; did you mean "threshold"?`,
		"gates:\n  x:\n    path: [a]":        `line 3: unknown key "path"; did you mean "paths"?`,
		"base_url: http://127.0.0.1":         "never come from the policy",
		"threshold: high":                    "line 1: threshold must be a number",
		"threshold: 0":                       "threshold must be from",
		"threshold: 80":                      "threshold must be from",
		"threshold: .nan":                    "threshold must be from",
		"max-rounds: 2.5":                    "max-rounds must be a whole number",
		"exclude: docs/**":                   "exclude must be a list",
		"- a":                                "the policy must be a set",
		"block: [tests]":                     "gates.tests.mode",
		"block: [stubs]":                     `did you mean "stub"?`,
		"threshold: 0.9\nThreshold: 0.5":     "already defined",
		"threshold: 0.9\n---\nblock: [stub]": "one document",
		"gates:\n\tx: 1":                     "line 2 has a tab",
		"gates:\n\tx:\n\t\talways: true":     "line 2 has a tab",
		"threshold:\u00a00.9":                "line 1 has a non-breaking space",
		"gates:\n\u00a0\u00a0x:\n\u00a0\u00a0\u00a0\u00a0always: true": "line 2 has a non-breaking space",
		"# a\u00a0b\nexclude: [a,\u00a0b]":                             "line 2 has a non-breaking space",
		"guidance: a\u00a0b\tc\ntreshold: 1":                           `unknown key "treshold"`,
		"rules: [{match: tests/delete, action: note}]":                 `entry 1: match: unknown rule "tests/delete"; did you mean "tests/deleted"?`,
		"rules: [{match: custom/a, action: note}]":                     "unknown rule",
		"rules: [{match: incomplete, action: off}]":                    "no entry can pass",
		"rules: [{match: tests}]":                                      "needs an action",
		"rules: [{match: tests, action: warn}]":                        "invalid action",
		"rules: [{match: tests, action: off, paths: []}]":              "paths is empty",
		"rules: [{name: a, forbid: '('}]":                              "not an RE2 expression",
		"rules: [{forbid: a}]":                                         "need a name",
		"rules: [{name: a, forbid: a, instruction: b}]":                "exactly one",
		"rules: [{name: a, changed: [a]}]":                             "changed and require",
		"rules: [{name: a, forbid: a}, {name: A, forbid: b}]":          "entry 2: the name",
		"gates: {a: {authors: [org/team]}}":                            "invalid login",
		strings.Repeat("#", 1<<20):                                     "over the limit",
		strings.Repeat("[", 100_000):                                   "depth",
	} {
		if _, err := policy.Parse("p.yml", []byte(source)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q: got %v, expected %q", source, err, expected)
		}
	}
}

func TestApplyActionsRaisesAndRestoresSeverity(t *testing.T) {
	findings := []judge.Finding{
		{Rule: "stub/body", Severity: judge.Low},
		{Rule: "stubborn/x", Severity: judge.Low},
		{Rule: "stub/worse", Severity: judge.Critical},
	}
	severities := func() [3]judge.Severity {
		return [3]judge.Severity{findings[0].Severity, findings[1].Severity, findings[2].Severity}
	}
	policy.Policy{Block: []policy.Rules{"stub"}}.ApplyActions(findings, nil)
	if got := severities(); got != [3]judge.Severity{judge.High, judge.Low, judge.Critical} {
		t.Errorf("raised to %v", got)
	}
	policy.Policy{}.ApplyActions(findings, nil)
	if got := severities(); got != [3]judge.Severity{judge.Low, judge.Low, judge.Critical} {
		t.Errorf("restored to %v", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("evidence:\n  commands: [{name: a, run: b}]\nprices: {a: {input: 1}}\n")
	f.Add("rules:\n\t- {name: a, forbid: b,\u00a0action: off}\n")
	f.Add("gates: &a {x: *a}")
	f.Fuzz(func(t *testing.T, source string) {
		if p, err := policy.Parse("p", []byte(source)); err == nil && !(judge.Finding{Severity: judge.Critical}).Blocks(p.PassingScore()) {
			t.Errorf("a critical finding passes the threshold %v", p.PassingScore())
		}
	})
}
