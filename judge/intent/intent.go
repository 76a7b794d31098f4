// Package intent scores a pull request's description without a model, and selects
// a clarifying question if the score is low. The result is advisory.
package intent

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
)

// Request is the input of an assessment.
type Request struct {
	Description string
	// LineCount counts the lines that the change adds and removes.
	LineCount int
	// Seed is the head commit SHA, so that a rerun selects the same question.
	Seed string
	// State comes from this pull request's ledger.
	State State
	// PastResults may be empty.
	PastResults []PastResult
}

// PastResult is the result of an earlier pull request.
type PastResult struct {
	State State
	// PassedWithinOneRetry is true if the pull request passed after at most one failing round.
	PassedWithinOneRetry bool
}

// State is the description state stored in the ledger.
type State struct {
	// Digest is the hash of the scored description. The score is reused until the
	// description changes, because not every run has access to past results.
	Digest string  `json:"digest,omitempty"`
	Scores Scores  `json:"scores,omitzero"`
	Score  float64 `json:"score,omitempty"`
	// QuestionAspect is the aspect of the selected question. Improved is true if the score has
	// since reached weakScoreThreshold.
	QuestionAspect string `json:"asked,omitempty"`
	Improved       bool   `json:"improved,omitempty"`
}

// Assessment is the description score in the audit record.
type Assessment struct {
	Scores Scores `json:"scores"`
	// Score is the weighted mean of Scores.
	Score float64 `json:"score"`
	// Question is set if Score is below weakScoreThreshold and the change has at least
	// minLinesForQuestion lines.
	Question string `json:"question,omitempty"`
}

const (
	weakScoreThreshold  = 0.4
	minLinesForQuestion = 100
)

// AssessDescription scores a description, and returns the state for the ledger.
func AssessDescription(r Request) (Assessment, State) {
	state := r.State
	d := parseDescription(r.Description)
	sum := sha256.Sum256([]byte(d.source))
	if digest := hex.EncodeToString(sum[:8]); digest != state.Digest {
		state.Digest = digest
		state.Scores = d.computeScores()
		state.Score = roundToHundredths(computeWeightedMean(learnWeights(r.PastResults), state.Scores))
	}
	weak := state.Score < weakScoreThreshold
	state.Improved = state.QuestionAspect != "" && !weak

	a := Assessment{Scores: state.Scores, Score: state.Score}
	if weak && r.LineCount >= minLinesForQuestion && !d.isNonLatin() {
		if state.QuestionAspect == "" {
			state.QuestionAspect = sampleAspect(state.Scores, r.PastResults, r.Seed)
		}
		for _, aspect := range aspects {
			if aspect.name == state.QuestionAspect {
				a.Question = aspect.question
			}
		}
	}
	return a, state
}

func roundToHundredths(x float64) float64 { return math.Round(x*100) / 100 }
