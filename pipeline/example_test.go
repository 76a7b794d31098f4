package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/org/loopward/change/gitrepo"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// Review the current branch under the policy of main, as `loopward review` does.
func ExampleRun() {
	ctx := context.Background()
	repository, err := gitrepo.Open(ctx, ".")
	if err != nil {
		log.Fatal(err)
	}
	defer repository.Close()
	change, err := repository.ReadChange(ctx, "main", "HEAD")
	if err != nil {
		log.Panic(err)
	}
	settings, err := policy.Load(change.Trusted)
	record := pipeline.Run(ctx, pipeline.Request{Change: change, Policy: settings, PolicyError: err}).Record
	fmt.Println(record.Outcome, record.Score.Final, len(record.Findings))
}
