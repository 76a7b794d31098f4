package review_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/judge"
)

func TestPullRequestReviewIsReadOnly(t *testing.T) {
	t.Parallel()
	gh := fakegithub.New(t)
	repo := gh.CreateRepo("acme/widgets", testutil.Files{"README.md": "Widgets\n"})
	pr := repo.OpenPull(fakegithub.PullOptions{Author: "author", Files: filesWithSecret})
	clone := testutil.NewRepo(t, nil)
	clone.RunGit("remote", "add", "origin", gh.URL+"/acme/widgets.git")
	runReview := func(dir, name string) testutil.CommandResult {
		cmd := testutil.NewCommand(t, dir, "review", "--format", "json", name)
		cmd.Env = append(append(cmd.Env, gh.Env()...), "GITHUB_TOKEN="+gh.CreateUserToken("maintainer"))
		return testutil.Run(t, cmd)
	}

	byURL := expect.Verdict(t, runReview(t.TempDir(), fmt.Sprintf("%s/acme/widgets/pull/%d/files", gh.URL, pr.Number)), judge.Blocked)
	byNumber := expect.Verdict(t, runReview(clone.Dir, fmt.Sprint(pr.Number)), judge.Blocked)

	if byURL.Subject != byNumber.Subject || byURL.Subject.Number != pr.Number {
		t.Errorf("got %+v and %+v", byURL.Subject, byNumber.Subject)
	}
	for _, request := range gh.Requests(fakegithub.KindAPI) {
		if request.Method != http.MethodGet && !strings.HasSuffix(request.Path, "/graphql") {
			t.Errorf("wrote to GitHub: %s %s", request.Method, request.Path)
		}
	}
	for name, cause := range map[string]string{"http://127.0.0.1:9/acme/widgets/pull/1": "GITHUB_SERVER_URL", "99": "#99"} {
		if out := runReview(clone.Dir, name); out.ExitCode != judge.ExitUsage || !strings.Contains(out.Stderr, cause) {
			t.Errorf("%s: got %+v", name, out)
		}
	}
}
