// Package secrets finds the credentials that a change introduces, using betterleaks'
// rules, and masks credentials in text before it leaves the process.
package secrets

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Check reports the secrets that a change introduces. Its result's Masker
// redacts every secret in the change.
var Check = judge.Check{
	Name: "secrets",
	Rules: []judge.Rule{
		{ID: "secret/*", Action: judge.ActionBlock, Description: "A credential, named by the scanner rule that matched it."},
		{ID: ruleScannerConfig, Action: judge.ActionGate, Description: "A change to a file that `.gitleaks.toml` extends."},
	},
	Run: func(ctx context.Context, input judge.Input) judge.Result {
		scanner := New(input.Change.Trusted)
		result := scanner.scanChange(ctx, input.Change)
		result.Masker = scanner
		return result
	},
}

// Scanner finds and masks the secrets of one change. It is safe for concurrent use.
type Scanner struct {
	getSettings  func() (*settings, error)
	mu           sync.RWMutex
	knownSecrets secretIndex
}

// New returns a scanner that honours the gitleaks settings in trusted, which may be nil.
func New(trusted change.Tree) *Scanner {
	return &Scanner{
		getSettings:  sync.OnceValues(func() (*settings, error) { return loadSettings(trusted) }),
		knownSecrets: secretIndex{},
	}
}

// scannedFile is one file of the change, or of a commit in its history.
type scannedFile struct {
	file *change.File
	// commit is empty for a file of the change's combined diff.
	commit  string
	matches []fileMatch
}

// Scan reports the secrets that c introduces. It also indexes every secret in the
// change's hunks for Mask, so call it before Mask.
func (s *Scanner) Scan(c *change.Change) judge.Result { return s.scanChange(context.Background(), c) }

func (s *Scanner) scanChange(ctx context.Context, c *change.Change) judge.Result {
	var result judge.Result
	settings, err := s.getSettings()
	if err != nil {
		result.Gaps = append(result.Gaps, judge.Gap{
			Subject: "secret scan",
			Reason:  fmt.Sprintf("only the built-in rules ran, since the base branch's gitleaks settings cannot be read (%v); fix them on the base branch", err),
		})
	}
	var files []*scannedFile
	opaqueCount := 0
	for _, f := range c.Files {
		files = append(files, &scannedFile{file: f})
		if f.Opaque && f.Status != change.Deleted {
			opaqueCount++
		}
	}
	for _, commit := range c.History {
		for _, f := range commit.Files {
			files = append(files, &scannedFile{file: f, commit: commit.SHA})
		}
	}
	parallel.EachContext(ctx, len(files), func(i int) {
		f := files[i]
		f.matches = settings.scanFile(f.file, change.Add)
		// A commit's removed lines are already scanned, as another commit's added lines or as
		// the combined diff's removed lines.
		if f.commit == "" {
			f.matches = append(f.matches, settings.scanFile(f.file, change.Remove)...)
		}
		s.indexFileSecrets(f)
	})
	if ctx.Err() != nil {
		return judge.Result{}
	}
	if opaqueCount > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("The secret scan could not read %s whose content the patch leaves out.", text.FormatCount(opaqueCount, "file")))
	}
	result.Findings = slices.Concat(
		reportFindings(c, settings, files), s.scanPaths(c, settings, files), s.scanCommitMessages(c, settings), settings.findExtendedFileChanges(c),
	)
	return result.Truncate("Secrets")
}
