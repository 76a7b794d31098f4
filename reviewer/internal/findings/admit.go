package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

const (
	maxQuoteBytes    = 400
	maxFixBytes      = 1000
	maxEvidenceCount = 3
	// maxReminders open findings are listed beside new code.
	maxReminders = 20
)

// GroundedClaim is a claim whose code has been found.
type GroundedClaim struct {
	response.Claim
	Location source.Location
	// Reason says, for the log, why the claim counts.
	Reason string
}

// Admit turns claims into findings. It reports whether all blocking ones fitted.
func (s *Store) Admit(claims []GroundedClaim) (allFitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	allFitted = true
	earlierCount := len(s.open)
	for _, claim := range claims {
		finding := s.newFinding(claim)
		// Two claims of one reply may share a line. A claim of a later reply is a repeat.
		i := slices.IndexFunc(s.open, func(other *Finding) bool {
			return s.coversLocation(other, claim.Location) && (other.Message == finding.Message || slices.Contains(s.open[:earlierCount], other))
		})
		switch isBlocking := s.IsBlocking(finding.Severity); {
		case i >= 0 && finding.Severity.Rank() >= s.open[i].Severity.Rank():
			s.open[i].setSecondMessage(finding.Message)
			s.recordDecision(s.open[i], true, "reported again")
		case s.countFreeSlots(isBlocking) <= 0:
			s.RecordDroppedClaim(claim.Claim, "too many findings are open")
			allFitted = allFitted && !isBlocking
		case i >= 0 && !s.isDismissed(s.open[i]):
			s.escalate(s.open[i], finding)
		default:
			s.assignID(finding)
			s.open = append(s.open, finding)
			s.recordDecision(finding, true, claim.Reason)
		}
	}
	return allFitted
}

// escalate gives an open finding the severity and message of a more severe repeat.
func (s *Store) escalate(finding, repeat *Finding) {
	// A finding that has blocked gets no second chance of a refutation.
	finding.Verified = finding.Verified && s.IsBlocking(finding.Severity)
	previousMessage := finding.Message
	finding.Severity = repeat.Severity
	finding.Category = repeat.Category
	finding.Confidence = repeat.Confidence
	finding.Evidence = repeat.Evidence
	finding.Message = repeat.Message
	finding.setSecondMessage(previousMessage)
	s.recordDecision(finding, true, "reported again, as more severe")
}

func (f *Finding) setSecondMessage(message string) {
	if message != f.Message {
		f.SecondMessage = message
	}
}

// MarkAddressed has the verifier recheck the earlier findings with these ids.
func (s *Store) MarkAddressed(ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finding := range s.open {
		if finding.isFromEarlierRound && slices.Contains(ids, finding.ID) {
			finding.Addressed = true
		}
	}
}

// RecordDroppedClaim logs a claim that did not become a finding.
func (s *Store) RecordDroppedClaim(claim response.Claim, reason string) {
	s.log.AddDecision(modelrecord.Decision{
		Path: s.sources.Summarize(claim.Path, modelrecord.MaxBriefBytes), Line: claim.Line, Severity: claim.Severity,
		Confidence: claim.Confidence, Message: s.sources.Summarize(claim.Message, modelrecord.MaxMessageBytes), Reason: reason,
	})
}

// coversLocation reports whether a finding stands for a claim at location. A dismissal
// applies to the lines that a person saw, so it covers no added code beyond them.
func (s *Store) coversLocation(finding *Finding, location source.Location) bool {
	own := finding.Location
	if own == nil || own.File != location.File || own.IsOld != location.IsOld || own.Rows.To <= location.Rows.From || location.Rows.To <= own.Rows.From {
		return false
	}
	if !s.isDismissed(finding) {
		return true
	}
	for row := location.Rows.From; row < location.Rows.To; row++ {
		if line := location.File.View().Rows[row]; own.Rows.Distance(row) > 0 && line.Op == change.Add && source.IsCode(line.Text) {
			return false
		}
	}
	return true
}

func (s *Store) newFinding(claim GroundedClaim) *Finding {
	location := claim.Location
	finding := &Finding{
		Severity: claim.Severity, Confidence: claim.Confidence, Message: s.sources.Summarize(claim.Message, modelrecord.MaxMessageBytes),
		Op: string(location.Op()), Quote: text.Truncate(location.Code(), maxQuoteBytes), DiffHash: hashDiff(location.File),
		Evidence: claim.Evidence[:min(len(claim.Evidence), maxEvidenceCount)],
	}
	if slices.Contains(response.Categories, claim.Category) {
		finding.Category = claim.Category
	}
	// A suggestion replaces whole lines, and must not write a mask into them.
	fix := strings.TrimRight(claim.Fix, "\n")
	isUsable := len(fix) <= maxFixBytes && s.sources.Mask(fix) == fix && !strings.Contains(fix, prompt.Redacted) &&
		source.StripWhitespace(fix) != source.StripWhitespace(finding.Quote)
	if isUsable && location.CoversLines && !location.IsOld && location.IsVerbatim() {
		finding.Fix = restoreIndentation(fix, finding.Quote)
	}
	finding.moveTo(location)
	return finding
}

// restoreIndentation gives a one-line fix the indentation that models tend to omit.
func restoreIndentation(fix, code string) string {
	if fix == "" || strings.Contains(fix, "\n") || getIndentation(fix) != "" {
		return fix
	}
	return getIndentation(code) + fix
}

func getIndentation(code string) string { return code[:len(code)-len(strings.TrimLeft(code, " \t"))] }

// assignID derives the id from the first line of the finding's code, however
// much of the code the model quoted.
func (s *Store) assignID(finding *Finding) {
	all := make([]judge.Finding, len(s.open), len(s.open)+1)
	for i, other := range s.open {
		all[i].ID = other.ID
	}
	all = append(all, judge.Finding{Rule: rule, Path: finding.Path, Anchor: finding.Location.Lines()[0].Text})
	judge.AssignIDs(all)
	finding.ID = all[len(all)-1].ID
	s.fixed = slices.DeleteFunc(s.fixed, func(fixed modelrecord.StoredFinding) bool { return fixed.ID == finding.ID })
}

// FormatReminders lists the open findings of earlier rounds, those in files first.
func (s *Store) FormatReminders(files []*source.File) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var inFiles, elsewhere []string
	for _, finding := range s.open {
		if !finding.isFromEarlierRound {
			continue
		}
		summary := s.sources.Summarize(fmt.Sprintf("%s:%d: %s", finding.Path, finding.Line, finding.Message), modelrecord.MaxBriefBytes)
		line := fmt.Sprintf("Open finding %s, not to be repeated: %s\n", finding.ID, summary)
		if slices.Contains(files, s.sources.Get(finding.Path)) {
			inFiles = append(inFiles, line)
		} else if !s.isDismissed(finding) {
			elsewhere = append(elsewhere, line)
		}
	}
	lines := slices.Concat(inFiles, elsewhere)
	return strings.Join(lines[:min(len(lines), maxReminders)], "")
}
