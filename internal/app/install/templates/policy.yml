# yaml-language-server: $schema=https://raw.githubusercontent.com/org/loopward/v1/docs/loopward.schema.json
#
# loopward reads this file from the base branch, so an edit counts once merged.
# Every key is optional. As it stands, the checks run alone, and critical and
# high findings block. Reference: https://github.com/org/loopward/blob/v1/docs/policy.md

## Have a model review too. Put its key in the secret LOOPWARD_API_KEY.
# model: anthropic:MODEL-NAME
# ceilings: {usd: 5} # for one pull request
# exclude: ["docs/**"] # the checks still read these

## Ask a person about changes of some kinds.
# gates:
#   migrations:
#     paths: ["**/migrations/**"]
#     permission: maintain

## Pass only with proof that the tests ran and passed, and that they test the change.
{{- if .Suites}}
evidence:
  commands:
{{- range .Suites}}
    - name: {{.Name}}
      run: {{printf "%q" .Run}}
{{- with .Directory}}
      paths: ["{{.}}/**"]
{{- end}}
{{- with .JUnit}}
      junit: "{{.}}"
{{- end}}
{{- with .Coverage}}
      coverage: "{{.}}"
{{- end}}
      base-code: true
{{- end}}
  reports:
    - {artifact: "loopward-evidence{{if .Job.HasMatrix}}-*{{end}}", workflow: {{.Job.WorkflowFile}}}
{{- else}}
# evidence:
#   commands:
#     - {name: tests, run: YOUR-TEST-COMMAND, base-code: true}
#   reports:
#     - {artifact: "loopward-evidence{{if .Job.HasMatrix}}-*{{end}}", workflow: {{if .Job.ID}}{{.Job.WorkflowFile}}{{else}}YOUR-WORKFLOW.yml{{end}}}
{{- end}}
