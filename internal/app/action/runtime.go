package action

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// This file contains all runner interfaces, so that a library such as
// sethvargo/go-githubactions can replace it.

// maxSummaryBytes is the size limit above which the runner discards a step summary.
const maxSummaryBytes = 1 << 20

// getInput returns the action.yml input name. The environment variable retains hyphens.
func getInput(name string) string {
	return strings.TrimSpace(os.Getenv("INPUT_" + strings.ToUpper(name)))
}

func setOutput(name, value string) error {
	delimiter := rand.Text()
	return appendToEnvFile("GITHUB_OUTPUT", fmt.Sprintf("%s<<%s\n%s\n%s\n", name, delimiter, value, delimiter))
}

func addSummary(markdown string) error { return appendToEnvFile("GITHUB_STEP_SUMMARY", markdown) }

func appendToEnvFile(variable, content string) error {
	if os.Getenv(variable) == "" {
		return nil
	}
	file, err := os.OpenFile(os.Getenv(variable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// writeAnnotation shows a message on the run's page, as an "error" or a "warning".
func writeAnnotation(level, message string) {
	fmt.Printf("::%s title=loopward::%s\n", level, escapeData(message))
}

// annotateFinding shows a finding beside its line in the pull request's diff.
func annotateFinding(level string, f judge.Finding) {
	escapeProperty := func(s string) string { return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(s)) }
	fmt.Printf("::%s file=%s,line=%d,title=%s::%s\n", level, escapeProperty(f.Path), max(f.Line, 1), escapeProperty(f.Rule), escapeData(f.Message))
}

// escapeData escapes s for a workflow command. text.SanitizeLine has already escaped line
// breaks.
func escapeData(s string) string { return strings.ReplaceAll(text.SanitizeLine(s), "%", "%25") }
