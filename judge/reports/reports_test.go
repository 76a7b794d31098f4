package reports_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
)

const (
	passingJUnit = `<testsuite><testcase name="a"/></testsuite>`
	failingJUnit = `<testsuite><testcase name="a"><failure message="sesame is wrong"/></testcase></testsuite>`
)

var junitSettings = reports.Settings{Reports: []reports.ExpectedReport{{Artifact: "junit-*", Workflow: "ci.yml"}}}

func buildZip(t testing.TB, files testutil.Files) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = w.Write([]byte(files[name]))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// reviewSequence evaluates successive sets of sources, and round-trips the cache
// through JSON between them.
type reviewSequence struct {
	*testing.T
	change   *change.Change
	settings reports.Settings
	cache    reports.Cache
}

func (r *reviewSequence) assertOutcome(expected string, sources ...reports.Source) reports.Result {
	r.Helper()
	result := reports.Evaluate(r.change, r.settings, sources, r.cache, strings.NewReplacer("sesame", "***").Replace)
	stored, err := json.Marshal(result.Cache)
	r.cache = reports.Cache{}
	if err != nil || json.Unmarshal(stored, &r.cache) != nil || len(stored) > 16<<10 || bytes.Contains(stored, []byte("sesame")) {
		r.Fatalf("expected the cache to be masked JSON of at most 16 KiB: %v\n%s", err, stored)
	}
	actual := "pass"
	switch {
	case judge.Fuse(result.Findings, false).Final < judge.DefaultThreshold:
		actual = "blocked"
	case slices.ContainsFunc(result.Gaps, func(g judge.Gap) bool { return !g.Pending }):
		actual = "incomplete"
	case len(result.Gaps) > 0:
		actual = "pending"
	}
	if actual != expected {
		r.Fatalf("got %s, expected %s: %+v", actual, expected, result.Result)
	}
	return result
}

func (r *reviewSequence) buildArtifact(name, junit string) reports.Source {
	return reports.ReadZip(name, buildZip(r, testutil.Files{"junit.xml": junit}))[0]
}

func TestCachedResultsReproduceOutcome(t *testing.T) {
	r := &reviewSequence{T: t, change: &change.Change{Head: "one"}, settings: junitSettings}
	missingSource := reports.Source{Name: "junit-*", Err: reports.ErrMissing}
	r.assertOutcome("incomplete")
	for _, step := range []struct {
		expected string
		sources  []reports.Source
	}{
		{"pending", []reports.Source{{Name: "junit-*", Pending: true}}},
		{"incomplete", []reports.Source{missingSource}},
		{"blocked", []reports.Source{r.buildArtifact("junit-linux", passingJUnit), r.buildArtifact("junit-macos", failingJUnit)}},
		{"blocked", []reports.Source{missingSource}},
		{"incomplete", []reports.Source{r.buildArtifact("junit-linux", passingJUnit), r.buildArtifact("junit-macos", "<html/>")}},
		{"pass", []reports.Source{r.buildArtifact("junit-linux", passingJUnit)}},
		{"pass", []reports.Source{missingSource}},
		{"incomplete", []reports.Source{{Name: "junit-*", Err: errors.New("GitHub is down")}}},
		{"pass", []reports.Source{r.buildArtifact("junit-linux", passingJUnit)}},
	} {
		fresh := r.assertOutcome(step.expected, step.sources...)
		cached := r.assertOutcome(step.expected)
		if fresh.TestStatus != cached.TestStatus || !slices.EqualFunc(fresh.Findings, cached.Findings, func(a, b judge.Finding) bool { return a.ID == b.ID }) {
			t.Errorf("got %+v after %+v", cached, fresh)
		}
	}
	r.change = &change.Change{Head: "two"}
	r.assertOutcome("incomplete")
}

func TestUnlistedLocalReportIsCached(t *testing.T) {
	r := &reviewSequence{T: t, change: &change.Change{Head: "one"}}
	r.assertOutcome("incomplete", reports.ReadFiles([]string{"no-such.xml"})...)
	r.assertOutcome("incomplete")

	r.cache = reports.Cache{}
	r.assertOutcome("blocked", reports.Source{Name: "junit.xml", Local: true, Data: []byte(failingJUnit)})
	r.assertOutcome("blocked", reports.Source{Name: "other.xml", Local: true, Data: []byte(passingJUnit)})
	r.change = &change.Change{Head: "one", Files: []*change.File{{Path: "another base"}}}
	r.assertOutcome("incomplete")
}

func TestLocalFileSatisfiesArtifactByName(t *testing.T) {
	for name, expected := range map[string]string{"junit-linux.xml": "pass", "downloads/JUnit-linux/a.xml": "pass", "other.xml": "incomplete"} {
		(&reviewSequence{T: t, change: &change.Change{}, settings: junitSettings}).assertOutcome(expected, reports.Source{Name: name, Local: true, Data: []byte(passingJUnit)})
	}
}

