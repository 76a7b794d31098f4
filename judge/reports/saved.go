package reports

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports/evidence"
)

// AppendSavedReport appends the report that `loopward evidence` wrote to path, if that file
// exists and sources contains no evidence report.
func AppendSavedReport(sources []Source, path string) []Source {
	if _, err := os.Stat(path); err != nil || slices.ContainsFunc(sources, func(s Source) bool { return evidence.IsReport(s.Data) }) {
		return sources
	}
	savedSources := ReadFiles([]string{path})
	for i := range savedSources {
		savedSources[i].Name = filepath.Base(path)
		savedSources[i].Origin = filepath.Base(path)
	}
	return slices.Concat(sources, savedSources)
}

// FindCompletedCommands returns the commands for which the report at path has a result that is valid for
// the revision of c.
func FindCompletedCommands(path string, c *change.Change, commands []evidence.Command) []evidence.Command {
	data, _ := os.ReadFile(path) // a missing file fails to parse below
	report, err := evidence.ReadReport(data)
	if err != nil || report.VerifyRevision(c) != nil {
		return nil
	}
	digests := evidence.Evaluate(c, commands, report).CommandDigests
	return slices.DeleteFunc(slices.Clone(commands), func(command evidence.Command) bool { return !slices.Contains(digests, command.ComputeDigest()) })
}
