package coverage_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge/reports/coverage"
)

// Each report covers line 2 of api/shop/cart.go, and not lines 3 and 5.
var sampleReports = map[string]string{
	"LCOV": "TN:\nSF:/ci/api/shop/cart.go\nDA:1,0\nDA:2,3\nDA:3,0\nDA:5,0,abc\nend_of_record\n",
	"Go":   "mode: count\nexample.com/api/shop/cart.go:2.2,2.9 1 0\nexample.com/api/shop/cart.go:2.9,2.12 1 4\nexample.com/api/shop/cart.go:3.2,4.1 1 0\nexample.com/api/shop/cart.go:5.2,5.9 1 0\n",
	"Cobertura": `<?xml version="1.0"?><coverage version="7" line-rate="0.3"><sources><source>/ci/api</source></sources><packages><package name="shop"><classes>
		<class filename="shop/cart.go"><lines><line number="2" hits="1"/><line number="3" hits="0"/><line number="5" hits="0"/></lines></class></classes></package></packages></coverage>`,
	"JaCoCo": `<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="a"><package name="api/shop"><class name="x"/>
		<sourcefile name="cart.go"><line nr="2" mi="1" ci="2"/><line nr="3" mi="1" ci="0"/><line nr="5" mi="1" ci="0"/></sourcefile></package></report>`,
}

func mapReport(t *testing.T, c *change.Change, report string) coverage.ChangedLines {
	t.Helper()
	profile, err := coverage.Parse([]byte(report))
	if err != nil {
		t.Fatal(err)
	}
	lines, err := profile.MapToChange(c)
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestChangedLineCoverage(t *testing.T) {
	c := changetest.FromFiles(t,
		testutil.Files{"api/go.mod": "module example.com/api\n", "api/shop/cart.go": "1\n", "shop/cart.go": "other\n"},
		testutil.Files{"api/shop/cart.go": "1\n2\n3\n4\n5\n", "api/new.go": "// New.\nfunc f() {}\n", "api/new_test.go": "\nfunc f() {}\n", "notes.md": "x\n"})
	for format, report := range sampleReports {
		for _, report := range []string{report, "\ufeff" + strings.ReplaceAll(report, "\n", "\r\n")} {
			result := mapReport(t, c, report).Evaluate(c, 25)
			const expected = "1 of 3 changed lines (not `api/shop/cart.go:3-5`). The report lacks 1 changed file"
			if result.Summaries[0].Text != expected || len(result.Findings) != 2 || result.Findings[1].Place() != "api/new.go:2" {
				t.Errorf("%s: got %+v", format, result)
			}
		}
	}
	lines := mapReport(t, c, sampleReports["LCOV"])
	if findings := lines.Evaluate(c, 26).Findings; findings[len(findings)-1].Rule != "evidence/low-coverage" {
		t.Errorf("the lines of a missing file must count against the minimum: got %+v", findings)
	}
	merged := lines.Merge(mapReport(t, c, "SF:api/new.go\nDA:2,1\nend_of_record\nSF:api/shop/cart.go\nDA:2,0\nDA:3,1\nDA:5,1\nend_of_record"))
	if result := merged.Evaluate(c, 100); len(result.Findings) > 0 || result.Summaries[0].Text != "4 of 4 changed lines" {
		t.Errorf("merged: got %+v", result)
	}
}

func TestTruncatedReportIsAnError(t *testing.T) {
	for format, report := range sampleReports {
		if _, err := coverage.Parse([]byte(report[:len(report)-5])); err == nil {
			t.Errorf("%s: expected an error", format)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, report := range sampleReports {
		f.Add(report)
	}
	hunk := change.Hunk{Lines: []change.Line{{Op: change.Add, New: 2, Text: "a"}, {Op: change.Add, New: 3, Text: "b"}}}
	c := &change.Change{Files: []*change.File{{Path: "api/shop/cart.go", Status: change.Modified, Hunks: []change.Hunk{hunk}}}}
	f.Fuzz(func(t *testing.T, report string) {
		if _, err := coverage.Parse([]byte(report)); err == nil {
			if states := mapReport(t, c, report)["api/shop/cart.go"]; len(states) != len(slices.Collect(c.Files[0].Lines(change.Add))) {
				t.Errorf("expected a state for each added line, got %q", states)
			}
		}
	})
}
