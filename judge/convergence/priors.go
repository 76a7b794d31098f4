package convergence

import (
	"math"
	"slices"
)

// Priors contains round statistics from past pull requests. The zero value
// disables the low-gain guard. The threshold is never learned.
type Priors struct {
	bySizeClass map[string]prior
}

// prior models the pass probability and the improvement rate separately, so that
// unsolvable changes do not lower the expected gain of solvable ones.
type prior struct {
	// solvedCount and unsolvedCount parameterize the Beta distribution of the pass
	// probability.
	solvedCount, unsolvedCount float64
	// improvement is the fraction of (1 - score) that one attempt gains on a solvable
	// change.
	improvement runningStats
}

// minSamples is the minimum number of attempts for a prior to be used.
const minSamples = 20

// LearnPriors computes priors from past. A pull request that is still open, or was
// stopped by a guard other than the round limit, is censored and not counted.
func LearnPriors(past []State) Priors {
	p := Priors{bySizeClass: map[string]prior{}}
	for _, s := range past {
		k := p.bySizeClass[s.SizeClass]
		rounds := slices.DeleteFunc(slices.Clone(s.Rounds), func(r Round) bool { return !r.Failing && !r.Passed })
		switch pass := slices.IndexFunc(rounds, func(r Round) bool { return r.Passed }); {
		case pass > 0:
			k.solvedCount++
			fixAttempts := listFixAttempts(rounds[:pass+1])
			for i, r := range fixAttempts[1:] {
				k.improvement.add(computeImprovement(fixAttempts[i].Score, r.Score))
			}
		case pass < 0 && s.Stop != nil && s.Stop.Guard == guardRoundLimit:
			k.unsolvedCount++
		}
		p.bySizeClass[s.SizeClass] = k
	}
	return p
}

// computeImprovement clamps a score decrease to 0, so that one new finding does
// not classify a change as unsolvable.
func computeImprovement(from, to float64) float64 {
	if to <= from || from >= 1 {
		return 0
	}
	return (to - from) / (1 - from)
}

// estimateGain multiplies the expected gain of a solvable change by the posterior
// probability that this change is solvable. The likelihood compares the last
// attempt with the learned mean (solvable) and with 0 (unsolvable).
func (p prior) estimateGain(before, current float64) (gain float64, known bool) {
	if p.improvement.count < minSamples {
		return 0, false
	}
	// minVariance prevents a degenerate distribution when all samples are equal.
	const minVariance = 0.05 * 0.05
	mean := p.improvement.mean
	variance := max(p.improvement.variance(), minVariance)
	odds := (p.solvedCount + 1) / (p.unsolvedCount + 1) * math.Exp(mean*(2*computeImprovement(before, current)-mean)/(2*variance))
	return odds / (1 + odds) * mean * (1 - current), true
}

// runningStats computes mean and variance with Welford's algorithm.
type runningStats struct {
	count, mean, squaredDeviationSum float64
}

func (w *runningStats) add(x float64) {
	w.count++
	delta := x - w.mean
	w.mean += delta / w.count
	w.squaredDeviationSum += delta * (x - w.mean)
}

func (w runningStats) variance() float64 { return w.squaredDeviationSum / (w.count - 1) }
