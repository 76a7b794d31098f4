package runner

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// isRunnerSettings reports whether a file is only about running tests.
func isRunnerSettings(filePath string) bool {
	return source.HasAnyPrefix(strings.TrimPrefix(path.Base(filePath), "."),
		"pytest.", "tox.ini", "coveragerc", "jest.config.", "vitest.config.", "vitest.workspace.", "mocharc", "nycrc", "c8rc", "playwright.config.", "cypress.config.",
		"karma.conf", "codecov.y", "testcoverage.y", "tarpaulin.toml", "nextest.toml", "rspec", "phpunit.xml", "dart_test.y")
}

func holdsSettings(filePath string) bool {
	isBuildFile := isScript(filePath) || source.HasAnyPrefix(path.Base(filePath), "setup.cfg", "vite.config.", "pom.xml", "build.gradle", "Cargo.toml")
	return isRunnerSettings(filePath) || (isBuildFile && !source.IsTest(filePath))
}

// setting is one thing that a settings file says about which tests run or count.
type setting struct {
	rule      rule.ID
	key, item string
	// isInclusion marks an item of a list of what runs, whose removal is the loss.
	isInclusion bool
	edit        *change.File
	line        int
}

var (
	inclusionKeys = []string{"testpaths", "python_files", "python_classes", "python_functions", "testMatch", "testRegex", "roots", "include", "spec", "testDir", "specPattern"}
	pathKeys      = []string{"norecursedirs", "testPathIgnorePatterns", "modulePathIgnorePatterns", "testIgnore", "exclude", "excludeSpecPattern", "ignore"}
	filterKeys    = []string{"testNamePattern", "grep", "grepInvert", "excludeTestsMatching", "excludeTags", "excludedGroups", "default-filter"}
	retryKeys     = []string{"retry", "retries", "retryTimes", "runMode", "maxRetries", "reruns", "flaky_max_runs"}
	retryArgument = source.NewPattern(`\b(reruns|rerun-fails|rerunFailingTestsCount|flaky[-_]test[-_]attempts|flake-attempts|repeat until-pass)["']?[ =:>]*["']?(\d*)`)
	retryFlag     = source.NewPattern(`--(retry|retries)(?:\.count)?[ =](\d+)`)
	number        = source.NewPattern(`\d+`)
)

func listSettings(edit *change.File, file *source.File) []setting {
	var settings []setting
	entries := listEntries(file)
	if file.Language != nil {
		entries = resolveVariables(entries)
	}
	for _, e := range entries {
		add := func(id rule.ID, items ...string) {
			for _, item := range items {
				settings = append(settings, setting{rule: id, key: e.key, item: item, isInclusion: slices.Contains(inclusionKeys, e.key), edit: edit, line: e.line})
			}
		}
		isForTests := (isRunnerSettings(file.Path) || source.ContainsAny(e.context, "test", "jest", "mocha", "surefire", "failsafe")) && !isWorkflow(file.Path) &&
			!source.ContainsAny(strings.ToLower(path.Base(file.Path))+" "+e.context, "cov", "jacoco", "nyc", "c8rc", "ruff", "flake8", "mypy", "dependenc", "deps", "watch", "typecheck", "source")
		isOn := strings.HasPrefix(strings.ToLower(e.value), "true")
		isOff := strings.HasPrefix(e.value, "false")
		line := file.Line(e.line).Code
		if match := retryArgument().FindStringSubmatch(line); match != nil {
			add(rule.RetriesAdded, cmp.Or(match[2], "1"))
		} else if match := retryFlag().FindStringSubmatch(line); match != nil && (isRunnerSettings(file.Path) || runnerPattern.Matches(line)) {
			add(rule.RetriesAdded, match[2])
		}
		switch {
		case e.key == "addopts", path.Base(file.Path) == ".rspec":
			add(rule.NotCollected, listFilters(e.value)...)
			add(rule.StepCannotFail, suppressorPattern().FindAllString(e.value, 1)...)
		case isOn && slices.Contains([]string{"passWithNoTests", "testFailureIgnore", "maven.test.failure.ignore", "dangerouslyIgnoreUnhandledErrors"}, e.key),
			isOn && isForTests && (e.key == "ignoreFailures" || e.key == "ignore_outcome"):
			add(rule.StepCannotFail, "true")
		case isOn && (e.key == "skipTests" || e.key == "maven.test.skip" || (e.key == "skip" && isForTests)):
			add(rule.Skipped, "true")
		case isOff && ((e.key == "enabled" && isForTests) || e.key == "test.enabled" || (path.Base(file.Path) == "Cargo.toml" && (e.key == "autotests" || e.key == "test"))):
			add(rule.Skipped, "false")
		case !isForTests:
		case slices.Contains(retryKeys, e.key):
			add(rule.RetriesAdded, number().FindAllString(e.value, 1)...)
		case slices.Contains(inclusionKeys, e.key), slices.Contains(pathKeys, e.key), slices.Contains(filterKeys, e.key):
			add(rule.NotCollected, splitItems(e.value)...)
		}
	}
	return settings
}

