// Package intent compares a change with its description. It has a call of its
// own, so that the author's text never influences the search for defects.
package intent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/batching"
	"github.com/org/loopward/reviewer/internal/contenthash"
	"github.com/org/loopward/reviewer/internal/excerpt"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

const (
	maxDescriptionBytes = 12_000
	// minDescriptionWords is the least that can state a goal worth a call.
	minDescriptionWords = 5
	maxInvalidResponses = 2
)

// Pass is the intent pass of one run.
type Pass struct {
	Sources     *source.Set
	Description string
	ConfigHash  string
	// IsRequired is true if the policy enforces the result. Otherwise it is advice.
	IsRequired bool
	// Stored is the latest result, which may be of another description or change.
	Stored *modelrecord.StoredIntent
}

func (p *Pass) hashDescription() string {
	return contenthash.Sum(p.ConfigHash, source.StripWhitespace(p.Description)).Short()
}

func (p *Pass) hashChange() string { return source.HashChunks(p.Sources.Chunks).Short() }

// GetResult returns the stored result if it is of this description and change, or nil.
func (p *Pass) GetResult() *modelrecord.Intent {
	if p.Stored == nil || p.Stored.Description != p.hashDescription() || p.Stored.Change != p.hashChange() {
		return nil
	}
	result := modelrecord.Intent{Goal: p.Stored.Goal}
	for _, criterion := range p.Stored.Criteria {
		result.Criteria = append(result.Criteria, p.groundCriterion(criterion))
	}
	return &result
}

// IsDue reports whether the pass should run. As advice it runs only beside a
// review of new code, so that editing a description costs nothing.
func (p *Pass) IsDue(hasNewCode bool) bool {
	wordCount := len(strings.Fields(p.Description))
	return ((p.IsRequired && wordCount > 0) || (hasNewCode && wordCount >= minDescriptionWords)) && p.GetResult() == nil
}

// Run asks the model, and sets Stored if it gives a valid answer.
func (p *Pass) Run(ctx context.Context, sessions *session.Environment, model provider.Model) {
	request, isPartial := p.buildRequest()
	accept := func(reply provider.Reply) *failure.Failure {
		result, err := response.ParseIntent(reply.Text)
		if err != nil {
			return failure.NewMalformed(err)
		}
		p.storeResult(result, isPartial)
		return nil
	}
	sessions.Run("intent", maxInvalidResponses, func(s *session.Session) {
		s.IsOptional = !p.IsRequired
		outcome := s.Ask(ctx, model, "intent", request, accept)
		switch {
		case outcome == nil || !p.IsRequired:
		case outcome.Kind == provider.Malformed || outcome.Kind == provider.Rejected:
			request.User += session.FormatCorrection(*outcome)
			request.Schema = nil
			s.Ask(ctx, model, "repair", request, accept)
		case outcome.Kind == provider.Overflow:
			request.MaxTokens = session.MinOutputTokens
			s.Ask(ctx, model, "lean", request, accept)
		}
	})
}

// buildRequest also reports whether the request shows only a part of the code.
func (p *Pass) buildRequest() (request provider.Request, isPartial bool) {
	chunks := p.Sources.Chunks
	body := "The description:\n" + prompt.Quote(text.Truncate(p.Sources.Mask(p.Description), maxDescriptionBytes)) + "\n"
	if p.Stored != nil && p.Stored.Description == p.hashDescription() && !p.IsRequired {
		// Advice can build on the last round's. An enforced result needs the whole change.
		earlier, _ := json.Marshal(p.Stored.Intent)
		chunks = source.Filter(chunks, (*source.Chunk).IsChanged)
		body += "Earlier results:\n" + prompt.Quote(string(earlier)) + "\n"
	}
	batches := batching.Pack(chunks)
	if len(batches) > 0 {
		chunks = batches[0]
	}
	code := excerpt.New(p.Sources, chunks)
	body += code.Render(nil) + code.RenderOtherFiles()
	return provider.Request{
		System: prompt.Load("intent", "data"), User: prompt.WrapData(body), SchemaName: "criteria", Schema: response.IntentSchema().JSON(),
	}, len(batches) > 1
}

func (p *Pass) storeResult(result modelrecord.Intent, isPartial bool) {
	result.Goal = p.Sources.Summarize(result.Goal, modelrecord.MaxBriefBytes)
	for i, criterion := range result.Criteria {
		criterion.Text = p.Sources.Summarize(criterion.Text, modelrecord.MaxBriefBytes)
		if isPartial && criterion.Status == modelrecord.Unmet {
			criterion.Status = modelrecord.Unclear // the code that was not shown may meet it
		}
		result.Criteria[i] = p.groundCriterion(criterion)
	}
	p.Stored = &modelrecord.StoredIntent{Intent: result, Description: p.hashDescription(), Change: p.hashChange()}
}

// groundCriterion lets a criterion be met only by code in a changed file.
func (p *Pass) groundCriterion(criterion modelrecord.Criterion) modelrecord.Criterion {
	if criterion.Status != modelrecord.Met {
		return modelrecord.Criterion{Text: criterion.Text, Status: criterion.Status}
	}
	location, found := source.FindQuotation([]*source.File{p.Sources.Resolve(criterion.Path)}, criterion.Quote, criterion.Line)
	if !found {
		return modelrecord.Criterion{Text: criterion.Text, Status: modelrecord.Unclear}
	}
	lines := location.Lines()
	line := lines[max(0, slices.IndexFunc(lines, func(line change.Line) bool { return source.IsChangedLine(line) && source.IsCode(line.Text) }))]
	return modelrecord.Criterion{
		Text: criterion.Text, Status: modelrecord.Met, Path: location.File.Path, Line: line.New, Quote: p.Sources.Summarize(line.Text, modelrecord.MaxBriefBytes),
	}
}
