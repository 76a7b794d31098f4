package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// dependencyBots are the GitHub Apps that take a commit's SHA from the upstream release.
var dependencyBots = []string{"dependabot[bot]", "renovate[bot]", "pre-commit-ci[bot]"}

// GetFullLogin returns the login as REST spells it, with "[bot]" after a GitHub App's name.
func (u User) GetFullLogin() string {
	if u.Bot && !strings.HasSuffix(u.Login, "[bot]") {
		return u.Login + "[bot]"
	}
	return u.Login
}

// IsDependencyBot reports whether the user is Dependabot, Renovate or pre-commit.ci.
func (u User) IsDependencyBot() bool { return slices.Contains(dependencyBots, u.GetFullLogin()) }

// IsSignedByDependencyBot reports whether a dependency bot opened the pull
// request and authored all its commits, and GitHub signed each one. s may be nil.
func (s *Snapshot) IsSignedByDependencyBot() bool {
	if s == nil || s.Fork || !s.Author.IsDependencyBot() {
		return false
	}
	isUnverified := func(c Commit) bool { return !c.Signed || c.Author != s.Author.GetFullLogin() }
	isHead := func(c Commit) bool { return c.SHA == s.Head }
	return slices.ContainsFunc(s.Commits, isHead) && !slices.ContainsFunc(s.Commits, isUnverified)
}

// addAuthorTrigger does nothing without a pull request, since git's author field is not authenticated.
func (g *raisedGate) addAuthorTrigger(s *scope) {
	author := s.pr.Author
	matchesAuthor := func(pattern string) bool {
		return matchLogin(pattern, author.GetFullLogin()) || matchLogin(pattern, strings.TrimSuffix(author.Login, "[bot]"))
	}
	if s.Snapshot != nil && slices.ContainsFunc(g.rule.Authors, matchesAuthor) {
		g.addChangeTrigger(Trigger{Kind: TriggerAuthor, Detail: author.GetFullLogin()}, s.Change)
	}
}

// matchLogin ignores case. Only "*" is special in pattern, so "[bot]" is literal.
func matchLogin(pattern, login string) bool {
	matched, _ := path.Match(strings.ReplaceAll(normalizeLogin(pattern), "[", `\[`), strings.ToLower(login))
	return matched
}

func validateAuthors(patterns []string) error {
	for _, pattern := range patterns {
		login := normalizeLogin(pattern)
		if login == "" || strings.Trim(strings.TrimSuffix(login, "[bot]"), "abcdefghijklmnopqrstuvwxyz0123456789-_*") != "" {
			return fmt.Errorf(`authors: invalid login %q: expected a login in which * stands for any text, such as "*[bot]"`, pattern)
		}
	}
	return nil
}
