package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/reviewer/provider"
)

// exchangeMinutes replaces the ceiling on a run's time while it waits for recorded replies.
const exchangeMinutes = 24 * 60

// caseRunner reviews cases through the ordinary pipeline.
type caseRunner struct {
	request                           pipeline.Request
	judgeSpec                         string
	repositoryDirectory, server       string
	exchangeDirectory, judgeDirectory string
	resultDirectory                   string
}

// caseResult is one reviewed and judged case, or its error.
type caseResult struct {
	Case       reviewCase    `json:"case"`
	Candidates []candidate   `json:"candidates"`
	Record     *audit.Record `json:"record"`

	err error
}

func (r *caseRunner) runCase(ctx context.Context, c reviewCase) caseResult {
	result := caseResult{Case: c}
	result.Record, result.err = r.review(ctx, c)
	if result.err != nil {
		return result
	}
	result.Candidates = listCandidates(result.Record)
	if len(c.Comments) > 0 && len(result.Candidates) > 0 {
		result.err = r.matchFindings(ctx, c, result.Candidates)
	}
	if result.err == nil && r.resultDirectory != "" {
		encoded, _ := json.MarshalIndent(result, "", " ")
		result.err = writeFile(filepath.Join(r.resultDirectory, c.alias+".json"), string(encoded))
	}
	return result
}

func (r *caseRunner) review(ctx context.Context, c reviewCase) (*audit.Record, error) {
	request := r.request
	if r.exchangeDirectory != "" {
		recorded := newExchange(filepath.Join(r.exchangeDirectory, c.alias))
		defer recorded.markDone()
		request.Models.Open = recorded.openModel
		request.Policy.Ceilings.Minutes = exchangeMinutes
	}
	repo, err := git.OpenMirror(ctx, filepath.Join(r.repositoryDirectory, c.Repository))
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	for _, commit := range []string{c.Base, c.Head} {
		if _, err := repo.ResolveCommit(ctx, commit); err == nil {
			continue
		}
		if err := repo.Fetch(ctx, r.server+"/"+c.Repository, "", commit+":refs/cases/"+commit); err != nil {
			return nil, err
		}
	}
	request.Change, err = repo.LoadChange(ctx, c.Base, c.Head)
	if err != nil {
		return nil, err
	}
	return pipeline.Run(ctx, request).Record, nil
}

func (r *caseRunner) matchFindings(ctx context.Context, c reviewCase, candidates []candidate) error {
	if r.judgeDirectory != "" {
		recorded := newExchange(filepath.Join(r.judgeDirectory, c.alias))
		defer recorded.markDone()
		return matchComments(ctx, recordedModel{r.judgeSpec, recorded}, c.Comments, candidates)
	}
	var options provider.Options
	if r.judgeSpec == r.request.Models.Name {
		options = r.request.Models.Options
	}
	model, err := provider.Open(r.judgeSpec, options)
	if err != nil {
		return err
	}
	return matchComments(ctx, model, c.Comments, candidates)
}

// writeFile renames the file into place, so that a reader never sees a part of it.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporaryPath := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	if err := os.WriteFile(temporaryPath, []byte(content), 0o644); err != nil {
		return err
	}
	return os.Rename(temporaryPath, path)
}
