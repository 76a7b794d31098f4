package findings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/internal/excerpt"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

// ApplyVerdicts applies each valid verdict on the pending findings, which are a
// part of batch. It returns those that still have none, and why.
func (s *Store) ApplyVerdicts(batch, pending []*Finding, verdicts []response.Verdict) (remaining []*Finding, err error) {
	// A duplicate is judged after the finding that it repeats.
	for _, isDuplicatePass := range []bool{false, true} {
		for _, finding := range pending {
			own := slices.DeleteFunc(slices.Clone(verdicts), func(verdict response.Verdict) bool { return verdict.ID != finding.ID })
			if isDuplicate := len(own) == 1 && own[0].Ruling == modelrecord.Duplicate; isDuplicate != isDuplicatePass {
				continue
			}
			problem := fmt.Errorf("it needs exactly one verdict, and has %d", len(own))
			if len(own) == 1 {
				problem = s.applyVerdict(finding, own[0], batch)
			}
			if problem != nil {
				remaining = append(remaining, finding)
				err = errors.Join(err, fmt.Errorf("finding %s: %w", finding.ID, problem))
			}
		}
	}
	return remaining, err
}

func (s *Store) applyVerdict(finding *Finding, verdict response.Verdict, batch []*Finding) (err error) {
	record := modelrecord.Verdict{ID: finding.ID, Ruling: verdict.Ruling, Reason: s.sources.Summarize(verdict.Reason, modelrecord.MaxMessageBytes)}
	switch isRestated := verdict.Ruling == modelrecord.Confirmed || verdict.Ruling == modelrecord.Duplicate; {
	case isRestated && finding.Verified:
		// A finding is rated once, or each push would be another chance to lower it.
		record.Ruling = modelrecord.Confirmed
		s.Uphold(finding, false)
	case verdict.Ruling == modelrecord.Confirmed:
		err = s.rateFinding(finding, verdict, &record)
	case verdict.Ruling == modelrecord.Duplicate:
		err = s.mergeDuplicate(finding, verdict, batch, &record)
	case verdict.Ruling == modelrecord.Fixed && !finding.NeedsRecheck():
		err = errors.New("its code has not changed since it was reported, so it must be confirmed or refuted")
	case verdict.Ruling == modelrecord.Refuted, verdict.Ruling == modelrecord.Fixed:
		err = s.closeFinding(finding, verdict, &record)
	default:
		err = errors.New("its verdict must be confirmed, refuted, duplicate or fixed")
	}
	if err == nil {
		s.log.AddVerdict(record)
	}
	return err
}

// rateFinding gives a confirmed finding the verifier's severity and wording. To
// keep it from blocking, the verifier must quote code, as for a refutation.
func (s *Store) rateFinding(finding *Finding, verdict response.Verdict, record *modelrecord.Verdict) error {
	confidence := combineConfidence(finding.Confidence, verdict.Confidence)
	severity, isShown := applyCutoffs(cmp.Or(verdict.Severity, finding.Severity), confidence)
	liftsBlock := s.IsBlocking(finding.Severity) && (!isShown || !s.IsBlocking(severity))
	if liftsBlock {
		if _, err := s.findProof(finding, verdict, record); err != nil {
			return err
		}
	}
	record.Severity = verdict.Severity
	record.Confidence = verdict.Confidence
	s.Uphold(finding, false)

	s.mu.Lock()
	defer s.mu.Unlock()
	finding.Severity = severity
	finding.Confidence = confidence
	finding.Message = cmp.Or(s.sources.Summarize(verdict.Message, modelrecord.MaxMessageBytes), finding.Message)
	switch {
	case !isShown:
		s.discard(finding, fmt.Sprintf("its confidence of %g is below %g", confidence, MinShownConfidence))
	case liftsBlock && s.countFreeSlots(false) < 0:
		s.discard(finding, "too many findings are open")
	}
	return nil
}

