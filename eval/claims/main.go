// Command claims checks each commit message against its diff, to measure how often a
// correct claim of added tests, or of a changed file or symbol, is reported as contradicted.
//
//	go run ./eval/claims [-n 300] REPOSITORY...
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/claims"
	"github.com/org/loopward/judge/reports/evidence"
)

type claimCounts struct{ commits, confirmed, unverified, contradicted, namedBlocks, namedNotes int }

func main() {
	commitCount := flag.Int("n", 300, "number of non-merge commits to check in each repository")
	flag.Parse()
	var total claimCounts
	for _, dir := range flag.Args() {
		if err := total.addRepository(context.Background(), dir, *commitCount); err != nil {
			log.Fatalf("%s: %v", dir, err)
		}
	}
	fmt.Printf("%d commits: %d claims of added tests confirmed, %d unverified, %d contradicted\n", total.commits, total.confirmed, total.unverified, total.contradicted)
	fmt.Printf("named files and symbols: %d blocking findings, %d notes\n", total.namedBlocks, total.namedNotes)
}

func (n *claimCounts) addRepository(ctx context.Context, dir string, commitCount int) error {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	history, err := repo.Run(ctx, "log", "-z", "--no-merges", "--min-parents=1", fmt.Sprint("--max-count=", commitCount), "--format=%H %B")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(strings.TrimSuffix(history, "\x00"), "\x00") {
		commit, message, _ := strings.Cut(entry, " ")
		c, err := repo.LoadChange(ctx, commit+"^", commit)
		if err != nil {
			log.Printf("skipped commit %.12s: %v", commit, err)
			continue
		}
		// With no reports, only claims about the diff can be confirmed or contradicted.
		result := claims.VerifyDescription(message, c, evidence.TestStatus{})
		n.commits++
		n.confirmed += len(result.Notes)
		for _, f := range result.Findings {
			switch {
			case f.Rule == "claim/unverified":
				if f.Anchor == "claim/tests-added" {
					n.unverified++
				}
				continue
			case f.Rule == "claim/tests-added":
				n.contradicted++
			case f.Severity == judge.High:
				n.namedBlocks++
			default:
				n.namedNotes++
			}
			fmt.Println(text.SanitizeLine(fmt.Sprintf("%s %.12s %s %s: %s", dir, commit, f.Rule, f.Severity, f.Message)))
		}
	}
	return nil
}
