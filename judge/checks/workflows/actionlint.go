package workflows

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/judge/checks/internal/parsing"
)

// actionlint expands aliases and recurses on expressions, with no limits of its own.
const (
	maxWorkflowBytes     = 1 << 20
	maxWorkflowNodes     = 50_000
	maxWorkflowOperators = 50_000
)

// yamlKind is the problem kind for a workflow that is not valid YAML.
const yamlKind = "yaml"

var selfReferencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\buses["']?:\s+["']?)\$/`) })

// lintWorkflow runs actionlint's rules on content. It builds them itself, since
// actionlint's Linter looks for a project on disk and starts other linters.
func lintWorkflow(name string, source []byte, config *actionlint.Config) ([]*actionlint.Error, error) {
	steps := unknownSteps{keyByLine: map[int]string{}}
	err := parseWithinLimits(source, &steps)
	if syntaxErr, ok := errors.AsType[*parsing.SyntaxError](err); ok {
		return []*actionlint.Error{{Kind: yamlKind, Line: syntaxErr.Line, Message: "This workflow is not valid YAML: " + syntaxErr.Message + "."}}, nil
	} else if err != nil {
		return nil, err
	}
	// "$/" is the workflow's own repository, which actionlint knows only as "./".
	source = selfReferencePattern().ReplaceAll(source, []byte("$1./"))
	workflow, problems := actionlint.Parse(source)
	if workflow == nil {
		workflow, problems = actionlint.Parse(parsing.RewriteYAML12(source))
	}
	if workflow != nil {
		// With a nil project, these caches read no files.
		actions := actionlint.NewLocalActionsCache(nil, nil)
		reusableWorkflows := actionlint.NewLocalReusableWorkflowCache(nil, "", nil)
		rules := []actionlint.Rule{
			actionlint.NewRuleAction(actions), actionlint.NewRuleCredentials(), actionlint.NewRuleDeprecatedCommands(),
			actionlint.NewRuleEnvVar(), actionlint.NewRuleEvents(), actionlint.NewRuleExpression(actions, reusableWorkflows),
			actionlint.NewRuleGlob(), actionlint.NewRuleID(), actionlint.NewRuleIfCond(), actionlint.NewRuleJobNeeds(),
			actionlint.NewRuleMatrix(), actionlint.NewRulePermissions(), actionlint.NewRuleRunnerLabel(),
			actionlint.NewRuleShellName(), actionlint.NewRuleWorkflowCall(name, reusableWorkflows),
		}
		visitor := actionlint.NewVisitor()
		for _, rule := range rules {
			rule.SetConfig(config)
			visitor.AddPass(rule)
		}
		if err := visitor.Visit(workflow); err != nil {
			return nil, err
		}
		for _, rule := range rules {
			problems = append(problems, rule.Errs()...)
		}
	}
	seen := map[actionlint.Error]bool{}
	settings := config.PathConfigs(name)
	return slices.DeleteFunc(problems, func(p *actionlint.Error) bool {
		if steps.explainsProblem(p) {
			return true
		}
		if key := steps.keyByLine[p.Line]; key != "" && strings.HasPrefix(p.Message, missingCommandMessage) {
			p.Message = fmt.Sprintf("unexpected key %q for a step without \"run\" or \"uses\"", key)
		}
		isDuplicate := seen[*p] // once for each alias
		seen[*p] = true
		return isDuplicate || slices.ContainsFunc(settings, func(c actionlint.PathConfig) bool { return c.Ignore.Match(p) })
	}), nil
}

// parseWithinLimits validates the size and the YAML of source, and collects its unknown steps.
func parseWithinLimits(source []byte, steps *unknownSteps) error {
	operatorCount := 0
	for _, operator := range []string{"(", "[", ".", "!", "&&", "||", "==", "<", ">"} {
		operatorCount += bytes.Count(source, []byte(operator))
	}
	if len(source) > maxWorkflowBytes || operatorCount > maxWorkflowOperators {
		return fmt.Errorf("workflow exceeds the limit of %d MiB or %d operators, dots and brackets; split the file", maxWorkflowBytes>>20, maxWorkflowOperators)
	}
	return parsing.ParseYAML(source, func(document *yaml.Node) error {
		if countExpandedNodes(document, maxWorkflowNodes) > maxWorkflowNodes {
			return fmt.Errorf("workflow exceeds the limit of %d values after alias expansion", maxWorkflowNodes)
		}
		steps.collect(document, false)
		return nil
	})
}

// countExpandedNodes counts a tree's nodes with its aliases expanded. It
// stops soon after limit, which a recursive alias also reaches.
func countExpandedNodes(node *yaml.Node, limit int) int {
	size := 1
	if node.Alias != nil && limit > 0 {
		return size + countExpandedNodes(node.Alias, limit-size)
	}
	for _, child := range node.Content {
		if size > limit {
			break
		}
		size += countExpandedNodes(child, limit-size)
	}
	return size
}
