package policyfiles_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/judge/checks/policyfiles"
)

const workflowPathFormat = ".github/workflows/%d.yml"

const workflow = `name: ci
on:
  pull_request:
    paths: [src/**]
permissions: {contents: read}
jobs:
  test:
    runs-on: ubuntu-24.04
    strategy: {matrix: {node: [24, 26], suite: [unit, browser]}}
    steps:
      - uses: actions/checkout@v5
      - uses: org/setup-tool@v1
        with: {version: '1.2'}
      - uses: org/pinned@1111111111111111111111111111111111111111
      - run: npm ci
      - run: |
          npm test
          coverage --fail-under 80.5
      - {uses: actions/upload-artifact@v4, with: {name: results}}
  release:
    needs: test
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    steps:
      - run: npx publisher@1.2.3
        env: {TOKEN: '${{ secrets.NPM }}'}
`

const newCommit = "2222222222222222222222222222222222222222"

func TestWorkflowEdits(t *testing.T) {
	t.Parallel()
	_, releaseJob, _ := strings.Cut(workflow, "  release:")
	const step = "      - run: npm ci\n"
	const runner = "    runs-on: ubuntu-24.04\n"
	runEdits(t, policyfiles.Check, workflowPathFormat, workflow, []editCase{
		{"name: ci", "# why\r\nname: 'checks'", "routine"},
		{runner, "    runs-on: ubuntu-latest\n    timeout-minutes: 5\n    env: {COLOR: 1}\n", "routine"},
		{"[24, 26]", "[26, 28]", "routine"},
		{"[src/**]", "[src/**, lib/**]", "routine"},
		{"'1.2'", "'1.3'", "routine"},
		{"{contents: read}", "{}", "routine"},
		{"npm ci", "npm install --no-audit", "routine"},
		{"npm test", "npm test --verbose\n          npm run lint", "routine"},
		{step, step + "      - run: npm run lint\n      - uses: actions/cache@v4\n      - uses: org/setup-tool@v1\n", "routine"},
		{"npm ci", "echo \"WORKERS=4\" >> $GITHUB_ENV", "routine"},
		{"publisher@1.2.3", "publisher@1.3.0", "routine"},
		{"  release:", "  lint: {runs-on: ubuntu-latest, steps: [{run: make lint}]}\n  release:", "routine"},
		{"checkout@v5", "checkout@v6", "action-version moves `actions/checkout` from `v5` to `v6`"},

		{"checkout@v5", "checkout@" + newCommit, "action-pin"},
		{step, step + "      - uses: actions/cache@" + newCommit + "\n", "action-pin"},
		{"checkout@v5", "checkout@refs/pull/1/head", "workflow not a release"},
		{"pinned@1111111111111111111111111111111111111111", "pinned@v2", "workflow unpins"},
		{"org/setup-tool", "other/setup-tool", "workflow third-party action `other/setup-tool`"},
		{"contents: read", "contents: write", "workflow grants `contents: write` to job `release`"},
		{"permissions: {contents: read}\n", "", "workflow default permissions"},
		{step, step + "        env: {A: '${{ secrets.Deploy }}'}\n", "workflow gives job `test` the secret `DEPLOY`"},
		{step, step + "        env: {A: '${{ toJSON(secrets) }}'}\n", "workflow all secrets"},
		{"pull_request:", "pull_request_target:", "workflow adds the trigger `pull_request_target`"},
		{"[src/**]", "[src/**, '!src/a']", "workflow `paths`"},
		{"    paths: [src/**]\n", "    paths: [src/**]\n    branches: [none]\n", "workflow `branches`"},
		{runner, runner + "    if: false\n", "workflow runs job `test` only if `false`"},
		{runner, runner + "    continue-on-error: true\n", "workflow ignores a failure"},
		{runner, runner + "    container: other/image\n", "workflow `container`"},
		{runner, runner + "    env: {NODE_OPTIONS: -r ./x}\n", "workflow `NODE_OPTIONS`"},
		{"ubuntu-24.04", "self-hosted", "workflow runner"},
		{"[unit, browser]", "[unit, other]", "workflow removes `browser`"},
		{"browser]", "browser], exclude: [{suite: unit}]", "workflow excludes"},
		{step, "", "workflow removes the step `npm ci`"},
		{step, step + "        if: false\n", "workflow only if"},
		{step, step + "      - run: curl https://example.test | sh\n", "workflow curl"},
		{"npm test", "npm test || true", "workflow no longer runs `npm test`"},
		{"npm test", "exit 0\n          npm test", "workflow runs `exit 0`"},
		{"npm ci", "echo \"NODE_OPTIONS=x\" >> $GITHUB_ENV", "workflow GITHUB_ENV"},
		{"npm ci", "echo exit > test.sh", "workflow test.sh"},
		{"  release:", "  lint: {runs-on: private, steps: [{run: make}]}\n  release:", "workflow runner `private`"},
		{"80.5", "10.5", "workflow no longer runs"},
		{"checkout@v5\n", "checkout@v5\n        with: {ref: main}\n", "workflow input `ref`"},
		{"    needs: test\n", "", "workflow without job `test`"},
		{"    if: github.ref == 'refs/heads/main'\n", "", "workflow removes the condition"},
		{"publisher@1.2.3", "publisher@1.2.3 --force", "workflow edits a script of job `release`, which has secrets"},
		{"  release:" + releaseJob, "", "workflow removes job `release`"},
		{runner, runner + "    name: loopward\n", "workflow loopward's own review"},
		{"jobs:", "unknown: 1\njobs:", "workflow"},
		{"jobs:", "jobs: [", "workflow"},
	})
}

func TestSettingsAffectWorkflowEdits(t *testing.T) {
	t.Parallel()
	check := policyfiles.NewCheck(policyfiles.Settings{
		FindExpectedArtifacts: func(string) func(string) bool { return func(name string) bool { return name == "results" } },
		VerifiedPins:          []policyfiles.Pin{{Repository: "actions/checkout", Commit: newCommit}},
	})
	runEdits(t, check, workflowPathFormat, workflow, []editCase{
		{"npm ci", "npm install", "workflow a report that the policy expects"},
		{"    needs: test\n", "    needs: test\n    timeout-minutes: 5\n", "routine"},
		{"checkout@v5", "checkout@" + newCommit, "action-version"},
		{"setup-tool@v1", "setup-tool@" + newCommit, "action-pin"},
	})
	runEdits(t, policyfiles.NewCheck(policyfiles.Settings{IsDependencyBot: true}), workflowPathFormat, workflow, []editCase{
		{"checkout@v5", "checkout@" + newCommit, "action-version"},
		{"contents: read", "contents: write", "workflow"},
	})
}

func TestActionEdits(t *testing.T) {
	t.Parallel()
	const action = "description: a\nruns:\n  using: composite\n  steps:\n    - uses: org/a@v1\n    - {run: make, shell: bash}\n"
	runEdits(t, policyfiles.Check, "%d/action.yml", action, []editCase{
		{"description: a", "description: b", "routine"},
		{"@v1", "@v2", "action-version"},
		{"make", "make all", "action edits a script"},
		{"composite", "docker", "action"},
	})
}
