package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (c *requestContext) newQueryNode() node {
	return node{
		// viewer is the only field in which a bot's login keeps its "[bot]" suffix.
		"viewer": node{"__typename": "User", "login": c.principal.login},
		"repository": func(args arguments) any {
			name := args.getString("owner") + "/" + args.getString("name")
			if r := cmp.Or(c.repos[strings.ToLower(name)], c.reposByFormerName[strings.ToLower(name)]); r != nil && c.principal.canViewRepo(r) {
				return c.newRepoNode(r)
			}
			return queryError{Type: "NOT_FOUND", Message: "Could not resolve to a Repository with the name '" + name + "'."}
		},
	}
}

func (c *requestContext) newActorNode(login string) any {
	if login == "" {
		return nil
	}
	user := c.renderUser(login)
	return node{"__typename": user.GetType(), "login": strings.TrimSuffix(login, "[bot]"), "databaseId": user.GetID()}
}

func (c *requestContext) newRepoNode(r *Repo) node {
	return node{
		"__typename": "Repository", "databaseId": r.ID, "name": r.Name, "nameWithOwner": r.FullName, "url": r.htmlURL(),
		"defaultBranchRef": c.requirePermission(r, "contents=read", func(arguments) any { return node{"name": defaultBranch} }),
		"object":           c.requirePermission(r, "contents=read", func(args arguments) any { return r.resolveObject(args.getString("expression")) }),
		"pullRequest": c.requirePermission(r, "pull_requests=read", func(args arguments) any {
			if i := r.findIssue(args.getInt("number")); i != nil && i.pull != nil {
				return c.newPullNode(i.pull)
			}
			return queryError{Type: "NOT_FOUND", Message: fmt.Sprint("Could not resolve to a PullRequest with the number of ", args["number"], ".")}
		}),
		"pullRequests": c.requirePermission(r, "pull_requests=read", func(args arguments) any {
			pulls := filterSlice(r.listPulls(), func(p *Pull) bool {
				hasLabel := args["labels"] == nil || slices.ContainsFunc(p.labels, func(label string) bool { return args.matchesFilter("labels", label) })
				return hasLabel && args.matchesFilter("states", p.getGraphQLState())
			})
			order := args.getObject("orderBy")
			sortPulls(pulls, order.getString("field") == "UPDATED_AT", order.getString("direction") == "DESC")
			return paginateConnection(args, pulls, c.newPullNode)
		}),
		"mergeQueue": func(args arguments) any {
			queue := r.listMergeQueue(args.getString("branch"))
			return node{"entries": newListResolver(queue, func(g *MergeGroup) node {
				return node{
					"position": slices.Index(queue, g) + 1, "pullRequest": c.newPullNode(g.pull),
					"headCommit": c.newCommitNode(r, g.HeadSHA),
				}
			})}
		},
	}
}

// resolveObject resolves an expression of the form "HEAD:PATH".
func (r *Repo) resolveObject(expression string) any {
	expression = strings.Replace(expression, "HEAD", r.refs["refs/heads/"+defaultBranch], 1)
	if _, isCached := r.objectIDs[expression]; !isCached {
		out, _ := r.tryGit("", "rev-parse", "--verify", "-q", expression)
		r.objectIDs[expression] = strings.TrimSpace(out)
	}
	if r.objectIDs[expression] == "" {
		return nil
	}
	return node{"oid": r.objectIDs[expression]}
}

func (c *requestContext) newCommitNode(r *Repo, sha string) node {
	renderEntry := func(entry logEntry) node { return c.newCommitNode(r, entry.sha) }
	n := node{
		"__typename": "Commit", "oid": sha, "signature": nil,
		"committedDate": func(arguments) any { return r.readCommit(sha).date },
		"author": func(arguments) any {
			return node{"name": r.readCommit(sha).author, "user": node{"login": r.readCommit(sha).author}}
		},
		"authors": func(args arguments) any {
			return paginateConnection(args, listCommitAuthors(r.readCommit(sha)), func(login string) node { return node{"user": node{"login": login}} })
		},
		"history": func(args arguments) any {
			history := slices.Clone(r.listCommits(sha))
			slices.Reverse(history)
			return paginateConnection(args, history, renderEntry)
		},
		"status":      c.requirePermission(r, "statuses=read", func(arguments) any { return c.newStatusNode(r, sha) }),
		"checkSuites": c.requirePermission(r, "checks=read", func(args arguments) any { return c.resolveCheckSuites(args, r, sha) }),
	}
	if r.signed[sha] {
		n["signature"] = node{"isValid": true, "wasSignedByGitHub": true, "state": "VALID"}
	}
	return n
}

func (c *requestContext) newStatusNode(r *Repo, sha string) any {
	latest := r.listLatestStatuses(sha)
	if len(latest) == 0 {
		return nil
	}
	renderContext := func(s *Status) node {
		return node{
			"__typename": "StatusContext", "context": s.Context, "state": strings.ToUpper(s.State), "createdAt": s.CreatedAt,
			"description": nilIfEmpty(s.Description), "targetUrl": nilIfEmpty(s.TargetURL), "creator": c.newActorNode(s.Creator),
		}
	}
	return node{"contexts": mapSlice(latest, renderContext)}
}

// resolveCheckSuites returns one suite for each App that has created a check run on sha.
func (c *requestContext) resolveCheckSuites(args arguments, r *Repo, sha string) any {
	all := r.listCheckRunsForCommit(sha)
	apps := slices.Compact(slices.Sorted(slices.Values(mapSlice(all, func(run *CheckRun) int64 { return run.appID }))))
	return paginateConnection(args, apps, func(app int64) node {
		return node{
			"checkRuns": func(args arguments) any {
				filter := args.getObject("filterBy")
				runs := filterSlice(all, func(run *CheckRun) bool {
					return run.appID == app && (filter["checkName"] == nil || filter["checkName"] == run.Name)
				})
				if filter["checkType"] != "ALL" {
					runs = filterLatestCheckRuns(runs)
				}
				return paginateConnection(args, runs, func(run *CheckRun) node {
					return node{"databaseId": run.ID, "externalId": run.ExternalID}
				})
			},
		}
	})
}

// formatBigInt renders GraphQL's BigInt, which is a string.
func formatBigInt(id int64) string { return strconv.FormatInt(id, 10) }