// mergeDuplicate drops a finding in favour of another of the batch that was confirmed.
func (s *Store) mergeDuplicate(finding *Finding, verdict response.Verdict, batch []*Finding, record *modelrecord.Verdict) error {
	i := slices.IndexFunc(batch, func(other *Finding) bool {
		return other.ID == verdict.DuplicateOf && other != finding && other.Verified
	})
	if i < 0 {
		return errors.New("duplicate_of must be the id of another finding here that is confirmed")
	}
	original := batch[i]
	if keepsBlock := s.IsBlocking(original.Severity) && slices.Contains(s.ListOpenIDs(), original.ID); s.IsBlocking(finding.Severity) && !keepsBlock {
		if _, err := s.findProof(finding, verdict, record); err != nil {
			return err
		}
	}
	record.DuplicateOf = original.ID
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discard(finding, "it is a duplicate of "+original.ID)
	return nil
}

// closeFinding removes a refuted or fixed finding.
func (s *Store) closeFinding(finding *Finding, verdict response.Verdict, record *modelrecord.Verdict) error {
	proof, err := s.findProof(finding, verdict, record)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reason := fmt.Sprintf("%s, says the verifier: %s", record.Ruling, record.Reason)
	if !finding.NeedsRecheck() || (finding.Location != nil && len(proof.File.Chunks) == 0) {
		s.discard(finding, reason)
		return nil
	}
	if finding.Location != nil {
		finding.FixChunkKey = proof.File.FindNearestChunk(proof.Rows.From).Key.Short()
		finding.FixedElsewhere = proof.File != finding.Location.File
	}
	s.remove(finding)
	s.markFixed(finding, reason)
	return nil
}

func (s *Store) remove(finding *Finding) {
	s.open = slices.DeleteFunc(s.open, func(other *Finding) bool { return other == finding })
}

func (s *Store) discard(finding *Finding, reason string) {
	s.remove(finding)
	s.recordDecision(finding, false, reason)
}

// findProof locates a verdict's quotation and adds it to record. Only a finding
// whose own code is gone needs none, because a deletion leaves nothing to quote.
func (s *Store) findProof(finding *Finding, verdict response.Verdict, record *modelrecord.Verdict) (*source.Location, error) {
	if finding.Location == nil && strings.TrimSpace(verdict.Quote) == "" {
		return nil, nil
	}
	files := []*source.File{s.sources.Open(verdict.Path), s.sources.Get(finding.Path)}
	proof, found := source.FindQuotation(files, verdict.Quote, finding.Line)
	if !found {
		s.log.AddGrounding(modelrecord.Grounding{Failed: 1})
		return nil, errors.New("to close or lower it, quote code that is really in the file at path")
	}
	s.log.AddGrounding(modelrecord.Grounding{Verified: 1})
	// A finding that does not block, such as one about a comment, can be closed by any text.
	needsCode := s.IsBlocking(finding.Severity)
	switch {
	case needsCode && !proof.HasCode():
		return nil, errors.New("a comment or a bracket proves nothing: quote code")
	case finding.Location != nil && finding.NeedsRecheck() && finding.Verified && (!s.isInNewCode(finding, proof) || finding.isOwnCode(proof)):
		return nil, errors.New("its code is still there, so quote the new code that fixes it, or the lines that now surround it")
	}
	record.Path = proof.File.Path
	record.Line = proof.Line()
	record.Quote = s.sources.Summarize(proof.Lines()[0].Text, modelrecord.MaxBriefBytes)
	return &proof, nil
}

// isInNewCode reports whether proof is in code that changed since the last round.
// If a verdict was deferred, or code was only deleted, any of the change counts.
func (s *Store) isInNewCode(finding *Finding, proof source.Location) bool {
	chunk := proof.File.FindNearestChunk(proof.Rows.From)
	return chunk != nil && chunk.Rows().Distance(proof.Rows.From) <= excerpt.MarginRows && (chunk.Changed || finding.Undecided || !s.sources.HasChangedChunk())
}

// isOwnCode reports whether proof has only the finding's own lines, indented as before.
func (f *Finding) isOwnCode(proof source.Location) bool {
	own := f.Location
	isInside := proof.File == own.File && own.Rows.From <= proof.Rows.From && proof.Rows.To <= own.Rows.To
	return isInside && getIndentation(own.Code()) == getIndentation(f.Quote)
}

// Uphold records that a finding holds for the current code. If isUndecided is
// true, the next push rechecks it.
func (s *Store) Uphold(finding *Finding, isUndecided bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	finding.DiffHash = hashDiff(s.sources.Get(finding.Path))
	finding.Verified = true
	finding.Addressed = false
	finding.isStale = false
	finding.Undecided = isUndecided
}
