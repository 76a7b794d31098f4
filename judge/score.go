package judge

import "math"

// DefaultThreshold passes medium and low findings, and blocks high and critical ones.
const DefaultThreshold = 0.8

// scoreRanges contains the score range of each severity, by rank.
var scoreRanges = [...]struct{ min, max float64 }{
	{0.0, 0.1},
	{0.4, 0.6},
	{0.8, 0.88},
	{0.9, 0.98},
}

// Score is the result of both channels.
type Score struct {
	Checks float64 `json:"checks"`
	// Model is nil when no model reviewed the change.
	Model *float64 `json:"model"`
	Final float64  `json:"final"`
	// SetBy names the channel whose score is the final one.
	SetBy Channel `json:"set_by"`
}

// Fuse is FuseAt with DefaultThreshold.
func Fuse(findings []Finding, modelRan bool) Score {
	return FuseAt(findings, modelRan, DefaultThreshold)
}

// FuseAt scores each channel and takes the lower score. Nothing is averaged, so
// the model can never offset a deterministic finding. The score is below
// threshold only if a finding blocks by its severity, however many there are.
func FuseAt(findings []Finding, modelRan bool, threshold float64) Score {
	checks := scoreChannel(findings, false, threshold)
	score := Score{Checks: checks, Final: checks, SetBy: Checks}
	if model := scoreChannel(findings, true, threshold); modelRan || model < 1 {
		score.Model = &model
		if model < checks {
			score.Final = model
			score.SetBy = Model
		}
	}
	return score
}

// Blocks reports whether the finding fails the threshold on its own.
func (f Finding) Blocks(threshold float64) bool {
	return f.AffectsScore() && scoreRanges[f.Severity.Rank()].max < threshold
}

// scoreChannel scores the findings of one channel. The highest severity selects
// the range, and the number of findings lowers the score within it.
func scoreChannel(findings []Finding, model bool, threshold float64) float64 {
	worstRank := len(scoreRanges)
	count := 0
	for _, f := range findings {
		if f.AffectsScore() && (f.Channel == Model) == model {
			worstRank = min(worstRank, f.Severity.Rank())
			count++
		}
	}
	if count == 0 {
		return 1
	}
	scoreRange := scoreRanges[worstRank]
	score := math.Round((scoreRange.min+(scoreRange.max-scoreRange.min)/float64(count))*1000) / 1000
	if scoreRange.max >= threshold {
		return max(score, threshold)
	}
	return score
}
