package findings

import (
	"math"

	"github.com/org/loopward/judge"
)

const (
	// MinShownConfidence is the least confidence at which a finding is shown.
	MinShownConfidence = 0.5
	// MinSevereConfidence is the least at which one is shown as high or critical.
	MinSevereConfidence = 0.7
)

// combineConfidence averages the finder's and the verifier's confidence. The
// verifier does not see the finder's, so they are two estimates. 0 means unknown.
func combineConfidence(finder, verifier float64) float64 {
	if finder == 0 || verifier == 0 {
		return finder + verifier
	}
	return math.Round(50*(finder+verifier)) / 100
}

// applyCutoffs returns the severity at which a confirmed finding is shown, if it is.
func applyCutoffs(severity judge.Severity, confidence float64) (shownSeverity judge.Severity, isShown bool) {
	switch {
	case confidence == 0 || confidence >= MinSevereConfidence:
		return severity, true
	case severity.Rank() < judge.Medium.Rank():
		severity = judge.Medium
	}
	return severity, confidence >= MinShownConfidence
}
