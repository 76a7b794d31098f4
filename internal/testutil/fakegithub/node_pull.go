package fakegithub

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

func (p *Pull) getGraphQLState() string {
	if p.mergeCommit != "" {
		return "MERGED"
	}
	return strings.ToUpper(p.getState())
}

func (c *requestContext) newIssueNode(i *Issue) node {
	return node{
		"__typename": "Issue", "number": i.Number, "url": i.URL(), "title": i.title, "body": i.body, "state": strings.ToUpper(i.getState()),
		"author": c.newActorNode(i.author), "authorAssociation": authorAssociation,
		"createdAt": i.createdAt, "updatedAt": i.updatedAt,
		"repository": func(arguments) any { return c.newRepoNode(i.repo) },
		"labels":     newListResolver(i.labels, newLabelNode),
		"comments":   newListResolver(i.comments, c.newCommentNode),
	}
}

// newLabelNode omits updatedAt, which is unrelated to when the label was applied.
func newLabelNode(name string) node { return node{"name": name, "updatedAt": nil} }

func (c *requestContext) newPullNode(p *Pull) node {
	r := p.repo
	n := c.newIssueNode(p.Issue)
	maps.Copy(n, node{
		"__typename": "PullRequest", "state": p.getGraphQLState(), "isDraft": p.draft, "isCrossRepository": p.fork,
		"lastEditedAt": toTimestamp(p.editedAt), "headRefName": p.branch, "headRefOid": p.head, "baseRefOid": p.baseSHA, "baseRefName": p.base,
		"baseRef": c.requirePermission(r, "contents=read", func(arguments) any { return node{"target": c.newCommitNode(r, r.resolveRevision(p.base))} }),
		"commits": c.requirePermission(r, "contents=read", func(args arguments) any {
			return paginateConnection(args, p.listCommits(), func(entry logEntry) node { return node{"commit": c.newCommitNode(r, entry.sha)} })
		}),
		"closingIssuesReferences": c.requirePermission(r, "issues=read", func(args arguments) any { return paginateConnection(args, p.listClosingIssues(), c.newIssueNode) }),
		"reviews": func(args arguments) any {
			reviews := filterSlice(p.reviews, func(review *Review) bool { return args.matchesFilter("states", review.State) })
			return paginateConnection(args, reviews, func(review *Review) node { return c.newReviewNode(r, review) })
		},
		"reviewThreads": newListResolver(p.inlineComments, func(i *InlineComment) node { return c.newThreadNode(p, i) }),
		"timelineItems": func(args arguments) any {
			items := filterSlice(p.timeline, func(item timelineItem) bool { return args.matchesFilter("itemTypes", formatItemType(item.kind)) })
			return paginateConnection(args, items, func(item timelineItem) node { return c.newTimelineItemNode(r, item) })
		},
	})
	return n
}

var (
	closingKeywordPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)`)
	})
	camelCaseBoundaryPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z])([A-Z])`) })
)

// listClosingIssues returns the issues that the description links with a closing keyword.
func (p *Pull) listClosingIssues() (issues []*Issue) {
	for _, match := range closingKeywordPattern().FindAllStringSubmatch(p.body, -1) {
		number, _ := strconv.Atoi(match[1])
		if i := p.repo.findIssue(number); i != nil && i.pull == nil && p.base == defaultBranch {
			issues = append(issues, i)
		}
	}
	return issues
}

// formatItemType converts "LabeledEvent" to "LABELED_EVENT".
func formatItemType(kind string) string {
	return strings.ToUpper(camelCaseBoundaryPattern().ReplaceAllString(kind, "${1}_$2"))
}

// graphQLReactionNames maps reactions' names in REST to those in GraphQL.
var graphQLReactionNames = map[string]string{
	"+1": "THUMBS_UP", "-1": "THUMBS_DOWN", "laugh": "LAUGH", "hooray": "HOORAY",
	"confused": "CONFUSED", "heart": "HEART", "rocket": "ROCKET", "eyes": "EYES",
}

func (c *requestContext) newCommentNode(comment *Comment) node {
	return node{
		"__typename": "IssueComment", "fullDatabaseId": formatBigInt(comment.ID), "url": comment.URL(), "body": comment.Body,
		"author": c.newActorNode(comment.Author), "authorAssociation": authorAssociation,
		"createdAt": comment.CreatedAt, "updatedAt": comment.getUpdateTime(), "editor": c.newActorNode(comment.Editor), "lastEditedAt": toTimestamp(comment.EditedAt),
		"reactionGroups": c.newReactionGroupsResolver(comment.Reactions),
	}
}

func (c *requestContext) newReactionGroupsResolver(reactions []Reaction) func(arguments) any {
	return func(arguments) any {
		return mapSlice(slices.Sorted(maps.Keys(graphQLReactionNames)), func(content string) node {
			return node{"content": graphQLReactionNames[content], "viewerHasReacted": slices.Contains(reactions, Reaction{c.principal.login, content})}
		})
	}
}

func (c *requestContext) newReviewNode(r *Repo, review *Review) node {
	return node{
		"__typename": "PullRequestReview", "fullDatabaseId": formatBigInt(review.ID), "state": review.State, "body": review.Body,
		"author": c.newActorNode(review.Author), "authorAssociation": authorAssociation, "editor": nil, "lastEditedAt": nil,
		"createdAt": review.SubmittedAt, "submittedAt": review.SubmittedAt, "commit": c.newCommitNode(r, review.Commit),
	}
}

func (c *requestContext) newTimelineItemNode(r *Repo, item timelineItem) node {
	n := node{"__typename": item.kind, "createdAt": item.createdAt, "actor": c.newActorNode(item.actor)}
	switch item.kind {
	case "LabeledEvent":
		n["label"] = newLabelNode(item.label)
	case "AssignedEvent":
		n["assignee"] = c.newActorNode(item.author)
	case "CommentDeletedEvent":
		n["deletedCommentAuthor"] = c.newActorNode(item.author)
	case "HeadRefForcePushedEvent":
		n["beforeCommit"] = c.newCommitNode(r, item.beforeSHA)
		n["afterCommit"] = c.newCommitNode(r, item.afterSHA)
	}
	return n
}