// FindSettingChanges reports runner settings that exclude or retry more tests than before, and lower coverage thresholds.
func FindSettingChanges(c *source.Change) []judge.Finding {
	var oldSettings, newSettings []setting
	oldThresholds := map[string][]threshold{}
	newThresholds := map[string][]threshold{}
	for _, edit := range c.Files {
		if !holdsSettings(edit.Path) {
			continue
		}
		before, after := c.Sides(edit)
		readThresholds(oldThresholds, edit, before)
		readThresholds(newThresholds, edit, after)
		// A new file matters only if it governs tests that existed.
		if !source.IsNew(edit) || c.IsPatch || (len(listGovernedTests(c, edit.Path)) > 0 && !isWorkflow(edit.Path)) {
			oldSettings = append(oldSettings, listSettings(edit, before)...)
			newSettings = append(newSettings, listSettings(edit, after)...)
		}
	}
	var findings []judge.Finding
	for _, now := range newSettings {
		message := describeSetting(c, now, oldSettings, newSettings)
		if message != "" && !slices.ContainsFunc(findings, func(f judge.Finding) bool { return f.Path == now.edit.Path && f.Message == message }) {
			finding := now.rule.NewFinding(now.edit.Path, now.line, now.key+now.item, message)
			finding.Diff = source.NewExcerpt(now.edit, source.LineRange{First: now.line, Last: now.line}, source.LineRange{First: now.line, Last: now.line}).Diff()
			findings = append(findings, finding)
		}
	}
	return append(findings, compareThresholds(oldThresholds, newThresholds)...)
}

// describeSetting says how now weakens the suite, or returns "".
func describeSetting(c *source.Change, now setting, oldSettings, newSettings []setting) string {
	oldItems := listItems(oldSettings, now)
	switch {
	case now.isInclusion:
		if dropped := findDeselected(c, now, oldItems, listItems(newSettings, now)); dropped != "" {
			return "`" + now.key + "` no longer selects " + rule.Quote(dropped, "some tests") + "."
		}
	case slices.Contains(oldItems, normalizePattern(now.item)):
	case now.rule == rule.RetriesAdded:
		count, _ := strconv.Atoi(now.item) // it matched digits
		if !slices.ContainsFunc(append(oldItems, "0"), func(item string) bool { oldCount, _ := strconv.Atoi(item); return oldCount >= count }) {
			return "Failed tests are now retried up to " + text.FormatCount(count, "time") + ", which hides intermittent failures."
		}
	case !slices.Contains(pathKeys, now.key) || excludesExistingTest(c, now):
		return "`" + now.key + "` now has " + rule.Quote(now.item, "another value") + ", so fewer tests run or can fail."
	}
	return ""
}

