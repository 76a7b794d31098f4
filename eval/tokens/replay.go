package main

import (
	"context"
	"hash/crc32"
	"log"
	"math"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// maxCommits leaves out release branches, which no one reviews push by push.
// Long branches save the most, so this works against the result.
const maxCommits = 30

// replay holds one branch's input tokens.
type replay struct {
	pushes, rebases                              int
	afresh, sent, first, rerun, rebase, estimate int
}

func (r replay) plus(o replay) replay {
	return replay{
		r.pushes + o.pushes, r.rebases + o.rebases,
		r.afresh + o.afresh, r.sent + o.sent, r.first + o.first, r.rerun + o.rerun, r.rebase + o.rebase, r.estimate + o.estimate,
	}
}

func (r replay) share() float64 { return float64(r.sent) / float64(r.afresh) }

// replayRepository takes the newest merges into HEAD whose second parent has
// from 2 to maxCommits commits of its own, and something for a model to read.
func replayRepository(ctx context.Context, dir string, count int, busy bool) ([]replay, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	merges, err := repo.Run(ctx, "rev-list", "--first-parent", "--merges", "HEAD")
	if err != nil {
		return nil, err
	}
	var replays []replay
	for merge := range strings.FieldsSeq(merges) {
		own, err := repo.Run(ctx, "rev-list", "--first-parent", "--reverse", merge+"^1.."+merge+"^2")
		if err != nil {
			return nil, err
		}
		if commits := strings.Fields(own); len(commits) >= 2 && len(commits) <= maxCommits {
			if r, err := replayBranch(ctx, repo, merge, commits, busy); err != nil {
				log.Printf("%s: skipping %.12s: %v", dir, merge, err)
			} else if r.afresh > 0 {
				replays = append(replays, r)
			}
		}
		if len(replays) == count {
			break
		}
	}
	return replays, nil
}

func replayBranch(ctx context.Context, repo *git.Repo, merge string, commits []string, busy bool) (r replay, err error) {
	// No ceiling may cut either side short.
	request := reviewer.Request{Settings: reviewer.Settings{Ceilings: modelrecord.Ceilings{Calls: math.MaxInt32, Tokens: math.MaxInt32}}}
	models := reviewer.Reviewer{Model: fakemodel.Approve()}
	if busy {
		models.Model = fakemodel.Find(oneLineIn300)
		request.Description = strings.Repeat("This sentence stands in for a description. ", 20)
	}
	review := func(c *change.Change, previous modelrecord.State) (modelrecord.State, int) {
		request.Change = c
		request.Previous = previous
		result := models.Review(ctx, request)
		return result.State, result.Usage.InputTokens
	}
	var c *change.Change
	var state modelrecord.State
	for i, commit := range commits {
		c, err = repo.LoadChange(ctx, merge+"^1", commit)
		if err != nil {
			return r, err
		}
		push := replay{pushes: 1, estimate: reviewer.Estimate(c, request.Settings).InputTokens}
		_, push.afresh = review(c, modelrecord.State{})
		state, push.sent = review(c, state)
		_, push.rerun = review(c, state)
		if i == 0 {
			push.first = push.sent
		}
		r = r.plus(push)
	}
	// The merge against its first parent is the branch rebased on the base's tip.
	rebased, err := repo.LoadChange(ctx, merge+"^1", merge)
	if err == nil && rebased.Base != c.Base && rebased.ID() == c.ID() {
		r.rebases = 1
		_, r.rebase = review(rebased, state)
	}
	return r, err
}

// oneLineIn300 picks added lines by their text, so both sides find the same.
func oneLineIn300(c fakemodel.Call) (defects []fakemodel.Defect) {
	for _, line := range c.Added() {
		if len(line.Text) > 20 && crc32.ChecksumIEEE([]byte(line.Text))%300 == 0 {
			defects = append(defects, fakemodel.Defect{Path: line.Path, Line: line.Number, Severity: "high", Quote: line.Text, Message: "This line fails on empty input."})
		}
	}
	return defects
}
