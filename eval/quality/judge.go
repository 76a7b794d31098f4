package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// candidate is a finding that reached the verifier, whether or not it was shown.
// Judging them all lets cut-offs be compared without new replies.
type candidate struct {
	// Finder is the finding as it was reported, and Verdict the verifier's answer.
	Finder  modelrecord.Decision `json:"finder"`
	Verdict modelrecord.Verdict  `json:"verdict"`
	// Message and Confidence are the final ones.
	Message    string  `json:"message"`
	Confidence float64 `json:"confidence"`
	IsShown    bool    `json:"shown"`
	Blocks     bool    `json:"blocks"`
	// Matches has indexes into the case's comments.
	Matches []int `json:"matches"`
}

func listCandidates(record *audit.Record) (candidates []candidate) {
	if record.Model == nil {
		return nil
	}
	byID := map[string]*candidate{}
	for _, decision := range record.Model.Decisions {
		if decision.ID == "" {
			continue
		}
		if byID[decision.ID] == nil {
			byID[decision.ID] = &candidate{Finder: decision}
		}
		byID[decision.ID].Message = decision.Message
		byID[decision.ID].Confidence = decision.Confidence
	}
	for _, verdict := range record.Model.Verdicts {
		byID[verdict.ID].Verdict = verdict
	}
	for _, finding := range record.Findings {
		if shown := byID[finding.ID]; shown != nil && finding.Channel == judge.Model {
			shown.Message = finding.Message
			shown.Confidence = finding.Confidence
			shown.IsShown = true
			shown.Blocks = record.Blocks(finding)
		}
	}
	for _, found := range byID {
		candidates = append(candidates, *found)
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return strings.Compare(a.Finder.ID, b.Finder.ID) })
	return candidates
}

const judgePrompt = `You evaluate a code review tool. You are given the comments that a review of a pull request was expected to make, and the tool's findings.
For each pair of a comment and a finding, decide whether they identify the same underlying issue. The wording may differ, but the same code with a different problem is no match.
Judge each pair on its own: a comment may match several findings, and a finding several comments. Do not judge whether either is correct.
Answer with one JSON object and nothing else, which lists the pairs that match:
{"matches":[{"comment":1,"finding":1}]}
`

const (
	judgeSchema = `{"type":"object","properties":{"matches":{"type":"array","items":{"type":"object","properties":{"comment":{"type":"integer"},` +
		`"finding":{"type":"integer"}},"required":["comment","finding"],"additionalProperties":false}}},"required":["matches"],"additionalProperties":false}`
	judgeOutputTokens = 16_000
)

// matchComments sets each candidate's Matches.
func matchComments(ctx context.Context, model provider.Model, comments []comment, candidates []candidate) error {
	var user strings.Builder
	for i, expected := range comments {
		fmt.Fprintf(&user, "Comment %d: %s\n\n", i+1, expected.Text)
	}
	for i, found := range candidates {
		fmt.Fprintf(&user, "Finding %d, at %s:%d: %s\n\n", i+1, found.Finder.Path, found.Finder.Line, found.Message)
	}
	reply, err := model.Complete(ctx, provider.Request{
		System: judgePrompt, User: user.String(), SchemaName: "matches", Schema: json.RawMessage(judgeSchema), MaxTokens: judgeOutputTokens,
	})
	if err != nil {
		return fmt.Errorf("calling the judge: %w", err)
	}
	var answer struct {
		Matches []struct{ Comment, Finding int }
	}
	if err := json.NewDecoder(strings.NewReader(reply.Text[max(0, strings.Index(reply.Text, "{")):])).Decode(&answer); err != nil || answer.Matches == nil {
		return fmt.Errorf("the judge's reply has no list of matches: %.200q", reply.Text)
	}
	for _, match := range answer.Matches {
		if match.Comment < 1 || match.Comment > len(comments) || match.Finding < 1 || match.Finding > len(candidates) {
			return fmt.Errorf("the judge matched comment %d to finding %d, but there are %d comments and %d findings", match.Comment, match.Finding, len(comments), len(candidates))
		}
		candidates[match.Finding-1].Matches = append(candidates[match.Finding-1].Matches, match.Comment-1)
	}
	return nil
}
