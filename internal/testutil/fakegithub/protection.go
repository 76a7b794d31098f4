package fakegithub

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/go-github/v93/github"
)

// Protection is what a branch requires of a pull request.
type Protection struct {
	// Contexts are the required statuses and checks.
	Contexts []string
	// AppID, if non-zero, is the only App whose statuses and check runs satisfy Contexts.
	AppID int64
	// Ruleset makes this a ruleset, and not classic branch protection.
	Ruleset bool
}

// ProtectBranch replaces a branch's protection.
func (r *Repo) ProtectBranch(branch string, p Protection) {
	defer r.server.lock()()
	r.protection[branch] = p
}

// UnprotectBranch removes a branch's protection.
func (r *Repo) UnprotectBranch(branch string) {
	defer r.server.lock()()
	delete(r.protection, branch)
}

// IsMergeable reports whether GitHub would let the pull request merge now.
func (p *Pull) IsMergeable() bool {
	defer p.repo.server.lock()()
	return p.isOpen() && !p.draft && p.repo.satisfiesProtection(cmp.Or(p.trunk, p.base), p.head)
}

// satisfiesProtection reports whether sha passes all the required checks of branch.
func (r *Repo) satisfiesProtection(branch, sha string) bool {
	p := r.protection[branch]
	for _, name := range p.Contexts {
		var checkResults []bool
		if status := r.findLatestStatus(sha, name); status != nil {
			checkResults = append(checkResults, status.State == "success" && (p.AppID == 0 || p.AppID == status.appID))
		}
		for _, run := range filterLatestCheckRuns(r.listCheckRunsForCommit(sha)) {
			if run.Name == name && (p.AppID == 0 || p.AppID == run.appID) {
				checkResults = append(checkResults, slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion))
			}
		}
		if len(checkResults) == 0 || slices.Contains(checkResults, false) {
			return false
		}
	}
	return true
}

func init() {
	routes = append(routes,
		route{"GET /repos/{owner}/{repo}/branches/{branch}", "contents=read", getBranch},
		route{"GET /repos/{owner}/{repo}/rules/branches/{branch...}", "metadata=read", listRules},
	)
}

// renderRequiredChecks renders classic branch protection, which excludes rulesets.
func (p Protection) renderRequiredChecks() map[string]any {
	level := "everyone"
	if p.Ruleset || len(p.Contexts) == 0 {
		p = Protection{}
		level = "off"
	}
	return map[string]any{
		"enforcement_level": level, "contexts": append([]string{}, p.Contexts...),
		"checks": mapSlice(p.Contexts, func(name string) github.RequiredStatusCheck {
			return github.RequiredStatusCheck{Context: name, AppID: p.getRequiredAppID()}
		}),
	}
}

func (p Protection) getRequiredAppID() *int64 {
	if p.AppID == 0 {
		return nil
	}
	return &p.AppID
}

func (r *Repo) renderBranch(name string) map[string]any {
	p, protected := r.protection[name]
	return map[string]any{
		"name": name, "commit": github.RepositoryCommit{SHA: new(r.refs["refs/heads/"+name])}, "protected": protected,
		"protection": map[string]any{"enabled": protected && !p.Ruleset, "required_status_checks": p.renderRequiredChecks()},
	}
}

func getBranch(c *requestContext) response {
	if c.repo.refs["refs/heads/"+c.params["branch"]] == "" {
		return newErrorResponse(http.StatusNotFound, "Branch not found")
	}
	return newOKResponse(c.repo.renderBranch(c.params["branch"]))
}

func listRules(c *requestContext) response {
	p := c.repo.protection[c.params["branch"]]
	if !p.Ruleset {
		return newOKResponse([]any{})
	}
	checks := mapSlice(p.Contexts, func(name string) *github.RuleStatusCheck {
		return &github.RuleStatusCheck{Context: name, IntegrationID: p.getRequiredAppID()}
	})
	return newOKResponse([]map[string]any{{
		"type": "required_status_checks", "ruleset_source_type": "Repository", "ruleset_source": c.repo.FullName, "ruleset_id": 1,
		"parameters": github.RequiredStatusChecksRuleParameters{RequiredStatusChecks: checks},
	}})
}
