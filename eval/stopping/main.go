// Stopping runs the reference simulation of CDV (Conservative Dual-Verify) on
// loopward's own stopping policy and on the baselines, and prints a table.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	seedCount := flag.Int("seeds", 100, "number of seeds to average over")
	flag.Parse()
	if *seedCount < 1 {
		fmt.Fprintln(os.Stderr, "-seeds must be at least 1, got", *seedCount)
		os.Exit(2)
	}
	fmt.Println("| Stuck | Policy | Reach the bar | Of the solvable | Mean steps |\n|--:|---|--:|--:|--:|")
	for _, stuck := range []float64{0, 0.1, 0.3} {
		for _, p := range policies {
			t := simulatePolicy(p, stuck, *seedCount)
			fmt.Printf("| %.0f%% | %s | %.1f%% | %.1f%% | %.2f |\n", 100*stuck, p.name, 100*t.passRate(), 100*t.solveRate(), t.meanSteps())
		}
	}
}
