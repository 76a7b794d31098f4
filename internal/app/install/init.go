package install

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/org/loopward/internal/app/evidence"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/policy"
)

// UpstreamRepository is the Action's repository as written in the templates.
const UpstreamRepository = "org/loopward"

// The workflow templates are plain YAML, so that users can also copy them unmodified.
//
//go:embed templates
var templates embed.FS

// templateData contains the repository-specific values for the templates.
type templateData struct {
	// Suites is empty if the repository has a policy, or no known kind of project.
	Suites []testSuite
	Job    testJob
	// Steps is the rendered evidence-steps.txt.
	Steps string
}

// newFile is a file that Init writes unless it exists.
type newFile struct{ path, content string }

// InitOptions select the Action that the workflows reference.
type InitOptions struct {
	// Repository is the Action's "owner/name".
	Repository string
	// Pin is a commit SHA or PinLatest. If it is empty, the workflows use the major version's tag.
	Pin string
}

// Init writes the missing workflow and policy files, and prints the remaining setup
// steps to out.
func Init(ctx context.Context, options InitOptions, out io.Writer) error {
	p, err := openProject(ctx)
	if err != nil {
		return err
	}
	defer p.close()
	ref, err := p.resolveActionRef(ctx, options)
	if err != nil {
		return err
	}
	actionReplacer := strings.NewReplacer(UpstreamRepository, options.Repository, "@"+majorTag+"\n", "@"+ref+"\n")

	data := templateData{Job: p.findTestJob()}
	if !p.hasYAMLFile(policy.Path) {
		data.Suites = p.detectTestSuites(ctx)
	}
	data.Steps, err = renderTemplate("evidence-steps.txt", data)
	if err != nil {
		return err
	}
	policyText, policyErr := renderTemplate("policy.yml", data)
	nextSteps, nextStepsErr := renderTemplate("next.txt", data)
	evidenceFiles, evidenceErr := listEvidenceFiles(data)
	gate, gateErr := templates.ReadFile("templates/loopward.yml")
	relay, relayErr := templates.ReadFile("templates/loopward-relay.yml")
	if err := errors.Join(policyErr, nextStepsErr, evidenceErr, gateErr, relayErr); err != nil {
		return err
	}
	files := []newFile{
		{workflowDir + "/loopward.yml", strings.Replace(string(gate), relayName+"]", relayName+p.formatReportWorkflows(data)+"]", 1)},
		{workflowDir + "/loopward-relay.yml", string(relay)},
		{policy.Path, policyText},
	}
	// Do not add a second gate workflow: it would double the cost of every review.
	if gates := findGateJobs(p.workflows); len(gates) > 0 {
		files[0].path = gates[0].getPath()
		if !gates[0].runsAfter(workflow{Name: relayName}) {
			files = slices.Delete(files, 1, 2)
		}
	}
	files = append(files, evidenceFiles...)
	for _, file := range files {
		message, err := p.createFile(file.path, actionReplacer.Replace(file.content))
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", file.path, err)
		}
		fmt.Fprintln(out, text.SanitizeLine(message))
	}
	if err := p.printIgnoredFiles(ctx, files, out); err != nil {
		return err
	}
	for line := range strings.Lines(actionReplacer.Replace(nextSteps)) {
		fmt.Fprintln(out, text.SanitizeLine(strings.TrimSuffix(line, "\n")))
	}
	return nil
}

// printIgnoredFiles names each of files that `git add --all` would omit, as under the ignore rule ".*".
func (p *project) printIgnoredFiles(ctx context.Context, files []newFile, out io.Writer) error {
	args := []string{"-C", p.repo.Root, "ls-files", "--others", "--ignored", "--exclude-standard", "--"}
	for _, file := range files {
		args = append(args, file.path)
	}
	ignoredPaths, err := p.repo.Run(ctx, args...)
	if err != nil {
		return fmt.Errorf("cannot check whether git ignores the written files: %w", err)
	}
	for line := range strings.Lines(ignoredPaths) {
		fmt.Fprintf(out, "Git ignores %s: add it with git add --force\n", text.SanitizeLine(strings.TrimSpace(line)))
	}
	return nil
}

// listEvidenceFiles returns the files that the commands of data.Suites need.
func listEvidenceFiles(data templateData) ([]newFile, error) {
	if len(data.Suites) == 0 {
		return nil, nil
	}
	var files []newFile
	ignoreRules := "# loopward evidence writes its commands' reports here.\n*\n!.gitignore\n"
	for _, suite := range data.Suites {
		if suite.supportFile == "" || strings.Contains(ignoreRules, suite.supportFile) {
			continue
		}
		content, err := templates.ReadFile("templates/" + suite.supportFile)
		if err != nil {
			return nil, err
		}
		ignoreRules += "!" + suite.supportFile + "\n"
		files = append(files, newFile{path.Join(evidence.OutputDirectory, suite.supportFile), string(content)})
	}
	files = append(files, newFile{path.Join(evidence.OutputDirectory, ".gitignore"), ignoreRules})
	if data.Job.ID != "" {
		return files, nil
	}
	content, err := renderTemplate("evidence-workflow.txt", data)
	return append(files, newFile{path.Join(workflowDir, data.Job.WorkflowFile), content}), err
}

func indentLines(width int, lines string) string {
	prefix := strings.Repeat(" ", width)
	return prefix + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n"+prefix)
}

func renderTemplate(name string, data templateData) (string, error) {
	var out strings.Builder
	t, err := template.New(name).Funcs(template.FuncMap{"indent": indentLines}).ParseFS(templates, "templates/"+name)
	if err == nil {
		err = t.Execute(&out, data)
	}
	return out.String(), err
}

// createFile writes content to name unless the file exists with a .yml or .yaml
// extension, and returns a status message.
func (p *project) createFile(name, content string) (string, error) {
	for _, existing := range []string{name, strings.TrimSuffix(name, ".yml") + ".yaml"} {
		if p.hasFile(existing) {
			return "Kept  " + existing + ", which exists", nil
		}
	}
	if err := p.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return "", err
	}
	file, err := p.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return "Wrote " + name, errors.Join(err, file.Close())
}

func (p *project) hasYAMLFile(name string) bool {
	return p.hasFile(name) || p.hasFile(strings.TrimSuffix(name, ".yml")+".yaml")
}

// formatReportWorkflows returns the quoted names of the workflows whose reports the
// policy expects, each preceded by a comma.
func (p *project) formatReportWorkflows(data templateData) (list string) {
	if len(data.Suites) > 0 {
		return ", " + strconv.Quote(data.Job.WorkflowName)
	}
	existing, _ := policy.Load(p)
	for _, w := range p.workflows {
		if slices.ContainsFunc(existing.Evidence.Reports, func(e reports.ExpectedReport) bool { return e.MatchesWorkflow(w.File) }) {
			list += ", " + strconv.Quote(w.Name)
		}
	}
	return list
}
