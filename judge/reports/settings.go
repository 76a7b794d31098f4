package reports

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports/evidence"
)

// maxEntries is the maximum length of Settings.Commands and Settings.Reports. It also
// bounds the size of the cache.
const maxEntries = 20

// Settings is the policy's "evidence" section.
type Settings struct {
	Commands    []evidence.Command `yaml:"commands" json:"commands,omitempty" jsonschema:"What loopward evidence runs; a review without a result for each is incomplete"`
	Reports     []ExpectedReport   `yaml:"reports" json:"reports,omitempty" jsonschema:"The artifacts that CI uploads for each head; a review without one is incomplete"`
	MinCoverage float64            `yaml:"min-coverage" json:"min-coverage,omitempty" jsonschema:"The percentage of changed lines that tests must execute (default: none)"`
}

// ExpectedReport is a report that CI must upload.
type ExpectedReport struct {
	Artifact string `yaml:"artifact" json:"artifact" jsonschema:"The artifact's name; * stands for any text"`
	Workflow string `yaml:"workflow" json:"workflow" jsonschema:"The file name of the workflow that uploads it, such as ci.yml"`
}

// MatchesArtifact reports whether the name artifact matches the pattern e.Artifact, ignoring
// case.
func (expected ExpectedReport) MatchesArtifact(artifact string) bool {
	matched, _ := path.Match(strings.ToLower(expected.Artifact), strings.ToLower(artifact))
	return matched || artifact == expected.Artifact
}

// MatchesWorkflow reports whether the path workflow has the same base name as e.Workflow.
func (expected ExpectedReport) MatchesWorkflow(workflow string) bool {
	return path.Base(workflow) == path.Base(expected.Workflow)
}

func (expected ExpectedReport) isEvidence() bool {
	return strings.HasPrefix(expected.Artifact, evidence.ArtifactName)
}

// isSatisfiedBy reports whether s provides the expected report. A local file does if
// its name, or the name of a parent directory, matches e.Artifact.
func (expected ExpectedReport) isSatisfiedBy(s Source, kind Kind) bool {
	if !s.Local {
		return expected.MatchesArtifact(s.getOrigin())
	}
	if kind == KindEvidence && expected.isEvidence() {
		return true
	}
	return slices.ContainsFunc(strings.Split(s.Name, "/"), func(part string) bool {
		return expected.MatchesArtifact(part) || expected.MatchesArtifact(strings.TrimSuffix(part, path.Ext(part)))
	})
}

// DropCIReports returns s without the reports that only CI can upload, for a local review.
func (s Settings) DropCIReports() Settings {
	s.Reports = nil
	if !slices.ContainsFunc(s.Commands, evidence.Command.MeasuresCoverage) {
		s.MinCoverage = 0
	}
	return s
}

// dropUnneeded returns s and sources without the commands whose paths c does not touch. If
// no command remains, no evidence artifact is awaited, because its workflow may not run.
func (s Settings) dropUnneeded(c *change.Change, sources []Source) (Settings, []Source) {
	needed := s
	needed.Commands = slices.DeleteFunc(slices.Clone(s.Commands), func(command evidence.Command) bool { return !command.IsNeeded(c) })
	if slices.ContainsFunc(s.Commands, evidence.Command.MeasuresCoverage) && !slices.ContainsFunc(needed.Commands, evidence.Command.MeasuresCoverage) {
		needed.MinCoverage = 0
	}
	if len(s.Commands) == 0 || len(needed.Commands) > 0 {
		return needed, sources
	}
	needed.Reports = slices.DeleteFunc(slices.Clone(s.Reports), ExpectedReport.isEvidence)
	return needed, slices.DeleteFunc(slices.Clone(sources), func(source Source) bool { return strings.HasPrefix(source.getOrigin(), evidence.ArtifactName) })
}

// Validate returns an error for the first invalid command or report.
func (s Settings) Validate() error {
	if len(s.Commands) > maxEntries || len(s.Reports) > maxEntries {
		return fmt.Errorf("commands and reports are limited to %d entries each", maxEntries)
	}
	if !(0 <= s.MinCoverage && s.MinCoverage <= 100) {
		return fmt.Errorf("invalid min-coverage %g: expected a percentage from 0 to 100", s.MinCoverage)
	}
	for i, c := range s.Commands {
		if err := c.Validate(); err != nil {
			return fmt.Errorf("command %d: %w", i+1, err)
		}
		if slices.ContainsFunc(s.Commands[:i], func(other evidence.Command) bool { return other.Name == c.Name }) {
			return fmt.Errorf("duplicate command name %q: rename one of the commands", c.Name)
		}
	}
	for i, expected := range s.Reports {
		if _, err := path.Match(expected.Artifact, ""); err != nil || expected.Artifact == "" || strings.Contains(expected.Artifact, "/") {
			return fmt.Errorf("report %d: artifact %q must be the name given to actions/upload-artifact", i+1, expected.Artifact)
		}
		if ext := path.Ext(expected.Workflow); ext != ".yml" && ext != ".yaml" {
			return fmt.Errorf("report %d: workflow %q must be the name of a workflow's file, such as ci.yml", i+1, expected.Workflow)
		}
		if slices.ContainsFunc(s.Reports[:i], func(other ExpectedReport) bool {
			return other.MatchesArtifact(expected.Artifact) || expected.MatchesArtifact(other.Artifact)
		}) {
			return fmt.Errorf("report %d: artifact %q overlaps an earlier artifact pattern: use a unique name for each artifact", i+1, expected.Artifact)
		}
	}
	return nil
}
