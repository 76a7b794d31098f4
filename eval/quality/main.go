// Quality reviews labelled pull requests through the real pipeline, has a judge
// model match the findings to the expected comments by meaning, and prints the
// scores. With a provider it spends real money: start with -only.
//
//	go run ./eval/quality -model PROVIDER:NAME -repos DIR CASES.json...
//	go run ./eval/quality -model anthropic:recorded -exchange DIR -judge-exchange DIR -repos DIR CASES.json...
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	runner, cases, err := parseArguments(args)
	if err != nil {
		return err
	}
	// A provider gets one case at a time. Recorded cases all wait for replies together.
	workerCount := 1
	if runner.exchangeDirectory != "" {
		workerCount = len(cases)
	}
	results := make([]caseResult, len(cases))
	var outputLock sync.Mutex
	parallel.Limit(workerCount, len(cases), func(i int) {
		results[i] = runner.runCase(ctx, cases[i])
		outputLock.Lock()
		defer outputLock.Unlock()
		fmt.Fprintln(out, results[i].formatSummary())
	})
	printScores(out, results)
	if !slices.ContainsFunc(results, caseResult.isComplete) {
		return errors.New("no pull request was reviewed in full, so these figures mean nothing")
	}
	return ctx.Err()
}

func parseArguments(args []string) (*caseRunner, []reviewCase, error) {
	runner := &caseRunner{}
	models := &runner.request.Models
	flags := flag.NewFlagSet("quality", flag.ContinueOnError)
	flags.StringVar(&models.Name, "model", "", "the model to score, as PROVIDER:NAME")
	flags.StringVar(&models.Options.BaseURL, "base-url", "", "the provider's address, if not its usual one")
	flags.StringVar(&runner.judgeSpec, "judge", "", "the model that matches findings to comments (default: -model)")
	flags.StringVar(&runner.exchangeDirectory, "exchange", "", "write each request to this directory and wait for its reply there, instead of calling -model")
	flags.StringVar(&runner.judgeDirectory, "judge-exchange", "", "the same for the judge's requests")
	flags.StringVar(&runner.repositoryDirectory, "repos", "", "a directory for the fetched repositories")
	flags.StringVar(&runner.server, "server", "https://github.com", "where to fetch them from")
	flags.StringVar(&runner.resultDirectory, "results", "", "a directory for each case's audit record and matches")
	policyPath := flags.String("config", "", "a policy file, for prices, a verifier and ceilings")
	only := flags.String("only", "", "the ids of the cases to run, separated by commas (default: all)")
	if err := flags.Parse(args); err != nil {
		return nil, nil, err
	}
	if models.Name == "" || models.Name == pipeline.NoModel || runner.repositoryDirectory == "" || flags.NArg() == 0 {
		return nil, nil, errors.New("usage: go run ./eval/quality -model PROVIDER:NAME -repos DIR CASES.json")
	}
	runner.judgeSpec = cmp.Or(runner.judgeSpec, models.Name)
	cases, err := readCases(flags.Args())
	err = errors.Join(err, models.Validate())
	if err == nil && *policyPath != "" {
		runner.request.Policy, err = policy.ReadFile(*policyPath)
	}
	if *only != "" {
		cases = slices.DeleteFunc(cases, func(c reviewCase) bool { return !slices.Contains(strings.Split(*only, ","), c.ID) })
	}
	return runner, cases, err
}
