// Tokens replays real branches commit by commit, as pushes, and compares the
// input tokens that loopward sends with those of reviewing each push afresh.
//
//	go run ./eval/tokens REPOSITORY...
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"text/tabwriter"
)

func main() {
	log.SetFlags(0)
	count := flag.Int("branches", 10, "branches to take from each repository")
	busy := flag.Bool("findings", false, "have the fake model report defects, and give each branch a description")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name the repositories: go run ./eval/tokens REPOSITORY...")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tbranches\tpushes\tafresh\tloopward\tshare\tmedian share\t")
	var all []replay
	for _, dir := range flag.Args() {
		replays, err := replayRepository(context.Background(), dir, *count, *busy)
		if err != nil {
			log.Fatalf("%s: %v", dir, err)
		}
		row(table, dir, replays)
		all = append(all, replays...)
	}
	for _, band := range [][2]int{{2, 2}, {3, 5}, {6, maxCommits}} {
		row(table, fmt.Sprintf("%d to %d pushes", band[0], band[1]), slices.DeleteFunc(slices.Clone(all), func(r replay) bool { return r.pushes < band[0] || r.pushes > band[1] }))
	}
	total := row(table, "all", all)
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\nThe first pushes alone: %d tokens. Re-runs: %d tokens.\n", total.first, total.rerun)
	fmt.Printf("Rebases that kept the change as it was: %d, at %d tokens.\n", total.rebases, total.rebase)
	fmt.Printf("The offline estimate of the afresh reviews: %d tokens.\n", total.estimate)
}

func row(table *tabwriter.Writer, name string, replays []replay) (total replay) {
	var shares []float64
	for _, r := range replays {
		total = total.plus(r)
		shares = append(shares, r.share())
	}
	slices.Sort(shares)
	if len(shares) > 0 {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%.1f%%\t%.1f%%\t\n", name, len(replays), total.pushes, total.afresh, total.sent, 100*total.share(), 100*shares[len(shares)/2])
	}
	return total
}
