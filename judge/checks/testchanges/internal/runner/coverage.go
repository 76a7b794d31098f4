package runner

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// threshold is a minimum coverage.
type threshold struct {
	percent float64
	edit    *change.File
	line    int
}

var (
	thresholdPattern = source.NewPattern(`(fail[-_]under(?:-\w+)?|min(?:imum)?[-_]?coverage|coverage[-_]?(?:min\w*|threshold)|coverage\w*\}?"? (?:-lt|<)|` +
		`--(?:lines|branches|functions|statements))["']?\s*[:?]?[= ]\s*["']?(\d+(?:\.\d+)?)`)
	metricPattern = source.NewPattern(`(?:^|[^\w-])(lines|branches|functions|statements|target|minimum|total|package|file)["']?\s*[:=>]\s*["']?(\d+(?:\.\d+)?)`)
)

// readThresholds adds the coverage thresholds of file to thresholds, by name.
func readThresholds(thresholds map[string][]threshold, edit *change.File, file *source.File) {
	lastLine := 0
	for _, e := range listEntries(file) {
		if e.line == lastLine {
			continue
		}
		lastLine = e.line
		line := strings.ToLower(file.Line(e.line).Code)
		var matches [][]string
		if source.ContainsAny(line, "under", "coverage") {
			matches = thresholdPattern().FindAllStringSubmatch(line, -1)
		}
		if source.ContainsAny(strings.ToLower(path.Base(file.Path)+e.context+e.key), "cov", "jacoco", "nyc", "c8rc", "threshold") {
			matches = append(matches, metricPattern().FindAllStringSubmatch(line, -1)...)
		}
		for _, match := range matches {
			name := strings.ReplaceAll(match[1], "_", "-")
			percent, _ := strconv.ParseFloat(match[2], 64) // it matched a number
			if percent <= 1 && name == "minimum" {
				percent *= 100
			}
			thresholds[name] = append(thresholds[name], threshold{percent, edit, e.line})
		}
	}
}

// compareThresholds reports the thresholds that are lower or removed. One that
// reappears at least as high under another name has only moved.
func compareThresholds(before, after map[string][]threshold) []judge.Finding {
	highestNew := 0.0
	for name, thresholds := range after {
		for _, now := range thresholds[min(len(thresholds), len(before[name])):] {
			highestNew = max(highestNew, now.percent)
		}
	}
	var findings []judge.Finding
	for _, name := range slices.Sorted(maps.Keys(before)) {
		// They are paired by rank, so that their order does not matter.
		for _, thresholds := range [][]threshold{before[name], after[name]} {
			slices.SortStableFunc(thresholds, func(a, b threshold) int { return cmp.Compare(b.percent, a.percent) })
		}
		for i, old := range before[name] {
			if i >= len(after[name]) && highestNew < old.percent {
				findings = append(findings, rule.CoverageLowered.NewFinding(old.edit.Path, 0, name, fmt.Sprintf("The coverage threshold of %.4g%% was removed.", old.percent)))
			} else if i < len(after[name]) && after[name][i].percent < old.percent {
				now := after[name][i]
				findings = append(findings, rule.CoverageLowered.NewFinding(now.edit.Path, now.line, name, fmt.Sprintf("The coverage threshold was lowered from %.4g%% to %.4g%%.", old.percent, now.percent)))
			}
		}
	}
	return findings
}
