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
)

const policyPath = ".github/loopward.yml"

func TestApproveButtonEnforcesCommandPermissions(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		pull := openGatedPull(s.repo)
		s.expectStatus(pull, "pending")
		previous := getLastCheckRun(pull)
		pull.Push(testutil.Files{".github/CODEOWNERS": "* @author\n"})
		s.expectStatus(pull, "pending")
		s.model.Take()

		s.repo.PressButton(previous, "maintainer", "approve")
		for _, login := range []string{"author", "triager", "helper[bot]"} {
			s.repo.PressButton(getLastCheckRun(pull), login, "approve")
		}
		s.expectStatus(pull, "pending")
		s.repo.PressButton(getLastCheckRun(pull), "maintainer", "approve")
		s.expectStatus(pull, "success")

		// GitHub has no API for past button presses, so the press must survive the restart.
		s.kill()
		s.startServer()
		pull.EditBody("Another description.")
		s.expectStatus(pull, "success")
		s.expectModelCalls(0)
	})
}

func TestRetryButtonRerunsIncompleteReview(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	s.model.Set(fakemodel.Fail(401, "bad key"))
	pull := openPull(s.repo, "x = 1")
	s.expectStatus(pull, "error")
	s.model.Set(fakemodel.Approve())
	s.repo.PressButton(getLastCheckRun(pull), "stranger", "retry")
	s.expectStatus(pull, "error")
	s.repo.PressButton(getLastCheckRun(pull), "writer", "retry")
	s.expectStatus(pull, "success")
}

const teamPolicy = `
gates:
  security:
    always: true
    teams: [acme/security]
`

func TestOrganisationPolicyAppliesWithoutRepositoryPolicy(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	s.gh.SetTeamMembers("acme/security", "writer")
	s.gh.CreateRepo("acme/.github", testutil.Files{policyPath: teamPolicy})

	pull := openPull(s.repo, "x = 1")
	s.expectStatus(pull, "pending", "security")
	pull.AddReview("maintainer", fakegithub.Approved)
	s.expectStatus(pull, "pending")
	pull.AddReview("writer", fakegithub.Approved)
	s.expectStatus(pull, "success")

	s.expectStatus(openPull(s.gh.CreateRepo("acme/own-rules", testutil.Files{policyPath: "# The defaults.\n"}), "x = 1"), "success")
}

func TestOrganisationPolicyErrorPreventsSuccess(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	s.gh.CreateRepo("acme/.github", testutil.Files{"loopward.yml": teamPolicy})
	stop := s.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if strings.HasPrefix(r.Path, "/repos/acme/.github/") {
			return &fakegithub.Fault{}
		}
		return nil
	})
	pull := openPull(s.repo, "x = 1")
	s.deliverPendingEvents()
	s.waitForLog(`"result":"failed"`)
	if state := pull.Status("loopward").State; state == "success" {
		t.Fatal("status = success, expected a non-success state while the policy is unreadable")
	}
	stop()
	s.expectStatus(pull, "pending", "security")
}

func TestTokensAndMirrorsAreScopedPerRepository(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	other := s.gh.CreateRepo("acme/gadgets", nil)
	s.expectStatus(openPull(s.repo, "x = 1"), "success")
	s.expectStatus(openPull(other, "x = 2"), "success")

	var scopes, expected []string
	for _, r := range s.gh.Requests(fakegithub.KindAPI) {
		if strings.HasSuffix(r.Path, "/access_tokens") && r.Status == 201 {
			scopes = append(scopes, strings.TrimSpace(string(r.Body)))
		}
	}
	for _, repo := range []*fakegithub.Repo{s.repo, other} {
		expected = append(expected, fmt.Sprintf(`{"repository_ids":[%d]}`, repo.ID))
		if _, err := os.Stat(filepath.Join(s.dir, "loopward-data/git", fmt.Sprint(repo.ID), "objects")); err != nil {
			t.Error(err)
		}
	}
	if !slices.Equal(scopes, expected) {
		t.Errorf("token scopes = %q, expected %q", scopes, expected)
	}
}

func TestServerEnforcesOwnerAllowlist(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	s.app.InstallOnAccount("other", fakegithub.DefaultScopes())
	pull := openPull(s.gh.CreateRepo("other/things", nil), "x = 1")
	s.expectStatus(pull, "")
	s.expectModelCalls(0)
	s.waitForLog("LOOPWARD_ALLOWED_OWNERS")

	s.kill()
	s.startServer("LOOPWARD_ALLOWED_OWNERS=acme, Other")
	pull.EditBody("Once more.")
	s.expectStatus(pull, "success")
}

func TestServerEnforcesModelAllowlist(t *testing.T) {
	t.Parallel()
	s := newDeployment(t, "LOOPWARD_ALLOWED_MODELS=openai:small")
	for i, c := range []struct{ policy, state, called string }{
		{"# Nothing.", "success", "fake"},
		{"model: openai:small", "success", "small"},
		{"model: openai:expensive", "error", ""},
		{"fallback: openai:expensive", "error", ""},
		{"verifier: openai:expensive", "error", ""},
	} {
		pull := openPull(s.gh.CreateRepo(fmt.Sprint("acme/r", i), testutil.Files{policyPath: c.policy}), "x = 1")
		s.expectStatus(pull, c.state)
		called := ""
		for _, call := range s.model.Take() {
			called += call.Model
		}
		if called != c.called {
			t.Errorf("%s: called %q, expected %q", c.policy, called, c.called)
		}
		if c.state == "error" {
			s.expectStatus(pull, c.state, "does not allow the model")
		}
	}
}

func TestDailyTokenCapPersistsAcrossRestart(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		const limit = 100_000
		s := newDeployment(t, database, fmt.Sprint("LOOPWARD_DAILY_TOKENS=", limit), "LOOPWARD_ALLOWED_OWNERS=*")
		s.model.Set(func(call fakemodel.Call) fakemodel.Reply {
			return fakemodel.Reply{Body: fmt.Sprintf(
				`{"choices":[{"finish_reason":"stop","message":{"content":%q}}],"usage":{"prompt_tokens":%d,"completion_tokens":1}}`,
				fakemodel.Approve()(call).Text, limit-1000)}
		})
		s.expectStatus(openPull(s.repo, "x = 1"), "success")
		s.expectModelCalls(1)

		s.kill()
		s.startServer()
		s.expectStatus(openPull(s.repo, "x = 2"), "error", "daily cap")
		s.expectModelCalls(0)

		s.app.InstallOnAccount("other", fakegithub.DefaultScopes())
		s.expectStatus(openPull(s.gh.CreateRepo("other/things", nil), "x = 3"), "success")
	})
}
