package reconciler

import (
	"context"
	"strings"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
)

// copilotAppLogin is github.CopilotLogin as GraphQL names it.
const copilotAppLogin = "copilot-swe-agent[bot]"

// listContributions returns who, besides the author, pushed to pull or asked an agent for it.
// Listing the pushes costs a request, so they are omitted unless needsPushes is true.
func listContributions(ctx context.Context, client *github.Client, pull *github.Pull, needsPushes bool) ([]gate.Contribution, error) {
	var pushes []github.Push
	if needsPushes {
		var err error
		pushes, err = listPushes(ctx, client, pull)
		if err != nil {
			return nil, err
		}
	}
	for _, login := range listAgentRequesters(pull) {
		pushes = append(pushes, github.Push{Login: login})
	}
	var contributions []gate.Contribution
	for _, push := range pushes {
		if push.Login != "" && !isBotLogin(push.Login) && !strings.EqualFold(push.Login, pull.Author.Login) {
			contributions = append(contributions, gate.Contribution(push))
		}
	}
	return contributions, nil
}

// listPushes infers the pushes from commit authors and force-push events where the
// branch's activity is not available, as in a fork.
func listPushes(ctx context.Context, client *github.Client, pull *github.Pull) ([]github.Push, error) {
	if !pull.Fork {
		pushes, err := client.ListPushes(ctx, pull)
		if !github.IsNotFound(err) {
			return pushes, err
		}
	}
	var pushes []github.Push
	previousSHA := ""
	for _, commit := range pull.Commits {
		pushes = append(pushes, github.Push{Login: commit.Author, Before: previousSHA, After: commit.SHA})
		previousSHA = commit.SHA
	}
	for _, event := range pull.Events {
		if event.After.SHA != "" {
			pushes = append(pushes, github.Push{Login: event.Actor.Login, Before: event.Before.SHA, After: event.After.SHA})
		}
	}
	return pushes, nil
}

// listAgentRequesters returns the co-authors of bots' commits, and the users whom
// Copilot assigned to its pull request. That is how agents name their requester.
func listAgentRequesters(pull *github.Pull) []string {
	var logins []string
	for _, commit := range pull.Commits {
		if isBotLogin(commit.Author) {
			logins = append(logins, commit.CoAuthors...)
		}
	}
	for _, assignment := range pull.Assignments {
		if assignment.Actor.Login == copilotAppLogin {
			logins = append(logins, assignment.Assignee.Login)
		}
	}
	return logins
}

func isBotLogin(login string) bool {
	return strings.HasSuffix(login, "[bot]") || login == github.CopilotLogin
}
