// Package server_test drives "loopward serve", as a process, against the fake
// GitHub and the fake model.
package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/internal/testutil/testdb"
)

// deployment is a server and a fake GitHub organisation that has the App installed.
type deployment struct {
	*replica
	t     testing.TB
	gh    *fakegithub.Server
	app   *fakegithub.App
	repo  *fakegithub.Repo
	model *fakemodel.Server
	dir   string
	env   []string
	// eventCursor is the number of events that were delivered or dropped.
	eventCursor int
}

// buildAppEnv returns the environment variables for the fake GitHub's App, with no model.
func buildAppEnv(t testing.TB, gh *fakegithub.Server) []string {
	app := gh.GetOrCreateApp("acme")
	key := filepath.Join(t.TempDir(), "app.pem")
	if err := os.WriteFile(key, app.Key, 0o600); err != nil {
		t.Fatal(err)
	}
	return append(gh.Env(), fmt.Sprint("LOOPWARD_APP_ID=", app.ID), "LOOPWARD_PRIVATE_KEY_FILE="+key,
		"LOOPWARD_WEBHOOK_SECRET="+fakegithub.WebhookSecret)
}

func buildModelEnv(model *fakemodel.Server) []string {
	return append(model.Env(), "LOOPWARD_MODEL="+fakemodel.Spec, "LOOPWARD_BASE_URL="+model.URL)
}

func buildPostgresEnv(t testing.TB) string {
	return "LOOPWARD_DATABASE_URL=" + testdb.CreatePostgresSchema(t)
}

// databaseEnvBuilders return a LOOPWARD_DATABASE_URL assignment for an empty database.
var databaseEnvBuilders = map[string]func(testing.TB) string{
	"sqlite":   func(testing.TB) string { return "LOOPWARD_DATABASE_URL=" },
	"postgres": buildPostgresEnv,
}

func runOnEachDatabase(t *testing.T, test func(t *testing.T, database string)) {
	t.Parallel()
	for name, database := range databaseEnvBuilders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, database(t))
		})
	}
}

// newDeployment starts a server whose fake model reports lines that contain "BUG".
func newDeployment(t testing.TB, env ...string) *deployment {
	s := &deployment{t: t, gh: fakegithub.New(t), model: fakemodel.New(t, fakemodel.Flag("BUG")), dir: t.TempDir()}
	s.app = s.gh.GetOrCreateApp("acme")
	s.repo = s.gh.CreateRepo("acme/widgets", testutil.Files{"README.md": "Widgets\n"})
	s.env = slices.Concat(buildAppEnv(t, s.gh), buildModelEnv(s.model), env)
	s.startServer()
	return s
}

// startServer starts or restarts the server on the deployment's data directory.
func (s *deployment) startServer(env ...string) {
	s.replica = startReplica(s.t, s.dir, slices.Concat(s.env, env))
}

// takePendingEvents returns the undelivered events and advances eventCursor.
func (s *deployment) takePendingEvents() []fakegithub.Event {
	events := s.gh.Events()[s.eventCursor:]
	s.eventCursor += len(events)
	return events
}

func (s *deployment) deliverPendingEvents() {
	s.t.Helper()
	for _, event := range s.takePendingEvents() {
		s.deliverEvent(event)
	}
}

// deliverUntilIdle delivers events, including those that the server causes, until none is
// pending and the queue is empty.
func (s *deployment) deliverUntilIdle() {
	s.t.Helper()
	for s.waitUntilIdle(); s.eventCursor < len(s.gh.Events()); s.waitUntilIdle() {
		s.deliverPendingEvents()
	}
}

// openPull opens a pull request that adds one line of code.
func openPull(repo *fakegithub.Repo, line string) *fakegithub.Pull {
	return repo.OpenPull(fakegithub.PullOptions{Files: buildSourceFiles(line)})
}

func buildSourceFiles(line string) testutil.Files { return testutil.Files{"app.py": line + "\n"} }

// openGatedPull opens a pull request that triggers the policy gate.
func openGatedPull(repo *fakegithub.Repo) *fakegithub.Pull {
	return repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{".github/CODEOWNERS": "* @maintainer\n"}})
}

// expectStatus waits until the server is idle, then checks the status state and that the
// sticky comment contains phrases.
func (s *deployment) expectStatus(pull *fakegithub.Pull, state string, phrases ...string) {
	s.t.Helper()
	s.deliverUntilIdle()
	if actual := pull.Status("loopward"); actual.State != state || (state != "" && actual.Creator != s.app.Login) {
		s.t.Fatalf("the status is %q by %q (%s), expected %q", actual.State, actual.Creator, actual.Description, state)
	}
	for _, phrase := range phrases {
		if comments := pull.ListCommentsByAuthor(s.app.Login); len(comments) == 0 || !strings.Contains(comments[0].Body, phrase) {
			s.t.Errorf("the sticky comment lacks %q: %+v", phrase, comments)
		}
	}
}

func (s *deployment) expectModelCalls(expectedCount int) {
	s.t.Helper()
	if actual := len(s.model.Take()); actual != expectedCount {
		s.t.Errorf("the model got %d calls, expected %d", actual, expectedCount)
	}
}

func getLastCheckRun(pull *fakegithub.Pull) fakegithub.CheckRun {
	runs := pull.CheckRuns()
	return runs[len(runs)-1]
}
