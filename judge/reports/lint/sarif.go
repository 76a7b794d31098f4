package lint

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// These types declare only the SARIF 2.1.0 fields that this package reads. A library's
// full model of 200,000 results takes several times the memory.
type (
	sarifResult struct {
		RuleID, Level, Kind, BaselineState string
		RuleIndex                          *int
		Rule                               struct{ ID string }
		Message                            struct{ Text, Markdown string }
		Suppressions                       []struct{ Status string }
		Locations                          [1]struct {
			PhysicalLocation struct {
				ArtifactLocation sarifLocation
				Region           struct{ StartLine, EndLine int }
			}
		}
	}
	sarifLocation struct {
		URI, URIBaseID string
		Index          *int
	}
	sarifComponent struct {
		Name  string
		Rules []struct {
			ID                   string
			DefaultConfiguration struct{ Level string }
		}
	}
	sarifInvocation struct {
		ExecutionSuccessful                                        *bool
		ToolExecutionNotifications, ToolConfigurationNotifications []struct {
			Level   string
			Message struct{ Text string }
		}
	}
	sarifRun struct {
		tool struct {
			Driver     sarifComponent
			Extensions []sarifComponent
		}
		artifacts   []struct{ Location sarifLocation }
		baseURIs    map[string]sarifLocation
		invocations []sarifInvocation
		// references contains the rule index and location of each result. They are resolved
		// after the run is read, because its fields may be in any order.
		references []sarifReferences
	}
	sarifReferences struct {
		ruleIndex *int
		location  sarifLocation
	}
)

func (r *Report) readRun(s jsonStream) error {
	var run sarifRun
	firstIndex := len(r.results)
	hasResults := false
	err := s.forEachField(func(name string) error {
		switch name {
		case "results":
			hasResults = true
			present, err := s.forEachItem(func() error { return r.readResult(s, &run) })
			if err == nil && !present {
				return errors.New("SARIF field results is null: the linter did not start its analysis; see its log")
			}
			return err
		case "tool":
			return s.Decode(&run.tool)
		case "artifacts":
			return s.Decode(&run.artifacts)
		case "originalUriBaseIds":
			return s.Decode(&run.baseURIs)
		case "invocations":
			return s.Decode(&run.invocations)
		}
		return s.Decode(&discardedValue{})
	})
	if err != nil {
		return err
	}
	for _, invocation := range run.invocations {
		if ok := invocation.ExecutionSuccessful; ok != nil && !*ok {
			return fmt.Errorf("tool %q failed to run (executionSuccessful is false); see the linter's log", run.tool.Driver.Name)
		}
		for _, notification := range slices.Concat(invocation.ToolExecutionNotifications, invocation.ToolConfigurationNotifications) {
			if notification.Level == "error" {
				r.incompleteReason = describeFailureLine(notification.Message.Text)
			}
		}
	}
	if !hasResults && !slices.ContainsFunc(run.invocations, func(i sarifInvocation) bool { return i.ExecutionSuccessful != nil }) {
		return errors.New("a SARIF run has no results field, which means that nothing was analyzed")
	}
	run.resolveReferences(r.results[firstIndex:])
	return nil
}

func (r *Report) readResult(s jsonStream, run *sarifRun) error {
	var decoded sarifResult
	if err := s.Decode(&decoded); err != nil {
		return err
	}
	suppressed := len(decoded.Suppressions) > 0 && !slices.ContainsFunc(decoded.Suppressions, func(s struct{ Status string }) bool {
		return s.Status == "rejected" || s.Status == "underReview"
	})
	if suppressed || decoded.BaselineState == "absent" || decoded.Kind == "pass" || decoded.Kind == "notApplicable" {
		return nil
	}
	location := decoded.Locations[0].PhysicalLocation
	res := result{
		code: cmp.Or(decoded.RuleID, decoded.Rule.ID), message: cmp.Or(decoded.Message.Text, decoded.Message.Markdown),
		line: location.Region.StartLine, endLine: location.Region.EndLine,
	}
	if decoded.Level != "" {
		res.severity = parseSeverity(decoded.Level)
	} else if decoded.Kind != "" && decoded.Kind != "fail" {
		res.severity = parseSeverity("none")
	}
	run.references = append(run.references, sarifReferences{decoded.RuleIndex, location.ArtifactLocation})
	return r.addResult(res)
}

// resolveReferences sets the tool and path of each result, and uses the rule's default
// level if the result has no severity.
func (run *sarifRun) resolveReferences(results []result) {
	driver := run.tool.Driver
	levels := map[string]string{}
	for _, component := range append(run.tool.Extensions, driver) {
		for _, rule := range component.Rules {
			levels[rule.ID] = rule.DefaultConfiguration.Level
		}
	}
	for i, reference := range run.references {
		res := &results[i]
		if n := reference.ruleIndex; res.code == "" && n != nil && 0 <= *n && *n < len(driver.Rules) {
			res.code = driver.Rules[*n].ID
		}
		res.tool = driver.Name
		res.path = run.resolveURI(reference.location)
		res.severity = cmp.Or(res.severity, parseSeverity(cmp.Or(levels[res.code], "warning")))
	}
}

func (run *sarifRun) resolveURI(location sarifLocation) string {
	const maxBaseDepth = 8 // base URIs can form a cycle
	if n := location.Index; location.URI == "" && n != nil && 0 <= *n && *n < len(run.artifacts) {
		location = run.artifacts[*n].Location
	}
	uri := location.URI
	for range maxBaseDepth {
		location = run.baseURIs[location.URIBaseID]
		if location.URI == "" || uri == "" || uri[0] == '/' || strings.HasPrefix(uri, "file:") {
			break
		}
		uri = strings.TrimSuffix(location.URI, "/") + "/" + uri
	}
	// A file: URI is decoded later, as in any format. Some tools do not encode at all.
	if decoded, err := url.PathUnescape(uri); err == nil && !strings.HasPrefix(uri, "file:") {
		return decoded
	}
	return uri
}
