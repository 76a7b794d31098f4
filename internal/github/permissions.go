package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// getJSON decodes the response to a GET of path, for endpoints whose go-github types or errors
// omit fields.
func (c *Client) getJSON(ctx context.Context, path string, result any) error {
	req, err := c.api.NewRequest(ctx, http.MethodGet, path, nil)
	if err == nil {
		_, err = c.api.Do(req, result)
	}
	return err
}

// ErrPermissionsUnreadable means that the token's user lacks push access, which reading other
// users' permissions requires.
var ErrPermissionsUnreadable = errors.New("the token cannot read collaborator permissions: push access is required")

// GetPermission returns login's role in repo: admin, maintain, write, triage, read or none. A
// custom role maps to its base role.
func (c *Client) GetPermission(ctx context.Context, repo Repo, login string) (string, error) {
	var response struct {
		Permission string
		Role       string `json:"role_name"`
		User       struct {
			Permissions struct{ Maintain, Triage bool }
		}
	}
	err := c.getJSON(ctx, fmt.Sprintf("repos/%s/collaborators/%s/permission", repo, url.PathEscape(login)), &response)
	switch {
	case IsNotFound(err):
		return "none", nil
	case hasErrorMessage(err, "Must have push access"):
		return "", ErrPermissionsUnreadable
	case response.Permission == "write" && (response.Role == "maintain" || response.User.Permissions.Maintain):
		return "maintain", nil
	case response.Permission == "read" && (response.Role == "triage" || response.User.Permissions.Triage):
		return "triage", nil
	}
	return response.Permission, WrapError(err, "reading the permission of "+login, "metadata: read")
}

// ErrUnreadableTeam means that a team does not exist or is hidden from the token.
var ErrUnreadableTeam = errors.New("the token cannot read the team")

// IsTeamMember reports whether login is an active member of team, in the form "org/slug".
func (c *Client) IsTeamMember(ctx context.Context, team, login string) (bool, error) {
	org, slug, _ := strings.Cut(team, "/")
	org = url.PathEscape(org)
	slug = url.PathEscape(slug)
	membership, _, err := c.api.Teams.GetTeamMembershipBySlug(ctx, org, slug, url.PathEscape(login))
	if IsNotFound(err) {
		// HTTP 404 means "not a member" only if the token can read the team.
		_, _, err = c.api.Teams.GetTeamBySlug(ctx, org, slug)
	}
	if IsNotFound(err) || getStatusCode(err) == http.StatusForbidden {
		return false, ErrUnreadableTeam
	}
	return membership.GetState() == "active", WrapError(err, "reading the team "+team, "members: read")
}

// IsBranchProtected reports whether branch has branch protection, or a ruleset that restricts
// direct pushes. GitHub's "protected" field is also true for a ruleset that only forbids
// force-pushes.
func (c *Client) IsBranchProtected(ctx context.Context, repo Repo, branch string) (bool, error) {
	var response struct {
		Protected  bool
		Protection struct{ Enabled bool }
	}
	err := c.getJSON(ctx, fmt.Sprintf("repos/%s/branches/%s", repo, url.PathEscape(branch)), &response)
	if err != nil || !response.Protected || response.Protection.Enabled {
		return response.Protected, WrapError(err, "reading the branch "+branch, "contents: read")
	}
	var rules []struct{ Type string }
	err = c.getJSON(ctx, fmt.Sprintf("repos/%s/rules/branches/%s?per_page=100", repo, url.PathEscape(branch)), &rules)
	// If no ruleset applies, the branch has classic branch protection.
	restrictsPushes := len(rules) == 0
	for _, rule := range rules {
		restrictsPushes = restrictsPushes || slices.Contains([]string{"required_status_checks", "pull_request", "merge_queue", "update"}, rule.Type)
	}
	return restrictsPushes && err == nil, WrapError(err, "reading the rules of "+branch, "metadata: read")
}
