// Package setup_test runs init and doctor as a new user would.
package setup_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rhysd/actionlint"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/policy"
)

const (
	gateFile         = ".github/workflows/loopward.yml"
	relayFile        = ".github/workflows/loopward-relay.yml"
	testsFile        = ".github/workflows/unit.yaml"
	testsWorkflow    = "name: Unit tests\non: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: cargo test\n"
	policyWithReport = "evidence:\n  reports:\n    - {artifact: lint, workflow: unit.yaml}\n"
)

func readFile(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func assertOutput(t *testing.T, out testutil.CommandResult, expectedExitCode int, expectedTexts ...string) {
	t.Helper()
	output := out.Stdout + out.Stderr
	if out.ExitCode != expectedExitCode {
		t.Fatalf("exit code %d, expected %d:\n%s", out.ExitCode, expectedExitCode, output)
	}
	for _, part := range expectedTexts {
		if !strings.Contains(output, part) {
			t.Errorf("%q is missing from:\n%s", part, output)
		}
	}
}

func lintWorkflows(t *testing.T, dir string) {
	t.Helper()
	linter, err := actionlint.NewLinter(io.Discard, &actionlint.LinterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	problems, err := linter.LintDir(filepath.Join(dir, ".github/workflows"), nil)
	if err != nil || len(problems) > 0 {
		t.Errorf("actionlint: %v %v", problems, err)
	}
}

func TestInitDetectsProjectAndPrintsValidSteps(t *testing.T) {
	t.Parallel()
	repo := testutil.NewRepo(t, testutil.Files{"Cargo.toml": "", "src/lib.rs": "", testsFile: testsWorkflow, ".github/workflows/docs.yml": strings.Replace(testsWorkflow, "Unit tests", "Docs", 1)})
	out := testutil.Run(t, testutil.NewCommand(t, filepath.Join(repo.Dir, "src"), "init"))
	assertOutput(t, out, 0, "Wrote "+gateFile, "Wrote "+relayFile, "Wrote "+policy.Path, "Require the status", `the job "test" in `+testsFile, "cargo-llvm-cov", "AGENTS.md")

	// Follow the printed instructions: paste the workflow steps and uncomment the policy
	// examples.
	steps := regexp.MustCompile(`(?s)\n       - uses: .*?\n\n`).FindAllString(out.Stdout, 1)[0]
	repo.WriteFiles(testutil.Files{testsFile: testsWorkflow + strings.ReplaceAll(steps, "\n       ", "\n      ")})
	lintWorkflows(t, repo.Dir)
	written := readFile(t, repo.Dir, policy.Path)
	if p, err := policy.Parse("as written", []byte(written)); err != nil || p.Model != "" || len(p.Gates) > 0 {
		t.Errorf("%+v, %v", p, err)
	}
	_, examples, _ := strings.Cut(written, "\n\n")
	p, err := policy.Parse("uncommented", []byte(strings.ReplaceAll(examples, "\n# ", "\n")))
	if err != nil || p.Evidence.Commands[0].Name != "cargo" || p.Evidence.Reports[0].Workflow != "unit.yaml" {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestInitKeepsExistingFilesAndReadsPolicy(t *testing.T) {
	t.Parallel()
	repo := testutil.NewRepo(t, testutil.Files{".github/loopward.yaml": policyWithReport, relayFile: testsWorkflow, testsFile: testsWorkflow})
	assertOutput(t, repo.RunLoopward("init"), 0, "Kept  .github/loopward.yaml", "Kept  "+relayFile)
	if got := repo.RunGit("status", "--porcelain"); got != "?? "+gateFile {
		t.Errorf("init changed:\n%s", got)
	}
	if !strings.Contains(readFile(t, repo.Dir, gateFile), `workflows: [loopward relay, "Unit tests"]`) {
		t.Error("the gate does not follow the workflow whose report the policy expects")
	}
}

func TestInitKeepsExistingGateWorkflow(t *testing.T) {
	t.Parallel()
	repo := testutil.NewRepo(t, testutil.Files{testsFile: testsWorkflow + "      - uses: acme/loopward@v1\n"})
	assertOutput(t, repo.RunLoopward("init"), 0, "Kept  "+testsFile)
	if got := repo.RunGit("status", "--porcelain"); got != "?? "+policy.Path {
		t.Errorf("init changed:\n%s", got)
	}
}

func TestInitWritesOnlyInsideARepository(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	assertOutput(t, testutil.Run(t, testutil.NewCommand(t, outside, "init")), 2, "not in a git repository")
	repo := testutil.NewRepo(t, nil)
	if err := os.Symlink(outside, filepath.Join(repo.Dir, ".github")); err != nil {
		t.Fatal(err)
	}
	assertOutput(t, repo.RunLoopward("init"), 2, "cannot write")
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("init wrote %v", entries)
	}
}

func TestOwnWorkflowsMatchTemplates(t *testing.T) {
	t.Parallel()
	root := testutil.FindModuleRoot(t)
	newRepo := testutil.NewRepo(t, nil)
	assertOutput(t, newRepo.RunLoopward("init"), 0)
	for _, name := range []string{gateFile, relayFile} {
		header, _, _ := strings.Cut(readFile(t, root, name), "steps:")
		if !strings.HasPrefix(readFile(t, newRepo.Dir, name), header) {
			t.Errorf("%s differs from its template before its steps", name)
		}
	}
	if _, err := policy.ReadFile(filepath.Join(root, policy.Path)); err != nil {
		t.Error(err)
	}
	lintWorkflows(t, root)
}
