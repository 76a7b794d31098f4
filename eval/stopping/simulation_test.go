package main

import (
	"math"
	"testing"
)

const quickSeedCount = 8

func TestBaselinesMatchPublishedResults(t *testing.T) {
	for _, c := range []struct {
		policy                policy
		stuck, reached, steps float64
	}{
		{twoStepPolicy, 0, 0.333, 2}, {sixStepPolicy, 0, 0.927, 6}, {thresholdPolicy, 0, 0.999, 3.67},
		{thresholdPolicy, 0.1, 0.899, 4.09}, {plateauPolicy, 0.1, 0.899, 3.68},
		{thresholdPolicy, 0.3, 0.702, 4.95}, {plateauPolicy, 0.3, 0.702, 3.75},
	} {
		got := simulatePolicy(c.policy, c.stuck, 100)
		if math.Abs(got.passRate()-c.reached) > 0.01 || math.Abs(got.meanSteps()-c.steps) > 0.06 {
			t.Errorf("%s at %v stuck: %.3f in %.2f steps, expected %v in %v", c.policy.name, c.stuck, got.passRate(), got.meanSteps(), c.reached, c.steps)
		}
	}
}

func TestLearnedPriorsReduceStepsAndKeepSolveRate(t *testing.T) {
	for _, stuck := range []float64{0, 0.1, 0.3} {
		got := simulatePolicy(learnedPriorsPolicy, stuck, quickSeedCount)
		if got.solveRate() < 0.98 {
			t.Errorf("at %v stuck, %.3f of the solvable tasks reach passThreshold", stuck, got.solveRate())
		}
		if plateau := simulatePolicy(plateauPolicy, stuck, quickSeedCount); stuck == 0.3 && got.meanSteps() >= plateau.meanSteps() {
			t.Errorf("%.2f steps, and the plateau rule takes %.2f", got.meanSteps(), plateau.meanSteps())
		}
	}
}
