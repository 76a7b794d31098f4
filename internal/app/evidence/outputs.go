package evidence

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/judge/reports/coverage"
	"github.com/org/loopward/judge/reports/evidence"
)

// outputFiles finds the files that a command writes. It ignores committed files and the
// output of earlier runs, by their modification times.
type outputFiles struct {
	directory, glob string
	previousTimes   map[string]time.Time
}

// watchOutputFiles must be called before the command runs.
func watchOutputFiles(directory, glob string) outputFiles {
	o := outputFiles{directory: directory, glob: glob}
	o.previousTimes = o.readModTimes()
	return o
}

func (o outputFiles) readModTimes() map[string]time.Time {
	times := map[string]time.Time{}
	if o.glob == "" {
		return times
	}
	// A directory that cannot be listed is reported later, as missing output.
	_ = doublestar.GlobWalk(os.DirFS(o.directory), path.Clean(o.glob), func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil {
			times[filepath.Join(o.directory, name)] = info.ModTime()
		}
		return err
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return times
}

// readEach calls read with the content of each written file. format names the content in errors.
func (o outputFiles) readEach(format string, read func(data []byte) error) error {
	var written []string
	for name, modTime := range o.readModTimes() {
		if !modTime.Equal(o.previousTimes[name]) {
			written = append(written, name)
		}
	}
	if len(written) == 0 {
		return fmt.Errorf("wrote no %s to %s", format, o.glob)
	}
	slices.Sort(written)
	for _, source := range reports.ReadFiles(written) {
		if err := cmp.Or(source.Err, read(source.Data)); err != nil {
			return fmt.Errorf("wrote %s, but %w", path.Base(source.Name), err)
		}
	}
	return nil
}

func (o outputFiles) readJUnit() (*evidence.TestResults, error) {
	var total evidence.TestResults
	err := o.readEach("JUnit XML", func(data []byte) error {
		tests, err := evidence.ReadJUnit(data)
		total.Add(tests)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &total, nil
}

func (o outputFiles) readCoverage(c *change.Change) (coverage.ChangedLines, error) {
	total := coverage.ChangedLines{}
	err := o.readEach("coverage report", func(data []byte) error {
		lines, err := reports.ReadCoverage(c, data)
		total = total.Merge(lines)
		return err
	})
	return total, err
}

// isOutputFile reports whether name is a report that command writes, which an earlier run
// may have left in the working tree.
func isOutputFile(command evidence.Command, name string) bool {
	return slices.ContainsFunc([]string{command.JUnit, command.Coverage}, func(glob string) bool {
		return glob != "" && doublestar.MatchUnvalidated(path.Clean(glob), name)
	})
}
