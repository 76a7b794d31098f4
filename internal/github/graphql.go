package github

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

//go:embed queries/*.graphql
var queryFiles embed.FS

// queryVariables are a query's arguments.
type queryVariables map[string]any

func (r Repo) addQueryVariables(vars queryVariables) queryVariables {
	vars["owner"] = r.Owner
	vars["name"] = r.Name
	return vars
}

type graphQLError struct {
	Type, Message string
	// Path mixes field names and list indexes.
	Path []any
}

func (e *graphQLError) Error() string { return e.Message }

func (e *graphQLError) hasPathField(field string) bool { return slices.Contains(e.Path, any(field)) }

// getRequiredPermission returns the permission that the field in e.Path requires, or fallback.
func (e *graphQLError) getRequiredPermission(fallback string) string {
	switch {
	case e.hasPathField("status"):
		return "statuses: read"
	case e.hasPathField("commits"), e.hasPathField("baseRef"), e.hasPathField("defaultBranchRef"), e.hasPathField("settings"):
		return "contents: read"
	}
	return fallback
}

// isOptionalField reports whether the verdict is correct without the field in e.Path. Any other
// missing field fails the query, because it could contain a veto.
func (e *graphQLError) isOptionalField() bool {
	return e.hasPathField("checkSuites") || e.hasPathField("closingIssuesReferences")
}

// runQuery runs the query in queries/<name>.graphql and decodes its repository.
func (c *Client) runQuery(ctx context.Context, name string, vars queryVariables, repository any) error {
	document, err := queryFiles.ReadFile("queries/" + strings.ToLower(name) + ".graphql")
	if err != nil {
		return err
	}
	req, err := c.api.NewRequest(ctx, http.MethodPost, c.graphQLURL, struct {
		Name      string         `json:"operationName"`
		Query     string         `json:"query"`
		Variables queryVariables `json:"variables,omitempty"`
	}{name, string(document), vars})
	if err != nil {
		return err
	}
	var response struct {
		Data *struct {
			Viewer     struct{ Login string }
			Repository json.RawMessage
		}
		Errors []*graphQLError
	}
	resp, err := c.api.Do(req, &response)
	if err != nil {
		return err
	}
	for _, e := range response.Errors {
		if e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT" {
			return &RateLimitError{ResetAt: resp.Rate.Reset.Time}
		}
		if !e.isOptionalField() {
			return e
		}
	}
	if response.Data == nil {
		return fmt.Errorf("GraphQL response from %s has no data field: check GITHUB_API_URL", c.graphQLURL)
	}
	c.recordViewer(response.Data.Viewer.Login)
	if response.Data.Repository == nil {
		return nil
	}
	return json.Unmarshal(response.Data.Repository, repository)
}

// connection is one page of a list.
type connection[T any] struct {
	TotalCount int
	PageInfo   struct {
		HasPreviousPage, HasNextPage bool
		StartCursor, EndCursor       string
	}
	Nodes []T
}

// User is a GitHub actor. Login is empty for a deleted account.
type User struct {
	// Login ends in "[bot]" for an App, as it does in the REST API.
	Login string
	Bot   bool
}

func (u User) String() string { return cmp.Or(u.Login, "a deleted account") }

// IsCopilot reports whether u is Copilot's coding agent, whose GraphQL login differs from CopilotLogin.
func (u User) IsCopilot() bool { return u.Login == "copilot-swe-agent[bot]" }

// UnmarshalJSON decodes a GraphQL Actor and appends the "[bot]" suffix that GraphQL omits.
// The suffix distinguishes an App from a user with the same name.
func (u *User) UnmarshalJSON(data []byte) error {
	var actor struct {
		Type  string `json:"__typename"`
		Login string
	}
	if err := json.Unmarshal(data, &actor); err != nil {
		return err
	}
	*u = User{Login: actor.Login, Bot: actor.Type == "Bot"}
	if u.Bot {
		u.Login = strings.TrimSuffix(u.Login, "[bot]") + "[bot]"
	}
	return nil
}
