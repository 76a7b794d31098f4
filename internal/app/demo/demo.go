// Package demo runs a small synthetic change through the real pipeline, with a scripted model
// and no network access.
package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/app/review"
	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/reviewer/provider"
)

// Run executes the demo steps in a temporary repository, which it keeps for inspection.
func Run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "loopward-demo-")
	if err != nil {
		return err
	}
	if err := createRepository(ctx, dir); err != nil {
		return err
	}
	fmt.Println("A SCRIPTED model stands in for a real one. All else is the real pipeline, offline.")
	model := newScriptedModel()
	var runDirectory string
	for i, step := range demoSteps {
		fmt.Printf("\n== %d. %s\n\n", i+1, step.description)
		if err := writeFiles(dir, step.files); err != nil {
			return err
		}
		var record *audit.Record
		record, runDirectory, err = runReview(ctx, dir, model, step.approve)
		if err != nil {
			return err
		}
		if err := console.PrintRecord(record, console.Text); err != nil {
			return err
		}
	}
	fmt.Printf("\nEvery attempt, finding and decision is in the audit:\n  %s\nRecompute the verdict offline:\n  loopward replay %s\n", filepath.Join(runDirectory, "audit.md"), runDirectory)
	return nil
}

func runReview(ctx context.Context, dir string, model provider.Model, releaseGate bool) (*audit.Record, string, error) {
	options := review.Options{
		Dir: dir, Base: "main",
		Models:   pipeline.Models{Name: model.Name(), Open: func(string) (provider.Model, error) { return model, nil }},
		Progress: func(e audit.Event) { fmt.Println("·", e.Message) },
	}
	if releaseGate {
		options.Ask = func(g gate.Gate, _ []judge.Finding) gate.Answer {
			return gate.Answer{Gate: g.Name, Login: "the demo", Release: true}
		}
	}
	return review.Review(ctx, options)
}

func createRepository(ctx context.Context, dir string) error {
	if err := writeFiles(dir, baseFiles); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"add", "--all"},
		{"-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "commit", "--quiet", "--message=Start a shop"},
		{"switch", "--quiet", "--create", "discounts"},
	} {
		cmd := exec.CommandContext(ctx, "git", args...)
		// Ignore the user's git configuration, such as hooks and commit signing.
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("creating the demo repository: git %s: %w %s", strings.Join(args, " "), err, out)
		}
	}
	return nil
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
