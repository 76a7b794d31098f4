package pipeline_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/reviewer/provider"
)

type brokenTree struct{}

func (brokenTree) Read(string) ([]byte, error) { panic("broken tree") }
func (brokenTree) Paths() ([]string, error)    { panic("broken tree") }

func newScriptedModels(reply provider.Scripted) pipeline.Models {
	return pipeline.Models{Name: reply.Name(), Open: func(string) (provider.Model, error) { return reply, nil }}
}

// The binary offers no way to cause a panic, so these go through Run.
func TestRunRecordsEveryFailureAsIncomplete(t *testing.T) {
	approve := newScriptedModels(func(provider.Request) (string, error) { return `{"findings": []}`, nil })
	for cause, injectFault := range map[string]func(*pipeline.Request, context.CancelFunc){
		"broken tree": func(r *pipeline.Request, _ context.CancelFunc) { r.Change.Before = brokenTree{} },
		"broken base": func(r *pipeline.Request, _ context.CancelFunc) { r.PolicyError = errors.New("broken base") },
		"interrupted": func(_ *pipeline.Request, cancel context.CancelFunc) { cancel() },
		"broken model": func(r *pipeline.Request, _ context.CancelFunc) {
			r.Models = newScriptedModels(func(provider.Request) (string, error) { panic("broken model") })
		},
		"not allowed": func(r *pipeline.Request, _ context.CancelFunc) {
			r.Models.Open = func(string) (provider.Model, error) { return nil, errors.New("not allowed") }
		},
	} {
		t.Run(cause, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c := changetest.FromFiles(t, testutil.Files{"a_test.go": "package a\n\nfunc TestA() {}\n"}, testutil.Files{"a_test.go": "package a\n\nfunc {\n"})
			request := pipeline.Request{Change: c, Models: approve, Mode: gate.Auto}
			request.Policy.Threshold = 0.2
			injectFault(&request, cancel)

			result := pipeline.Run(ctx, request)

			if shown := render.Terminal(result.Record, false); result.Record.Outcome != judge.Incomplete || !strings.Contains(shown, cause) {
				t.Errorf("got\n%s", shown)
			}
			if result.Clearance.Check(c.ID(), c.Head) == nil {
				t.Error("the change has a clearance")
			}
			if _, differences := result.Record.Replay(); len(differences) > 0 {
				t.Errorf("the record does not replay: %q", differences)
			}
		})
	}
}
