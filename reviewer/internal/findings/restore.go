package findings

import (
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

// minMovedBytes is the length of the shortest code that is taken to have moved
// when it appears in another file while its own file still exists.
const minMovedBytes = 16

// Restore locates the previous run's findings in the current code. It closes
// none while the change could still contain its defect. Call it before any worker starts.
func (s *Store) Restore(previous modelrecord.State, files []judge.File) {
	s.previousOpen = previous.Open
	hasNewCode := s.sources.HasChangedChunk()
	for _, stored := range previous.Fixed {
		s.restoreFixed(stored, hasNewCode)
	}
	for _, stored := range previous.Open {
		isUnreadable := func(file judge.File) bool { return file.Path == stored.Path && file.Status == judge.Unreviewed }
		s.restoreOpen(stored, hasNewCode, slices.ContainsFunc(files, isUnreadable))
	}
}

// restoreFixed reopens a finding whose fix was reverted, whatever the model says.
func (s *Store) restoreFixed(stored modelrecord.StoredFinding, hasNewCode bool) {
	isFixChunk := func(chunk *source.Chunk) bool { return chunk.Key.Short() == stored.FixChunkKey }
	if (stored.FixChunkKey == "" && !hasNewCode) || slices.ContainsFunc(s.sources.Chunks, isFixChunk) {
		s.fixed = append(s.fixed, stored)
		return
	}
	finding := s.relocateFinding(stored)
	if finding.Location == nil || finding.Path != stored.Path {
		s.fixed = append(s.fixed, stored)
		return
	}
	finding.Addressed = finding.FixedElsewhere && hasNewCode
	finding.FixChunkKey = ""
	finding.FixedElsewhere = false
	s.open = append(s.open, finding)
	s.recordDecision(finding, true, "the code that fixed it has changed")
}

func (s *Store) restoreOpen(stored modelrecord.StoredFinding, hasNewCode, isUnreadable bool) {
	finding := s.relocateFinding(stored)
	hasChunks := len(s.sources.Chunks) > 0
	leftReview := s.sources.Get(finding.Path) == nil
	switch {
	case isUnreadable && finding.Location == nil:
		finding.isStale = false // the verifier could not see its code either
	case finding.Location != nil || (!finding.isStale && hasChunks):
	case leftReview && (!hasChunks || (!hasNewCode && !finding.Addressed)):
		s.markFixed(finding, "its file is no longer under review, and no code replaced it")
		return
	case s.isDismissed(finding):
		s.markFixed(finding, "it was dismissed, and its code is gone")
		return
	case leftReview:
		// The new code may be this file's, so the finding stays open through an outage.
		finding.Addressed = true
	}
	finding.Addressed = finding.Addressed || (finding.Undecided && hasNewCode)
	s.open = append(s.open, finding)
}

// relocateFinding searches for a stored finding's code in its own file, and then in the
// other files that have changed since.
func (s *Store) relocateFinding(stored modelrecord.StoredFinding) *Finding {
	finding := &Finding{StoredFinding: stored, isFromEarlierRound: true}
	ownFile := s.sources.Get(stored.Path)
	line := stored.Line
	row, hasOwnChunk := findStoredRow(ownFile, stored)
	if hasOwnChunk {
		line = ownFile.View().Rows[row].New
		if strings.TrimSpace(stored.Quote) == "" {
			finding.moveTo(ownFile.LocateRow(row))
		}
	}
	for _, file := range s.listCandidateFiles(ownFile, stored) {
		matches := finding.findCode(file, line)
		if file == ownFile && !hasOwnChunk && len(matches) <= finding.DuplicateCount {
			// One of several identical lines is gone, and the others are not at fault.
			matches = slices.DeleteFunc(matches, func(match source.Location) bool { return match.HashContext() != finding.ContextHash })
		}
		if len(matches) > 0 {
			finding.moveTo(matches[0])
			break
		}
	}
	finding.isStale = finding.DiffHash != hashDiff(s.sources.Get(finding.Path))
	return finding
}

// findStoredRow returns the finding's row if its chunk is unchanged. file may be nil.
func findStoredRow(file *source.File, stored modelrecord.StoredFinding) (row int, found bool) {
	if file == nil {
		return 0, false
	}
	i := slices.IndexFunc(file.Chunks, func(chunk *source.Chunk) bool { return chunk.Key.Short() == stored.ChunkKey })
	if i < 0 {
		return 0, false
	}
	return min(max(0, file.Chunks[i].Rows().From+stored.Offset), len(file.View().Rows)-1), true
}

func (s *Store) listCandidateFiles(ownFile *source.File, stored modelrecord.StoredFinding) (files []*source.File) {
	if ownFile != nil {
		files = append(files, ownFile)
	}
	isFileGone := ownFile == nil || ownFile.Status == change.Deleted
	isLong := len(source.StripWhitespace(stored.Quote)) >= minMovedBytes
	mayHaveMoved := (isFileGone && (isLong || stored.Op != string(change.Context))) || (stored.Op == string(change.Add) && isLong)
	for _, file := range s.sources.Files {
		if file != ownFile && (file.OldPath == stored.Path || mayHaveMoved) && slices.ContainsFunc(file.Chunks, (*source.Chunk).IsChanged) {
			files = append(files, file)
		}
	}
	return files
}

// findCode returns the locations of the finding's code in a file, the most likely first.
func (f *Finding) findCode(file *source.File, line int) []source.Location {
	needle := source.StripComments(file.Path, f.Quote)
	if len(source.StripWhitespace(needle)) < source.MinFragmentBytes || strings.Contains(needle, "\n") {
		needle = f.Quote // it can be found only with its comments
	}
	return slices.DeleteFunc(file.FindMatches(needle, line), func(match source.Location) bool { return !f.hasSameCode(match) })
}

// hasSameCode reports whether a location has the finding's code, apart from white
// space and trailing comments.
func (f *Finding) hasSameCode(location source.Location) bool {
	if strings.HasSuffix(f.Quote, "…") && location.IsOld == (f.Op == string(change.Remove)) {
		return true // the stored quotation is truncated
	}
	normalize := func(code string) string {
		return source.StripWhitespace(source.StripComments(location.File.Path, code))
	}
	isSameSide := string(location.Op()) == f.Op || (f.Op == string(change.Context) && !location.IsOld)
	return isSameSide && normalize(location.Code()) == normalize(f.Quote)
}

func (f *Finding) moveTo(location source.Location) {
	chunk := location.File.FindNearestChunk(location.Rows.From)
	f.Location = &location
	f.Path = location.File.Path
	f.Line = location.Line()
	f.ChunkKey = chunk.Key.Short()
	f.Offset = location.Rows.From - chunk.Rows().From
	f.DuplicateCount = max(0, len(f.findCode(location.File, f.Line))-1)
	f.ContextHash = ""
	if f.DuplicateCount > 0 {
		f.ContextHash = location.HashContext()
	}
}
