package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/modelrecord"
)

// FromRecords aggregates the audit records under paths, or the current repository's local
// reviews if paths is empty.
func FromRecords(ctx context.Context, paths []string) (*Summary, error) {
	if len(paths) == 0 {
		dir, err := findLocalRunsDir(ctx)
		if err != nil {
			return nil, err
		}
		paths = []string{dir}
	}
	type thread struct {
		Pull
		lastRunTime time.Time
		// totalUsage is the sum over all runs. Unlike the ledger's total, it cannot have been reset.
		totalUsage modelrecord.Usage
	}
	threads := map[string]*thread{}
	recordCount := 0
	err := recordstore.VisitRecords(paths, func(record *audit.Record) {
		key := formatSubjectKey(record)
		t := cmp.Or(threads[key], &thread{Name: abbreviateDigest(key)})
		threads[key] = t
		t.totalUsage = t.totalUsage.Plus(record.Usage)
		recordCount++
		t.mergeLedger(record.Ledger)
		// The ledger of an older record lists neither rules nor gates.
		t.mergeLedger(ledger.Ledger{FiredRules: ledger.ListFiredRules(record.Findings, record.Threshold())})
		if !record.Run.Started.Before(t.lastRunTime) {
			t.lastRunTime = record.Run.Started
			t.Outcome = record.Outcome
			t.Stopped = record.Ledger.Loop.Stop != nil
			t.WaitingGates = ledger.ListWaitingGates(record.Decision)
			t.Title = record.Subject.Title
			t.URL = record.Subject.URL
			if snapshot := record.Inputs.Snapshot; snapshot != nil {
				t.Author = snapshot.Author.GetFullLogin()
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var pulls []Pull
	for _, t := range slices.SortedFunc(maps.Values(threads), func(a, b *thread) int {
		return cmp.Or(b.lastRunTime.Compare(a.lastRunTime), cmp.Compare(a.Name, b.Name))
	}) {
		t.mergeLedger(ledger.Ledger{TotalUsage: t.totalUsage})
		pulls = append(pulls, t.Pull)
	}
	return aggregatePulls(text.FormatCount(recordCount, "audit record"), pulls), nil
}

func findLocalRunsDir(ctx context.Context) (string, error) {
	repo, err := git.Open(ctx, ".")
	if err == nil {
		defer repo.Close()
	} else if !errors.Is(err, git.ErrNoRepository) {
		return "", err
	}
	dir, err := recordstore.GetDefaultDir(repo)
	if entries, _ := os.ReadDir(dir); err == nil && len(entries) == 0 {
		err = errors.New("no local audit records found: run `loopward review`, specify a directory of records, or read GitHub's ledgers with --repo OWNER/NAME")
	}
	return dir, err
}

func formatSubjectKey(record *audit.Record) string {
	if s := record.Subject; s.Number != 0 {
		return fmt.Sprintf("%s#%d", s.Repository, s.Number)
	}
	return cmp.Or(record.Subject.Thread, "run "+record.Run.ID)
}

// abbreviateDigest truncates a trailing commit SHA or digest in name to 12 characters.
func abbreviateDigest(name string) string {
	if digestStart := strings.LastIndexByte(name, ' ') + 1; len(name)-digestStart >= 32 && strings.Trim(name[digestStart:], "0123456789abcdef") == "" {
		return name[:digestStart+12]
	}
	return name
}

// FromLedgers aggregates the trusted ledgers of the most recently updated pull requests, up to last.
func FromLedgers(ctx context.Context, client *github.Client, repo github.Repo, last int) (*Summary, error) {
	if last < 1 {
		return nil, fmt.Errorf("--last must be at least 1, got %d", last)
	}
	listed, err := client.ListPulls(ctx, repo, github.ListOptions{Limit: last, IncludeLedgers: true, FetchMissingLedgers: true})
	if err != nil {
		return nil, err
	}
	var pulls []Pull
	for _, entry := range listed {
		if l, err := ledger.Decode(entry.Ledger); err == nil && l.Outcome != "" {
			pull := Pull{Name: fmt.Sprint("#", entry.Number), Title: entry.Title, URL: entry.URL, Outcome: l.Outcome, Stopped: l.Loop.Stop != nil}
			pull.Author = entry.Author.Login
			pull.Closed = entry.State != "OPEN"
			if !pull.Closed {
				pull.WaitingGates = l.WaitingGates
			}
			pull.mergeLedger(l)
			pulls = append(pulls, pull)
		}
	}
	t := aggregatePulls(fmt.Sprintf("the ledgers of %s", repo), pulls)
	if skippedCount := len(listed) - len(pulls); skippedCount > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Left out: %d of the last %s, with no ledger that can be trusted. "+
			"A ledger lapses with the statuses that vouch for it. If a GitHub App publishes here, name it with --app.", skippedCount, text.FormatCount(len(listed), "pull request")))
	}
	return t, nil
}
