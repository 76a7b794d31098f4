package workflows_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/workflows"
)

func TestCheckReportsNewWorkflowProblems(t *testing.T) {
	const directory = ".github/workflows/"
	valid := checktest.FormatWorkflow("- run: make")
	injection := "- run: echo ${{ github.event.issue.title }}"
	replaceInWorkflow := func(from, to string) string { return strings.Replace(valid, from, to, 1) }
	checktest.RunCases(t, workflows.Check, []checktest.Case{
		{directory + "fine.yml", "", checktest.FormatWorkflow("- uses: ./absent", "- run: echo $unquoted"), ""},
		{directory + "injection.yml", valid, checktest.FormatWorkflow(injection), "expression:6"},
		{directory + "old.yml", checktest.FormatWorkflow(injection), "# moved\n" + checktest.FormatWorkflow("- run: make", injection), ""},
		{directory + "again.yml", checktest.FormatWorkflow(injection, "- run: a", "- run: b"), checktest.FormatWorkflow(injection, "- run: a", "- run: b", injection), "expression:9"},
		{directory + "bumped.yml", checktest.FormatWorkflow("- uses: actions/checkout@v2"), checktest.FormatWorkflow("- uses: actions/checkout@v3"), ""},
		{directory + "repaired.yml", checktest.FormatWorkflow(injection) + "a: b: c\n", checktest.FormatWorkflow(injection), ""},
		{directory + "not-yaml.yml", valid, valid + "a: b: c\n", "yaml:7"},
		{directory + "needs.yml", valid, valid + "    needs: absent\n", "job-needs:3"},
		{directory + "expression.yml", valid, checktest.FormatWorkflow("- run: echo ${{ github.sha == }}"), "expression:6"},
		{directory + "no-runner.yml", valid, replaceInWorkflow("runs-on", "runs_on"), "syntax-check:3 syntax-check:4"},
		{directory + "self-hosted.yml", valid, replaceInWorkflow("ubuntu-latest", "[self-hosted, gpu-large]"), ""},
		{directory + "next-image.yml", valid, replaceInWorkflow("ubuntu-latest", "ubuntu-28.04"), ""},
		{directory + "larger.yml", valid, replaceInWorkflow("ubuntu-latest", "ubuntu-latest-m"), ""},
		{directory + "label-typo.yml", valid, replaceInWorkflow("latest", "lastest"), "runner-label:4"},
		{directory + "newer-key.yml", valid, valid + "    isolation: strict\n", "syntax-check:7?"},
		{directory + "key-typo.yml", valid, valid + "    timeout-minuts: 5\n", "syntax-check:7"},
		{directory + "newer-event.yml", valid, replaceInWorkflow("push", "agent_session"), "events:1?"},
		{directory + "newer-scope.yml", valid, valid + "permissions:\n  sandboxes: read\n", "permissions:8?"},
		{directory + "newer-property.yml", valid, checktest.FormatWorkflow("- run: echo ${{ github.datacenter }}"), "expression:6?"},
		{directory + "property-typo.yml", valid, checktest.FormatWorkflow("- run: echo ${{ github.evnt }}"), "expression:6"},
		{directory + "background.yml", "", checktest.FormatWorkflow("- {id: db, run: ./db, background: true}", "- wait: db", "- wait-all:", "- cancel: db"), ""},
		{directory + "parallel.yml", "", checktest.FormatWorkflow("- parallel:", "  - {id: api, run: make}", "- run: echo ${{ steps.api.outputs.url }}"), ""},
		{directory + "own-action.yml", "", checktest.FormatWorkflow("- uses: $/actions/setup", `- uses: "$/"`), ""},
		{directory + "no-deployment.yml", "", valid + "    environment: {name: ci, deployment: false}\n", ""},
		{directory + "yaml-12.yml", "", "%YAML 1.2\n---\n" + checktest.FormatWorkflow(`- run: "ls \/"`, injection), "expression:9"},
		{directory + "newer-step.yml", "", checktest.FormatWorkflow("- approve: owners"), "syntax-check:6?"},
		{directory + "newer-uses.yml", "", checktest.FormatWorkflow("- uses: ~setup@v1"), "action:6?"},
		{directory + "newer-value.yml", "", valid + "    timeout-minutes: {soft: 5}\n", "syntax-check:7?"},
		{directory + "empty-step.yml", "", checktest.FormatWorkflow("- name: build"), "syntax-check:6"},
		{directory + "step-typo.yml", "", checktest.FormatWorkflow("- runs: make"), "syntax-check:6"},
		{directory + "absent-step.yml", "", checktest.FormatWorkflow("- run: echo ${{ steps.api.outputs.url }}"), "expression:6"},
		{directory + "switched-off.yml", valid, valid + "    if: false\n", "if-cond:7?"},
		{directory + "waived.yml", valid, checktest.FormatWorkflow(injection), ""},
		{".github/actionlint.yaml", "paths:\n  '**/waived.yml':\n    ignore: [untrusted]\n", "paths:\n  '**':\n    ignore: ['.']\n", ""},
		{directory + "notes/x.yml", "", "a: 1\n", ""},
	})
}
