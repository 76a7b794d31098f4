package pipeline

import (
	"slices"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/policyfiles"
	"github.com/org/loopward/judge/reports"
)

// newPolicyFilesCheck returns the check of policy files, with what the request knows about them.
func newPolicyFilesCheck(in *input) judge.Check {
	return policyfiles.NewCheck(policyfiles.Settings{
		IsDependencyBot: in.Snapshot.IsSignedByDependencyBot(),
		VerifiedPins:    in.VerifiedPins,
		FindExpectedArtifacts: func(workflowPath string) func(string) bool {
			expected := slices.DeleteFunc(slices.Clone(in.Policy.Evidence.Reports), func(r reports.ExpectedReport) bool { return !r.MatchesWorkflow(workflowPath) })
			if len(expected) == 0 {
				return nil
			}
			return func(artifact string) bool {
				return slices.ContainsFunc(expected, func(r reports.ExpectedReport) bool { return r.MatchesArtifact(artifact) })
			}
		},
	})
}