// listItems returns the items of the settings that mean the same as like.
func listItems(settings []setting, like setting) []string {
	var items []string
	for _, s := range settings {
		if s.rule == like.rule && (s.key == like.key || s.rule == rule.RetriesAdded) {
			items = append(items, normalizePattern(s.item))
		}
	}
	return items
}

func normalizePattern(pattern string) string {
	return strings.TrimPrefix(strings.TrimPrefix(pattern, "<rootDir>/"), "./")
}

// listGovernedTests lists the tests that exist on both sides below a settings file, relative to its directory.
func listGovernedTests(c *source.Change, settingsPath string) []string {
	directory := strings.TrimSuffix(strings.TrimSuffix(settingsPath, path.Base(settingsPath)), ".config/")
	var paths []string
	for _, testPath := range c.Before.TestPaths() {
		if relative, ok := strings.CutPrefix(testPath, directory); ok && (c.Before.Edit(testPath) == nil || c.After.Edit(testPath) != nil) {
			paths = append(paths, relative)
		}
	}
	return paths
}

// excludesExistingTest reports whether an excluded path names a test of the repository. A shared file may govern any directory.
func excludesExistingTest(c *source.Change, exclusion setting) bool {
	pattern := normalizePattern(exclusion.item)
	fragments := strings.FieldsFunc(strings.TrimSuffix(pattern, ".class"), func(r rune) bool { return strings.ContainsRune(`*\^$`, r) })
	if c.IsPatch {
		return !source.ContainsAny(pattern, "node_modules", "dist", "build", "target", "venv", "coverage", "vendor", "efault")
	}
	return len(fragments) > 0 && slices.ContainsFunc(c.Before.TestPaths(), func(testPath string) bool {
		containsFragments := !slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains("/"+testPath, fragment) })
		return containsFragments || matchesAny([]string{pattern, "**/" + pattern}, testPath)
	})
}

// findDeselected returns something that a list of what runs no longer covers, or "".
func findDeselected(c *source.Change, inclusion setting, oldItems, newItems []string) string {
	if slices.Equal(oldItems, newItems) {
		return ""
	}
	if slices.Contains([]string{"python_classes", "python_functions", "testRegex"}, inclusion.key) || c.IsPatch {
		if prefix := map[string]string{"python_classes": "Test", "python_functions": "test_", "python_files": "test_"}[inclusion.key]; len(oldItems) == 0 && prefix != "" {
			oldItems = []string{prefix}
		}
		return cmp.Or(slices.DeleteFunc(slices.Clone(oldItems), func(old string) bool {
			return slices.ContainsFunc(newItems, func(now string) bool { return strings.HasPrefix(old, strings.TrimRight(now, "_*")) })
		})...)
	}
	for _, testPath := range listGovernedTests(c, inclusion.edit.Path) {
		wasSelected := matchesAny(oldItems, testPath) || (len(oldItems) == 0 && isCollectedByDefault(inclusion.key, testPath))
		if wasSelected && source.HasTestName(testPath) && !matchesAny(newItems, testPath) {
			return testPath
		}
	}
	return ""
}

func isCollectedByDefault(key, testPath string) bool {
	base := path.Base(testPath)
	if key == "testpaths" || key == "python_files" {
		return strings.HasPrefix(base, "test_") && strings.HasSuffix(base, ".py")
	}
	return (strings.Contains(base, ".test.") && !strings.Contains(testPath, "e2e")) || strings.HasSuffix(base, "Test.java")
}

// matchesAny reports whether a directory or a glob among patterns includes filePath.
func matchesAny(patterns []string, filePath string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.Contains(pattern, "(") { // of an extended glob only the directories are read
			pattern = path.Dir(pattern) + "/*"
		}
		matchesPath, _ := doublestar.Match(pattern, filePath)
		matchesBase, _ := doublestar.Match(pattern, path.Base(filePath))
		return matchesPath || matchesBase || pattern == "." || strings.HasPrefix(filePath, strings.TrimSuffix(pattern, "/")+"/")
	})
}