func TestTruncatedCacheNeverPasses(t *testing.T) {
	c := changetest.FromFiles(t, nil, testutil.Files{"a.py": strings.Repeat("x = 1\n", 1000)})
	for ruleCount, expected := range map[int]string{3: "blocked", 1000: "incomplete"} {
		var report strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&report, `{"message": "wrong", "code": {"value": "E%d"}, "severity": "ERROR", "location": {"path": "a.py", "range": {"start": {"line": %d}}}}`+"\n", i%ruleCount, i+1)
		}
		r := &reviewSequence{T: t, change: c}
		if result := r.assertOutcome("blocked", reports.Source{Name: "lint.rdjsonl", Data: []byte(report.String())}); !result.Cache.Truncated {
			t.Error("expected the cache to be marked as truncated")
		}
		r.assertOutcome(expected)
	}
}

func TestArtifactWithNonReportFiles(t *testing.T) {
	for expected, files := range map[string][]testutil.Files{
		"pass":    {{"junit.xml": passingJUnit, "coverage.xml": "<coverage/>", "index.html": "<!doctype html><p>", "shot.png": "\x89PNG\x00"}},
		"blocked": {{"a.xml": passingJUnit, "../b.xml": failingJUnit}},
		"incomplete": {{}, {"index.html": "<p>hello</p>"}, {"a.xml": passingJUnit, "b.xml": "<testsuite>"}, {"a.xml": passingJUnit, "b.xml": ""},
			{"a.xml": passingJUnit, "b.xml": "> npm test\n" + failingJUnit}, {"a.xml": passingJUnit, "b.sarif": `{"runs": [`}},
	} {
		for _, content := range files {
			(&reviewSequence{T: t, change: &change.Change{}, settings: junitSettings}).assertOutcome(expected, reports.ReadZip("junit-linux", buildZip(t, content))...)
		}
	}
}

func TestInterruptedTestRunIsIncomplete(t *testing.T) {
	for _, files := range []testutil.Files{
		{"a.xml": passingJUnit, "out.log": "=== test session starts ===\nt.py .\n"},
		{"a.xml": `<testsuite><testcase name="a"/><testcase time="0.000"/></testsuite>`},
		{"output.txt": ""},
	} {
		(&reviewSequence{T: t, change: &change.Change{}, settings: junitSettings}).assertOutcome("incomplete", reports.ReadZip("junit-linux", buildZip(t, files))...)
	}
}

func TestZipInDirectoryIsRead(t *testing.T) {
	dir := t.TempDir()
	for name, data := range map[string][]byte{"a.xml": []byte(passingJUnit), "b.zip": buildZip(t, testutil.Files{"b.xml": failingJUnit})} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	(&reviewSequence{T: t, change: &change.Change{}}).assertOutcome("blocked", reports.ReadFiles([]string{dir})...)
}

func TestGoTestJSONIsDetectedByContent(t *testing.T) {
	events := `{"Time":"2026-01-02T10:00:00Z","Action":"output","Package":"m","Output":"FAIL\tm\t0.1s\n"}`
	(&reviewSequence{T: t, change: &change.Change{}}).assertOutcome("blocked", reports.Source{Name: "out.json", Data: []byte(events)})
}

func TestOversizedZipIsRejected(t *testing.T) {
	buildRawZip := func(fileCount int, declaredSize uint64, content string) []byte {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for i := range fileCount {
			w, _ := archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), UncompressedSize64: declaredSize, CompressedSize64: uint64(len(content))})
			_, _ = w.Write([]byte(content))
		}
		_ = archive.Close()
		return data.Bytes()
	}
	for expectedError, data := range map[string][]byte{
		"limit of 256 MiB":            buildRawZip(300, 1<<20, "x"),
		"total report size":           buildRawZip(2, 1<<63, "x"),
		"more than 10000 files":       buildRawZip(10_001, 0, ""),
		"cannot read the report file": buildRawZip(1, 1, passingJUnit),
		"limit of 64 MiB":             make([]byte, reports.MaxZipBytes+1),
	} {
		if sources := reports.ReadZip("a", data); len(sources) != 1 || sources[0].Err == nil || !strings.Contains(sources[0].Err.Error(), expectedError) {
			t.Errorf("%s: got %d sources, the first with %v", expectedError, len(sources), sources[0].Err)
		}
	}
}

func FuzzArtifact(f *testing.F) {
	f.Add(buildZip(f, testutil.Files{"a.xml": passingJUnit, "b.txt": "1 failed"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		result := reports.Evaluate(&change.Change{}, junitSettings, reports.ReadZip("junit-linux", data), reports.Cache{}, strings.Clone)
		if len(result.Gaps)+len(result.Summaries) == 0 {
			t.Error("expected a summary or a gap for the artifact")
		}
	})
}
