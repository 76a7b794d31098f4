package setup_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

func TestInitPinsTheActionByCommit(t *testing.T) {
	t.Parallel()
	gh := fakegithub.New(t)
	upstream := gh.CreateRepo("org/loopward", nil)
	upstream.MakePublic()
	runInit := func(flag string) (*testutil.Repo, testutil.CommandResult) {
		repo := testutil.NewRepo(t, nil)
		cmd := testutil.NewCommand(t, repo.Dir, "init", flag)
		cmd.Env = append(cmd.Env, gh.Env()...)
		return repo, testutil.Run(t, cmd)
	}
	for flag, expected := range map[string]string{"--pin": "has no tag v1", "--pin=v1.2.3": "40 hexadecimal digits"} {
		repo, out := runInit(flag)
		assertOutput(t, out, 2, expected)
		if written := repo.RunGit("status", "--porcelain"); written != "" {
			t.Errorf("%s wrote %s", flag, written)
		}
	}

	upstream.SetTag("v1.9.0", "main")
	release := upstream.Push("main", testutil.Files{"version": "1.10.0"})
	upstream.SetTag("v1.10.0", release)
	upstream.SetTag("v1", release)
	upstream.SetTag("v1.11.0-rc.1", upstream.Push("main", testutil.Files{"version": "1.11.0"}))
	for flag, ref := range map[string]string{"--pin": release + " # v1.10.0\n", "--pin=" + strings.ToUpper(release): release + "\n"} {
		repo, out := runInit(flag)
		assertOutput(t, out, 0, "uses: org/loopward/setup@"+ref)
		if workflow := readFile(t, repo.Dir, gateFile); !strings.Contains(workflow, "uses: org/loopward@"+ref) {
			t.Errorf("%s wrote:\n%s", flag, workflow)
		}
		lintWorkflows(t, repo.Dir)
	}
}
