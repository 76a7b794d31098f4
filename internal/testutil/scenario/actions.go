package scenario

import (
	"flag"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

type script = *testscript.TestScript

// buildActions returns the commands that simulate users, CI and the model. A FILE is PATH=TEXT, or
// PATH@NAME for a file in the script's archive. TEXT may contain the escapes \n and \r.
func (p *scriptState) buildActions() map[string]func(ts script, args []string) {
	return map[string]func(script, []string){
		// branch NAME FILE...
		"branch": func(ts script, args []string) { p.Repo.Push(args[0], parseFiles(ts, args[1:])) },
		// policy TEXT
		"policy": func(_ script, args []string) {
			p.Repo.Push("main", testutil.Files{".github/loopward.yml": unescape(args[0]) + "\n"})
		},
		// protect BRANCH
		"protect": func(_ script, args []string) {
			p.Repo.ProtectBranch(args[0], fakegithub.Protection{Contexts: []string{"loopward"}})
		},
		// grant LOGIN ROLE
		"grant": func(_ script, args []string) { p.Repo.GrantRole(args[0], args[1]) },
		// team ORG/SLUG LOGIN...
		"team": func(_ script, args []string) { p.GitHub.SetTeamMembers(args[0], args[1:]...) },

		"open": p.openPull,
		// pull NUMBER selects the current pull request.
		"pull": func(ts script, args []string) { p.pull = p.pulls[int(parseInteger(ts, args[0]))] },
		// push FILE..., and force-push FILE...
		"push":       func(ts script, args []string) { p.pull.Push(parseFiles(ts, args)) },
		"force-push": func(ts script, args []string) { p.pull.ForcePush(parseFiles(ts, args)) },
		// churn COUNT alternates force-pushes between two new commits.
		"churn": func(ts script, args []string) {
			heads := []string{p.pull.ForcePush(testutil.Files{"churn": "1\n"}), p.pull.ForcePush(testutil.Files{"churn": "2\n"})}
			for i := range parseInteger(ts, args[0]) {
				p.pull.PushCommit("author", heads[i%2])
			}
		},
		// move-to SHA
		"move-to":        func(_ script, args []string) { p.pull.PushCommit("author", args[0]) },
		"rebase":         func(script, []string) { p.pull.Rebase() },
		"update-branch":  func(script, []string) { p.pull.UpdateBranch() },
		"drag-approvals": func(script, []string) { p.pull.MoveApprovalsToHead() },
		// retarget BRANCH
		"retarget": func(_ script, args []string) { p.pull.Retarget(args[0]) },
		// describe TEXT
		"describe": func(_ script, args []string) { p.pull.EditBody(unescape(args[0])) },
		"ready":    func(script, []string) { p.pull.SetDraft(false) },
		"close":    func(script, []string) { p.pull.Close() },
		"reopen":   func(script, []string) { p.pull.Reopen() },
		"enqueue":  func(script, []string) { p.mergeGroup = p.pull.Enqueue() },

		// approve LOGIN [SHA] and request-changes LOGIN submit a review.
		"approve": func(_ script, args []string) {
			review := fakegithub.Review{Author: args[0], State: fakegithub.Approved, Commit: append(args, p.pull.Head())[1]}
			p.lastReviewID = p.pull.SubmitReview(review)
		},
		"request-changes": func(_ script, args []string) { p.lastReviewID = p.pull.AddReview(args[0], fakegithub.ChangesRequested) },
		// dismiss-review LOGIN dismisses the last review.
		"dismiss-review": func(_ script, args []string) { p.pull.DismissReview(p.lastReviewID, args[0]) },
		// label LOGIN NAME, and unlabel LOGIN NAME
		"label":   func(_ script, args []string) { p.pull.AddLabel(args[0], args[1]) },
		"unlabel": func(_ script, args []string) { p.pull.RemoveLabel(args[0], args[1]) },
		// comment LOGIN TEXT...
		"comment": func(ts script, args []string) { p.postComment(ts, args[0], joinWords(args[1:])) },
		// paste LOGIN posts the first command suggested in loopward's comment.
		"paste": func(ts script, args []string) {
			line := regexp.MustCompile(`(?m)^ *(/loopward .*)$`).FindStringSubmatch(p.findStickyComment().Body)
			if line == nil {
				ts.Fatalf("no /loopward command in the sticky comment:\n%s", p.findStickyComment().Body)
			}
			p.postComment(ts, args[0], line[1])
		},
		// edit-comment ID LOGIN TEXT..., and delete-comment ID LOGIN
		"edit-comment": func(ts script, args []string) {
			p.pull.EditComment(parseInteger(ts, args[0]), args[1], joinWords(args[2:]))
		},
		"delete-comment": func(ts script, args []string) { p.pull.DeleteComment(parseInteger(ts, args[0]), args[1]) },
		// set-status LOGIN STATE copies loopward's status with another creator and state.
		"set-status": func(_ script, args []string) {
			status := p.pull.Status("loopward")
			status.Creator = args[0]
			status.State = args[1]
			status.TargetURL = regexp.MustCompile(`verdict=\w+`).ReplaceAllString(status.TargetURL, "verdict="+args[1])
			p.Repo.SetStatus(p.pull.Head(), status)
		},

		// ci-start [PATH]
		"ci-start": func(_ script, args []string) {
			p.workflowRun = p.pull.StartRun(fakegithub.WorkflowOptions{Path: append(args, "")[0]})
		},
		"ci-rerun": func(script, []string) { p.workflowRun.Rerun() },
		// ci-upload ARTIFACT FILE...
		"ci-upload": func(ts script, args []string) { p.workflowRun.UploadArtifact(args[0], parseFiles(ts, args[1:])) },
		"ci-expire": func(script, []string) { p.workflowRun.ExpireArtifacts() },
		"ci-finish": func(script, []string) { p.workflowRun.Complete("success") },

		"model-down":     func(script, []string) { p.Model.Set(fakemodel.Fail(http.StatusTooManyRequests, "rate limit reached")) },
		"model-up":       func(script, []string) { p.Model.Set(fakemodel.Flag("BUG")) },
		"model-approves": func(script, []string) { p.Model.Set(fakemodel.Approve()) },

		"rerun": func(script, []string) { p.redeliverOpenedEvent() },
		// deliver delivers the delayed events, newest first.
		"deliver": func(script, []string) {
			for _, event := range slices.Backward(p.delayedEvents) {
				p.driver.Deliver(event)
			}
			p.delayedEvents = nil
		},
	}
}

// openPull [-by LOGIN] [-base BRANCH] [-head SHA] [-body TEXT] [-fork] [-draft] [-signed] FILE...
func (p *scriptState) openPull(ts script, args []string) {
	var o fakegithub.PullOptions
	flags := flag.NewFlagSet("open", flag.ContinueOnError)
	flags.StringVar(&o.Author, "by", "author", "")
	flags.StringVar(&o.Base, "base", "main", "")
	flags.StringVar(&o.Head, "head", "", "")
	flags.StringVar(&o.Body, "body", "", "")
	flags.BoolVar(&o.Fork, "fork", false, "")
	flags.BoolVar(&o.Draft, "draft", false, "")
	signed := flags.Bool("signed", false, "")
	ts.Check(flags.Parse(args))
	if o.Head == "" {
		o.Head = p.Repo.CreateCommit(fakegithub.CommitOptions{Parent: o.Base, Files: parseFiles(ts, flags.Args()), Author: o.Author, Signed: *signed})
	}
	p.pull = p.Repo.OpenPull(o)
	p.pulls[p.pull.Number] = p.pull
}

func (p *scriptState) postComment(ts script, login, body string) {
	ts.Setenv("COMMENT", strconv.FormatInt(p.pull.AddComment(login, body), 10))
}

func parseFiles(ts script, args []string) testutil.Files {
	files := testutil.Files{}
	for _, arg := range args {
		if path, text, ok := strings.Cut(arg, "="); ok {
			files[path] = unescape(text) + "\n"
		} else if path, name, ok := strings.Cut(arg, "@"); ok {
			files[path] = ts.ReadFile(name)
		} else {
			ts.Fatalf("%q is neither PATH=TEXT nor PATH@NAME", arg)
		}
	}
	return files
}

func joinWords(words []string) string { return unescape(strings.Join(words, " ")) }

func unescape(text string) string { return strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(text) }

func parseInteger(ts script, word string) int64 {
	n, err := strconv.ParseInt(word, 10, 64)
	ts.Check(err)
	return n
}
