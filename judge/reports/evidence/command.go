// Package evidence parses and evaluates the results of commands: the report of
// `loopward evidence`, JUnit XML and test runner summaries. It executes nothing.
package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/glob"
)

// DefaultTimeout applies to a command whose Timeout is empty.
const DefaultTimeout = 10 * time.Minute

const maxMutants = 200

// Command is a command that the policy requires to succeed. ComputeDigest hashes its
// JSON encoding, so the JSON tags and the field order must not change.
type Command struct {
	Name      string       `yaml:"name" json:"name" jsonschema:"A short name, unique among the commands"`
	Run       string       `yaml:"run" json:"run" jsonschema:"The script, run by bash -eo pipefail in the repository's root"`
	Timeout   string       `yaml:"timeout" json:"timeout,omitempty" jsonschema:"How long it may run, such as 90s or 30m (default 10m)"`
	Expect    Expectations `yaml:"expect" json:"expect,omitzero" jsonschema:"What must hold afterwards (default: exit code 0)"`
	JUnit     string       `yaml:"junit" json:"junit,omitempty" jsonschema:"A path or glob of the JUnit XML that the command writes"`
	BaseTests bool         `yaml:"base-tests" json:"base-tests,omitempty" jsonschema:"Also run the base's version of edited tests against the new code"`
	Paths     []string     `yaml:"paths" json:"paths,omitempty" jsonschema:"The command is needed only if a changed file matches one of these globs (default: always)"`
	Coverage  string       `yaml:"coverage" json:"coverage,omitempty" jsonschema:"A path or glob of the LCOV, Cobertura, JaCoCo or Go coverage report that the command writes"`
	BaseCode  bool         `yaml:"base-code" json:"base-code,omitempty" jsonschema:"Also run new and edited tests against the base's code, where they should fail"`
	Mutants   int          `yaml:"mutants" json:"mutants,omitempty" jsonschema:"Also run the command on at most this many mutants of the changed lines"`
}

// Validate returns an error for the first invalid field.
func (c Command) Validate() error {
	switch {
	case strings.TrimSpace(c.Name) == "":
		return errors.New(`name is missing: add one, such as "name: tests"`)
	case strings.TrimSpace(c.Run) == "":
		return errors.New(`run is missing: add the command, such as "run: go test ./..."`)
	case !isOutputGlob(c.JUnit):
		return fmt.Errorf("invalid junit %q: expected a path or glob inside the repository", c.JUnit)
	case !isOutputGlob(c.Coverage):
		return fmt.Errorf("invalid coverage %q: expected a path or glob inside the repository", c.Coverage)
	case c.Mutants < 0 || c.Mutants > maxMutants:
		return fmt.Errorf("invalid mutants %d: expected 0 to %d", c.Mutants, maxMutants)
	case c.GetTimeout() <= 0:
		return fmt.Errorf("invalid timeout %q: expected a positive duration, such as 90s or 30m", c.Timeout)
	}
	if err := glob.Validate(c.Paths); err != nil {
		return fmt.Errorf("invalid paths: %w", err)
	}
	return c.Expect.validate()
}

func isOutputGlob(pattern string) bool {
	return pattern == "" || (filepath.IsLocal(pattern) && doublestar.ValidatePattern(pattern))
}

// MeasuresCoverage reports whether the command writes a coverage report.
func (c Command) MeasuresCoverage() bool { return c.Coverage != "" }

// IsNeeded reports whether changeSet touches a file that the command applies to.
func (c Command) IsNeeded(changeSet *change.Change) bool {
	return len(c.Paths) == 0 || changeSet.OmissionReason != "" || slices.ContainsFunc(changeSet.Files, c.AppliesTo)
}

// AppliesTo reports whether the old or the new path of f matches c.Paths.
func (c Command) AppliesTo(f *change.File) bool {
	return len(c.Paths) == 0 || glob.MatchAny(c.Paths, f.Path) || (f.OldPath != "" && glob.MatchAny(c.Paths, f.OldPath))
}

// GetTimeout returns the parsed Timeout, DefaultTimeout if it is empty, or 0 if it is
// invalid.
func (c Command) GetTimeout() time.Duration {
	if c.Timeout == "" {
		return DefaultTimeout
	}
	timeout, _ := time.ParseDuration(c.Timeout)
	return timeout
}

// ComputeDigest returns a hash of the command's definition, so that a result produced
// under another policy is rejected.
func (c Command) ComputeDigest() string {
	c.Timeout = "" // the result of a completed run does not depend on the timeout
	encoded, _ := json.Marshal(c)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

var testWordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z])((py|vi|nex|unit|c)?tests?|gotestsum|jest|mocha|rspec|phpunit)($|[^a-z])`)
})

// shellTestPattern matches the shell builtin, as in "test -z ...", which runs no
// tests.
var shellTestPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^|[;&|!(]|\bif\b)\s*test\s`)
})

// RunsTests reports whether the command runs a test suite.
func (c Command) RunsTests() bool {
	if c.JUnit != "" || c.BaseTests || c.BaseCode || testWordPattern().MatchString(c.Name) {
		return true
	}
	for word := range strings.FieldsSeq(shellTestPattern().ReplaceAllString(c.Run, " ")) {
		// A linter's argument, such as "tests/", is a directory, not a test runner.
		if word != "tests" && !strings.Contains(word, "/") && testWordPattern().MatchString(word) {
			return true
		}
	}
	return false
}
