package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v93/github"
)

// RequiredCheck is a required status check. Branch protection identifies its source
// App by AppID, and a ruleset by IntegrationID.
type RequiredCheck struct {
	Context       string
	AppID         int64 `json:"app_id"`
	IntegrationID int64 `json:"integration_id"`
}

// BranchRules combines the requirements of branch protection and of the active
// rulesets.
type BranchRules struct {
	Checks        []RequiredCheck
	HasMergeQueue bool
}

// GetRequiredAppIDs returns the source App id of each required check called name. An
// id below 1 accepts any App.
func (r BranchRules) GetRequiredAppIDs(name string) (appIDs []int64) {
	for _, check := range r.Checks {
		if strings.EqualFold(check.Context, name) {
			appIDs = append(appIDs, cmp.Or(check.AppID, check.IntegrationID))
		}
	}
	return appIDs
}

// GetBranchRules uses the two endpoints that need no admin permission. It declares
// its own response types, because go-github's omit the branch's protection and fail on
// unknown rule types.
func (c *Client) GetBranchRules(ctx context.Context, repo Repo, branch string) (rules BranchRules, err error) {
	getJSON := func(path string, target any) (*rest.Response, error) {
		request, err := c.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s", repo, path), nil)
		if err != nil {
			return nil, err
		}
		return c.api.Do(request, target)
	}
	var branchResponse struct {
		Protection struct {
			Required struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
				Checks   []RequiredCheck
			} `json:"required_status_checks"`
		}
	}
	if _, err := getJSON("branches/"+url.PathEscape(branch), &branchResponse); err != nil {
		return rules, WrapError(err, "reading the branch "+branch, "contents: read")
	}
	if required := branchResponse.Protection.Required; required.Level != "off" {
		rules.Checks = required.Checks
		for _, name := range required.Contexts {
			if len(rules.GetRequiredAppIDs(name)) == 0 {
				rules.Checks = append(rules.Checks, RequiredCheck{Context: name})
			}
		}
	}

	for page := 1; page != 0; {
		var activeRules []struct {
			Type       string
			Parameters struct {
				Checks []RequiredCheck `json:"required_status_checks"`
			}
		}
		response, err := getJSON(fmt.Sprintf("rules/branches/%s?per_page=100&page=%d", url.PathEscape(branch), page), &activeRules)
		if hasErrorMessage(err, "Upgrade to") {
			break // the billing plan does not include rulesets
		} else if err != nil {
			return rules, WrapError(err, "reading the rulesets of "+branch, "metadata: read")
		}
		for _, rule := range activeRules {
			rules.Checks = append(rules.Checks, rule.Parameters.Checks...)
			rules.HasMergeQueue = rules.HasMergeQueue || rule.Type == "merge_queue"
		}
		page = response.NextPage
	}
	return rules, nil
}
