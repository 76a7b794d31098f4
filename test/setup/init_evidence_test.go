package setup_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/policy"
)

func readWrittenPolicy(t *testing.T, repo *testutil.Repo) policy.Policy {
	t.Helper()
	p, err := policy.ReadFile(filepath.Join(repo.Dir, policy.Path))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestInitConfiguresEachKindOfProject(t *testing.T) {
	t.Parallel()
	for expectedRun, files := range map[string]testutil.Files{
		"go test -coverpkg":            {"go.mod": "module m\n"},
		"python -m pytest --cov":       {"pyproject.toml": "[project]\n", "tests/test_a.py": ""},
		"uv run":                       {"pyproject.toml": "pytest", "uv.lock": ""},
		"vitest run":                   {"package.json": `{"devDependencies": {"vitest": "4"}}`},
		"yarn run jest":                {"package.json": `{"scripts": {"test": "jest"}}`, "yarn.lock": ""},
		"cargo llvm-cov":               {"Cargo.toml": ""},
		"./mvnw -B":                    {"pom.xml": "", "mvnw": ""},
		"-I .loopward/jacoco.gradle":   {"build.gradle.kts": ""},
		"bundle exec ruby .loopward/r": {"Gemfile": `gem "rspec"`},
		"dotnet test":                  {"Shop.sln": ""},
		"cd services/api && ":          {"services/api/go.mod": "module m\n"},
	} {
		t.Run(expectedRun, func(t *testing.T) {
			repo := testutil.NewRepo(t, files)
			assertOutput(t, repo.RunLoopward("init"), 0, "Wrote .github/workflows/loopward-evidence.yml")
			lintWorkflows(t, repo.Dir)
			commands := readWrittenPolicy(t, repo).Evidence.Commands
			if len(commands) != 1 || !strings.Contains(commands[0].Run, expectedRun) || !commands[0].BaseCode || commands[0].Coverage == "" {
				t.Errorf("got %+v", commands)
			}
			if !strings.Contains(readFile(t, repo.Dir, gateFile), `"loopward evidence"]`) {
				t.Error("the gate does not follow the evidence workflow")
			}
		})
	}
}

func TestInitSuggestsOnlyCommandsThatExist(t *testing.T) {
	t.Parallel()
	for makefile, expected := range map[string]bool{"all:\n": false, "all:\ntest: all\n": true} {
		repo := testutil.NewRepo(t, testutil.Files{"Makefile": makefile})
		assertOutput(t, repo.RunLoopward("init"), 0)
		if written := readFile(t, repo.Dir, policy.Path); strings.Contains(written, "make test") != expected {
			t.Errorf("%q: got %s", makefile, written)
		}
	}
}

func TestInitSelectsTheLinuxRunsOfTheTestJob(t *testing.T) {
	t.Parallel()
	const matrixWorkflow = "name: Main\non: pull_request\njobs:\n  check:\n    strategy: {matrix: {os: [windows-latest, ubuntu-latest]}}\n" +
		"    runs-on: ${{ matrix.os }}\n    steps:\n      - run: go test ./...\n"
	repo := testutil.NewRepo(t, testutil.Files{
		"go.mod": "module m\n", ".github/workflows/main.yml": matrixWorkflow,
		".github/workflows/a-test.yml":   strings.Replace(testsWorkflow, "Unit tests", "Mutation tests", 1),
		".github/workflows/b-test.yml":   strings.Replace(testsWorkflow, "ubuntu", "windows", 1),
		".github/workflows/ci-style.yml": strings.Replace(testsWorkflow, "cargo test", "gofmt -l .", 1),
	})
	out := repo.RunLoopward("init")
	assertOutput(t, out, 0, `the job "check" in .github/workflows/main.yml`, "if: runner.os == 'Linux'", "loopward-evidence-${{ strategy.job-index }}")
	steps := regexp.MustCompile(`(?s)\n       - uses: .*?\n\n`).FindString(out.Stdout)
	repo.WriteFiles(testutil.Files{".github/workflows/main.yml": matrixWorkflow + strings.ReplaceAll(steps, "\n       ", "\n      ")})
	lintWorkflows(t, repo.Dir)
	if report := readWrittenPolicy(t, repo).Evidence.Reports[0]; report.Workflow != "main.yml" || !report.MatchesArtifact("loopward-evidence-1") {
		t.Errorf("got %+v", report)
	}
}

func TestInitSkipsLintJobsAndJobsAllowedToFail(t *testing.T) {
	t.Parallel()
	const header = "on: pull_request\njobs:\n"
	for _, script := range []string{"pytest", "pip install tox && tox -e py"} {
		steps := "    runs-on: ubuntu-latest\n    steps:\n      - run: " + script + "\n"
		repo := testutil.NewRepo(t, testutil.Files{
			"pyproject.toml": "pytest",
			".github/workflows/checks.yml": header + "  build:\n    runs-on: ubuntu-latest\n    steps:\n" +
				"      - run: python -m pip install tox\n      - run: tox -e lint\n",
			".github/workflows/main.yml": header + "  build:\n    strategy: {matrix: {python: ['3.13', '3.14']}}\n" + steps +
				"  next:\n    continue-on-error: true\n" + steps,
		})
		assertOutput(t, repo.RunLoopward("init"), 0, `the job "build" in .github/workflows/main.yml`)
	}
}

func TestInitNamesTheFilesThatGitIgnores(t *testing.T) {
	t.Parallel()
	for ignoreRules, expectedCount := range map[string]int{".*\n!.gitignore\n": 5, "/.loopward/\n": 1, "*.log\n": 0} {
		repo := testutil.NewRepo(t, testutil.Files{"go.mod": "module m\n", ".gitignore": ignoreRules})
		out := repo.RunLoopward("init")
		assertOutput(t, out, 0)
		if count := strings.Count(out.Stdout, "add it with git add --force"); count != expectedCount {
			t.Errorf("%q: got %d ignored files, expected %d:\n%s", ignoreRules, count, expectedCount, out.Stdout)
		}
	}
}

func TestWrittenGoCommandRuns(t *testing.T) {
	t.Parallel()
	repo := testutil.NewRepo(t, testutil.Files{"api/go.mod": "module m\n\ngo 1.27\n", "api/a.go": "package a\n\nfunc Get() int { return 1 }\n"})
	assertOutput(t, repo.RunLoopward("init"), 0)
	repo.Commit(nil)
	repo.RunGit("switch", "-qc", "topic")
	repo.Commit(testutil.Files{
		"api/a.go":      "package a\n\nfunc Get() int { return 2 }\n",
		"api/a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestGet(t *testing.T) {\n\tif Get() != 2 {\n\t\tt.Fail()\n\t}\n}\n",
	})
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	cmd := testutil.NewCommand(t, repo.Dir, "evidence")
	cmd.Env = append(cmd.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS="+os.Getenv("GOFLAGS"), "GOPROXY=off")
	assertOutput(t, testutil.Run(t, cmd), 0, "1 test fails without this change", "Coverage: 1 of 1 changed line")
	if status := repo.RunGit("status", "--porcelain"); status != "" {
		t.Errorf("the command left files that git does not ignore: %s", status)
	}
}
