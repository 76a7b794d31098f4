package main

import (
	"strconv"

	"github.com/org/loopward/judge/convergence"
)

// stepCounter returns the number of steps that a policy runs on a task.
type stepCounter func(task) int

type policy struct {
	name  string
	train func(trainingSet []task) stepCounter
}

var (
	twoStepPolicy   = newBaselinePolicy("Fixed 2", func(scores []float64) bool { return len(scores) == 2 })
	sixStepPolicy   = newBaselinePolicy("Fixed 6", func(scores []float64) bool { return len(scores) == 6 })
	thresholdPolicy = newBaselinePolicy("Stop at the bar", func(scores []float64) bool { return scores[len(scores)-1] >= passThreshold })
	plateauPolicy   = newBaselinePolicy("Bar or plateau", func(scores []float64) bool {
		n := len(scores)
		return scores[n-1] >= passThreshold || (n > 2 && scores[n-1]-scores[n-3] < 0.03)
	})

	noPriorsPolicy = policy{"loopward, no history", func([]task) stepCounter { return newProductionCounter(convergence.Priors{}) }}
	// learnedPriorsPolicy learns online, as in production: from runs that it may itself have
	// stopped early.
	learnedPriorsPolicy = policy{"loopward, learning as it goes", func(trainingSet []task) stepCounter {
		var history []convergence.State
		for _, t := range trainingSet {
			history = append(history, runTask(t, convergence.LearnPriors(history)))
		}
		return newProductionCounter(convergence.LearnPriors(history))
	}}

	policies = []policy{twoStepPolicy, sixStepPolicy, thresholdPolicy, plateauPolicy, noPriorsPolicy, learnedPriorsPolicy}
)

func newBaselinePolicy(name string, shouldStop func(scores []float64) bool) policy {
	countSteps := func(t task) int {
		steps := 1
		for steps < maxSteps && !shouldStop(t.scores[:steps]) {
			steps++
		}
		return steps
	}
	return policy{name, func([]task) stepCounter { return countSteps }}
}

func newProductionCounter(priors convergence.Priors) stepCounter {
	return func(t task) int { return len(runTask(t, priors).Rounds) }
}

// runTask runs t through the production policy with default settings. Every step is a new
// change that attempts to fix the findings.
func runTask(t task, priors convergence.Priors) convergence.State {
	state := convergence.State{SizeClass: t.kind}
	for step, score := range t.scores {
		id := strconv.Itoa(step)
		state = state.RecordRound(convergence.Round{Change: id, Digest: id, Fixed: 1, Score: score, Failing: score < passThreshold, Passed: score >= passThreshold}, convergence.Settings{}, priors)
		if score >= passThreshold || state.Stop != nil {
			break
		}
	}
	return state
}
