package intent

import (
	"crypto/sha256"
	"math/rand/v2"
	"slices"
)

// aspects is in the order of Scores.vector.
var aspects = [...]struct{ name, question string }{
	{"specificity", "Which functions, files or behaviour does this change, and how?"},
	{"constraints", "What must stay as it is, and how can a reviewer tell that the change is right?"},
	{"context", "What problem does this solve, and where was it seen?"},
	{"clarity", "In a sentence or two, what exactly is different after this change?"},
	{"format", "Can you list the separate things that this change does?"},
}

type vector [len(aspects)]float64

func computeWeightedMean(weights vector, s Scores) float64 {
	var sum, total float64
	for i, x := range s.toVector() {
		sum += weights[i] * x
		total += weights[i]
	}
	return sum / total
}

// learnWeights starts from equal weights, and takes one step of gradient
// descent on the squared error for each past pull request.
func learnWeights(past []PastResult) vector {
	// minWeight keeps every aspect in the weighted mean.
	const learningRate, minWeight = 0.3, 0.2
	weights := vector{1, 1, 1, 1, 1}
	for _, p := range past {
		target := 0.0
		predicted := computeWeightedMean(weights, p.State.Scores)
		if p.PassedWithinOneRetry {
			target = 1
		}
		for i, x := range p.State.Scores.toVector() {
			weights[i] = max(minWeight, weights[i]+learningRate*(target-predicted)*(x-predicted))
		}
	}
	return weights
}

// sampleAspect selects an aspect by Thompson sampling: each aspect below
// weakScoreThreshold is sampled from the Beta distribution of its question's
// success rate.
func sampleAspect(s Scores, past []PastResult, seed string) string {
	rng := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	best := ""
	bestSample := -1.0
	for i, score := range s.toVector() {
		asked := 0
		improved := 0
		for _, p := range past {
			if p.State.QuestionAspect == aspects[i].name {
				asked++
				if p.State.Improved {
					improved++
				}
			}
		}
		// The k-th smallest of n uniform draws is Beta(k, n+1-k).
		samples := make([]float64, asked+1)
		for j := range samples {
			samples[j] = rng.Float64()
		}
		slices.Sort(samples)
		if score < weakScoreThreshold && samples[improved] > bestSample {
			best = aspects[i].name
			bestSample = samples[improved]
		}
	}
	return best
}
