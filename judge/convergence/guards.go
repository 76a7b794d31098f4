package convergence

import (
	"fmt"
	"slices"

	"github.com/org/loopward/internal/text"
)

// The names of the guards that are referenced outside the list of guards.
const (
	guardThreshold  = "bar"
	GuardSpendLimit = "spend-cap"
	GuardLostLedger = "lost-ledger"
	guardRoundLimit = "round-cap"
)

// guards are evaluated in order after each failing round. The first non-empty
// reason stops the loop.
var guards = []struct {
	name  string
	check func(guardInput) (reason string)
}{
	{guardRoundLimit, guardInput.checkRoundLimit},
	{"returned-change", guardInput.checkRepeatedChange},
	{"same-findings", guardInput.checkRepeatedFindings},
	{"plateau", guardInput.checkPlateau},
	{"low-gain", guardInput.checkExpectedGain},
}

const (
	// maxRoundsWithSameFindings is the number of rounds with identical findings that
	// stops the loop. Each of them edited the code around a finding.
	maxRoundsWithSameFindings = 5
	// minAttempts prevents a single failed fix from stopping the loop.
	minAttempts = 3
	// plateauGain is the minimum score increase over two attempts that counts as
	// progress.
	plateauGain = 0.03
	// minExpectedGain is the minimum expected score increase that justifies another
	// round.
	minExpectedGain = 0.01
)

// guardInput is the loop history that the guards evaluate.
type guardInput struct {
	// rounds lists the failing rounds since the last release or pass.
	rounds                      []Round
	failedRoundCount, maxRounds int
	prior                       prior
}

// listFixAttempts returns the last round before each fix attempt, and the current
// round. A finding's ID changes with its code, so a round that removed no ID is
// not a fix attempt, even if it added findings.
func listFixAttempts(rounds []Round) []Round {
	var fixAttempts []Round
	for i, r := range rounds {
		if i == 0 || r.Passed || (r.Fixed > 0 && r.Digest != rounds[i-1].Digest) {
			fixAttempts = append(fixAttempts, r)
		} else {
			fixAttempts[len(fixAttempts)-1] = r
		}
	}
	return fixAttempts
}

// isProgress reports whether the last round has fewer blocking findings than the
// one before it, and has either no new finding or the fewest so far. A count
// cannot decrease forever, so progress only delays a stop.
func (c guardInput) isProgress() bool {
	earlier := c.rounds[:len(c.rounds)-1]
	current := c.rounds[len(c.rounds)-1]
	if len(earlier) == 0 || current.Blocking >= earlier[len(earlier)-1].Blocking {
		return false
	}
	return current.New == 0 || !slices.ContainsFunc(earlier, func(r Round) bool { return r.Blocking <= current.Blocking })
}

func (c guardInput) checkRoundLimit() string {
	if c.failedRoundCount < c.maxRounds || c.isProgress() {
		return ""
	}
	return fmt.Sprintf("The review has failed without a pass for %s, and the limit is %d.", text.FormatCount(c.failedRoundCount, "round"), c.maxRounds)
}

func (c guardInput) checkRepeatedChange() string {
	current := c.rounds[len(c.rounds)-1]
	for _, r := range c.rounds[:len(c.rounds)-1] {
		if r.Change == current.Change {
			return fmt.Sprintf("The change is back to that of round %d, which failed.", r.Number)
		}
	}
	return ""
}

func (c guardInput) checkRepeatedFindings() string {
	current := c.rounds[len(c.rounds)-1]
	matchingRounds := slices.DeleteFunc(slices.Clone(c.rounds), func(r Round) bool { return r.Digest != current.Digest })
	if len(matchingRounds) < maxRoundsWithSameFindings || c.isProgress() {
		return ""
	}
	return fmt.Sprintf("The same findings have blocked %d rounds.", len(matchingRounds))
}

// checkPlateau also compares the number of blocking findings, because with many
// findings each fix raises the score by less than plateauGain.
func (c guardInput) checkPlateau() string {
	fixAttempts := takeLast(listFixAttempts(c.rounds), minAttempts)
	if len(fixAttempts) < minAttempts {
		return ""
	}
	first := fixAttempts[0]
	current := fixAttempts[minAttempts-1]
	if current.Score-first.Score >= plateauGain || current.Blocking < first.Blocking || c.isProgress() {
		return ""
	}
	return "Two attempts at a fix have made no progress: the findings are no fewer and no less severe."
}

func (c guardInput) checkExpectedGain() string {
	fixAttempts := listFixAttempts(c.rounds)
	if len(fixAttempts) < minAttempts {
		return ""
	}
	before := fixAttempts[len(fixAttempts)-2]
	current := fixAttempts[len(fixAttempts)-1]
	gain, known := c.prior.estimateGain(before.Score, current.Score)
	if !known || gain >= minExpectedGain || current.Blocking < before.Blocking {
		return ""
	}
	return fmt.Sprintf("Another round is expected to gain only %.3f, going by how this repository's changes of this size reached the bar.", gain)
}
