// Package findings keeps the model's open findings: it admits new claims, follows
// earlier findings through pushes, and applies the verifier's verdicts.
package findings

import (
	"slices"
	"sync"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/runlog"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

// rule is the one rule of the model's findings. The category is not part of it,
// because an id must not change with the model's wording.
const rule = "model/defect"

const (
	// MaxBlocking bounds the open findings that block, and so the stored state.
	MaxBlocking = 100
	// MaxAdvisory bounds the others.
	MaxAdvisory = 50
	// maxFixed closed findings are stored, to reopen one whose fix is reverted.
	maxFixed = 20
)

// Finding is an open finding during a run.
type Finding struct {
	modelrecord.StoredFinding
	// Location is nil if the finding's code no longer exists.
	Location *source.Location
	// Evidence has the finder's references to other code. It is not stored.
	Evidence []string

	isFromEarlierRound bool
	// isStale is true if the file has changed since the finding was last confirmed.
	isStale bool
}

// NeedsRecheck reports whether a push may have fixed the finding.
func (f *Finding) NeedsRecheck() bool { return f.isStale || f.Addressed }

// Store is safe for concurrent use, provided that each finding has one verifier.
type Store struct {
	sources      *source.Set
	log          *runlog.Recorder
	threshold    float64
	dismissedIDs []string
	previousOpen []modelrecord.StoredFinding

	mu    sync.Mutex
	open  []*Finding
	fixed []modelrecord.StoredFinding
}

// NewStore returns an empty store. threshold decides which severities block.
func NewStore(sources *source.Set, log *runlog.Recorder, threshold float64, dismissedIDs []string) *Store {
	return &Store{sources: sources, log: log, threshold: threshold, dismissedIDs: dismissedIDs}
}

// IsBlocking reports whether a finding of this severity would block.
func (s *Store) IsBlocking(severity judge.Severity) bool {
	return judge.Finding{Severity: severity}.Blocks(s.threshold)
}

func (s *Store) isDismissed(finding *Finding) bool {
	return slices.Contains(s.dismissedIDs, finding.ID)
}

// IsFull reports whether no further blocking finding can be opened.
func (s *Store) IsFull() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.countFreeSlots(true) <= 0
}

func (s *Store) countFreeSlots(isBlocking bool) int {
	freeSlots := MaxAdvisory
	if isBlocking {
		freeSlots = MaxBlocking
	}
	for _, finding := range s.open {
		if s.IsBlocking(finding.Severity) == isBlocking && !s.isDismissed(finding) {
			freeSlots--
		}
	}
	return freeSlots
}

// ListUnverified returns the findings that wait for the verifier: new ones, and
// earlier ones that a push may have fixed.
func (s *Store) ListUnverified() []*Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.open), func(finding *Finding) bool {
		return s.isDismissed(finding) || (finding.Verified && !finding.NeedsRecheck())
	})
}

// ListOpenIDs returns the ids of the open findings.
func (s *Store) ListOpenIDs() (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finding := range s.open {
		ids = append(ids, finding.ID)
	}
	return ids
}

// MarkAddressedExcept has the verifier recheck every open finding but these.
func (s *Store) MarkAddressedExcept(ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finding := range s.open {
		finding.Addressed = finding.Addressed || !slices.Contains(ids, finding.ID)
	}
}

// Export returns the findings to store: all the open ones, and the latest fixed ones.
func (s *Store) Export() (open, fixed []modelrecord.StoredFinding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finding := range s.open {
		stored := finding.StoredFinding
		stored.Undecided = finding.Undecided || finding.NeedsRecheck()
		open = append(open, stored)
	}
	return open, slices.Clone(s.fixed[max(0, len(s.fixed)-maxFixed):])
}

// SummarizeRound compares the open findings with those of the previous run.
func (s *Store) SummarizeRound() modelrecord.Round {
	round := modelrecord.Round{Open: s.ListOpenIDs()}
	for _, id := range round.Open {
		if !slices.ContainsFunc(s.previousOpen, func(previous modelrecord.StoredFinding) bool { return previous.ID == id }) {
			round.New = append(round.New, id)
		}
	}
	for _, previous := range s.previousOpen {
		if !slices.Contains(round.Open, previous.ID) {
			round.Fixed = append(round.Fixed, previous.ID)
		}
	}
	return round
}

// ListPublic returns the open findings as the verdict shows them, sorted.
func (s *Store) ListPublic() (public []judge.Finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finding := range s.open {
		public = append(public, finding.toPublic())
	}
	judge.Sort(public)
	return public
}

func (f *Finding) toPublic() judge.Finding {
	public := judge.Finding{
		ID: f.ID, Channel: judge.Model, Rule: rule, Severity: f.Severity, Category: f.Category, Confidence: f.Confidence,
		Path: f.Path, Line: f.Line, Message: f.Message, Quote: f.Quote,
	}
	if f.SecondMessage != "" {
		public.Message += " Also reported here: " + f.SecondMessage
	}
	if f.Location != nil && !f.Location.IsOld {
		if lines := f.Location.Lines(); len(lines) > 1 {
			public.EndLine = lines[len(lines)-1].New
		}
		if f.Location.CoversLines {
			public.Fix = f.Fix
		}
	}
	return public
}

func (s *Store) recordDecision(finding *Finding, isKept bool, reason string) {
	s.log.AddDecision(modelrecord.Decision{
		ID: finding.ID, Path: finding.Path, Line: finding.Line, Severity: finding.Severity, Category: finding.Category,
		Confidence: finding.Confidence, Message: finding.Message, Kept: isKept, Reason: reason,
	})
}

// markFixed records the end of a finding from an earlier round.
func (s *Store) markFixed(finding *Finding, reason string) {
	finding.Fix = ""
	finding.Addressed = false
	finding.Undecided = false
	if !s.isDismissed(finding) {
		s.fixed = append(s.fixed, finding.StoredFinding)
	}
	s.recordDecision(finding, false, reason)
}

// hashDiff identifies what the change does to a file. It returns "" for nil.
func hashDiff(file *source.File) string {
	if file == nil {
		return ""
	}
	return source.HashChunks(file.Chunks).Short()
}
