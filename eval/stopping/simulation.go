package main

import (
	"math"
	"math/rand/v2"
)

const (
	passThreshold = 0.8
	maxSteps      = 8
	noiseStdDev   = 0.02
	tasksPerKind  = 200
)

// taskKinds defines the ranges of the initial score and improvement rate for each kind of task.
var taskKinds = []struct {
	name        string
	start, rate [2]float64
}{
	{"easy", [2]float64{0.60, 0.75}, [2]float64{0.8, 1.2}},
	{"medium", [2]float64{0.40, 0.55}, [2]float64{0.4, 0.7}},
	{"hard", [2]float64{0.25, 0.40}, [2]float64{0.2, 0.4}},
}

// task contains the simulated score of a change at each step.
type task struct {
	kind   string
	scores [maxSteps]float64
	stuck  bool
}

// generateTasks returns the tasks for seed, split equally into a training set and a test set.
func generateTasks(seed int, stuckFraction float64) (trainingSet, testSet []task) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	sampleUniform := func(r [2]float64) float64 { return r[0] + (r[1]-r[0])*rng.Float64() }
	var tasks []task
	for _, kind := range taskKinds {
		for range tasksPerKind {
			t := task{kind: kind.name, stuck: rng.Float64() < stuckFraction}
			start := sampleUniform(kind.start)
			rate := sampleUniform(kind.rate)
			maxScore := sampleUniform([2]float64{0.4, 0.7})
			for step := range t.scores {
				score := 1 - (1-start)*math.Exp(-rate*float64(step)) + noiseStdDev*rng.NormFloat64()
				if t.stuck {
					score = min(score, maxScore) + noiseStdDev*rng.NormFloat64()
				}
				t.scores[step] = min(1, max(0, score))
			}
			tasks = append(tasks, t)
		}
	}
	rng.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	return tasks[:len(tasks)/2], tasks[len(tasks)/2:]
}

// metrics aggregates a policy's results on the test set.
type metrics struct {
	taskCount, solvableCount, passedCount, solvedCount, stepCount float64
}

func (t metrics) passRate() float64  { return t.passedCount / t.taskCount }
func (t metrics) solveRate() float64 { return t.solvedCount / t.solvableCount }
func (t metrics) meanSteps() float64 { return t.stepCount / t.taskCount }

func simulatePolicy(p policy, stuckFraction float64, seedCount int) metrics {
	var sum metrics
	for seed := range seedCount {
		trainingSet, testSet := generateTasks(seed, stuckFraction)
		countSteps := p.train(trainingSet)
		for _, t := range testSet {
			steps := countSteps(t)
			passed := 0.0
			if t.scores[steps-1] >= passThreshold {
				passed = 1
			}
			sum.taskCount++
			sum.stepCount += float64(steps)
			sum.passedCount += passed
			if !t.stuck {
				sum.solvableCount++
				sum.solvedCount += passed
			}
		}
	}
	return sum
}
