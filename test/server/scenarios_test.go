package server_test

import (
	"slices"
	"testing"

	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/scenario"
)

type driver struct {
	*replica
	login string
}

func (d driver) Login() string { return d.login }

func (d driver) Deliver(event fakegithub.Event) {
	d.deliverEvent(event)
	d.waitUntilIdle()
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	for name, database := range databaseEnvBuilders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario.Run(t, func(t *testing.T, stage scenario.Fixture) scenario.Driver {
				env := slices.Concat(buildAppEnv(t, stage.GitHub), buildModelEnv(stage.Model), []string{database(t)})
				return driver{startReplica(t, t.TempDir(), env), stage.GitHub.GetOrCreateApp("acme").Login}
			})
		})
	}
}
