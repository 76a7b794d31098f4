package setup

import "net/url"

// manifest describes the App for GitHub to register.
type manifest struct {
	Name         string            `json:"name"`
	URL          string            `json:"url"`
	Hook         webhookConfig     `json:"hook_attributes"`
	RedirectURL  string            `json:"redirect_url"`
	CallbackURLs []string          `json:"callback_urls"`
	Public       bool              `json:"public"`
	Permissions  map[string]string `json:"default_permissions"`
	Events       []string          `json:"default_events"`
}

type webhookConfig struct {
	URL string `json:"url"`
}

func newManifest(name string, server *url.URL, redirect string) manifest {
	return manifest{
		Name:         name,
		URL:          server.String(),
		Hook:         webhookConfig{URL: server.JoinPath("webhook").String()},
		RedirectURL:  redirect,
		CallbackURLs: []string{server.JoinPath("login").String()},
		Permissions: map[string]string{
			"actions":       "read",  // reports in artifacts
			"checks":        "write", // the audit check run and its buttons
			"contents":      "read",  // the change and the policy
			"issues":        "write", // creating the label, comment events and linked issues
			"members":       "read",  // team approvers
			"merge_queues":  "read",  // merge group events
			"metadata":      "read",  // collaborator permissions
			"pull_requests": "write", // comments, reviews and labels
			"statuses":      "write", // the verdict
		},
		Events: []string{"check_run", "issue_comment", "merge_group", "pull_request", "pull_request_review", "pull_request_review_comment", "workflow_run"},
	}
}
