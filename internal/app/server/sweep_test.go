package server

import (
	"slices"
	"testing"
	"time"

	rest "github.com/google/go-github/v93/github"
)

func TestSelectSweepBatchCoversAllActiveRepositories(t *testing.T) {
	repos := []*rest.Repository{{ID: new(int64(98)), Archived: new(true)}, {ID: new(int64(99)), OpenIssuesCount: new(0)}}
	var expected, actual []int64
	for id := range int64(2*maxRepositoriesPerSweep + 1) {
		repos = append(repos, &rest.Repository{ID: &id, OpenIssuesCount: new(1)})
		expected = append(expected, id)
	}
	for period := range time.Duration(3) {
		slices.Reverse(repos) // GitHub does not guarantee an order.
		for _, repo := range selectSweepBatch(slices.Clone(repos), time.Unix(1e9, 0).Add(period*sweepInterval)) {
			actual = append(actual, repo.GetID())
		}
	}
	slices.Sort(actual)
	if !slices.Equal(actual, expected) {
		t.Errorf("three sweeps selected repository ids %v, expected %v", actual, expected)
	}
}
