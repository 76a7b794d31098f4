package scenario

import (
	"net/http"
	"strings"

	"github.com/org/loopward/internal/testutil/fakegithub"
)

// buildConversationActions returns the actions for reviews, threads and other contributors.
func (p *scriptState) buildConversationActions() map[string]func(ts script, args []string) {
	return map[string]func(script, []string){
		// review LOGIN TEXT... submits a review that only comments.
		"review": func(_ script, args []string) {
			p.pull.SubmitReview(fakegithub.Review{Author: args[0], State: fakegithub.Commented, Body: joinWords(args[1:])})
		},
		// reply LOGIN TEXT... replies to the last inline comment.
		"reply": func(_ script, args []string) {
			inline := p.pull.InlineComments()
			p.pull.ReplyInThread(inline[len(inline)-1].ID, args[0], joinWords(args[1:]))
		},
		// push-as PUSHER COMMIT_AUTHOR FILE...
		"push-as": func(ts script, args []string) {
			p.pull.PushCommit(args[0], p.Repo.CreateCommit(fakegithub.CommitOptions{Parent: p.pull.Head(), Author: args[1], Files: parseFiles(ts, args[2:])}))
		},
		// agent-push AGENT REQUESTER FILE... pushes a commit that names REQUESTER as co-author.
		"agent-push": func(ts script, args []string) {
			message := "Change files\n\nCo-authored-by: " + args[1] + " <user@example.invalid>\n"
			p.pull.PushCommit(args[0], p.Repo.CreateCommit(fakegithub.CommitOptions{Parent: p.pull.Head(), Author: args[0], Message: message, Files: parseFiles(ts, args[2:])}))
		},
		// rebase-as LOGIN
		"rebase-as": func(_ script, args []string) { p.pull.RebaseAs(args[0]) },
		// assign ACTOR LOGIN
		"assign": func(_ script, args []string) { p.pull.Assign(args[0], args[1]) },
		// api-down PATH_SUFFIX rejects those requests until api-up.
		"api-down": func(_ script, args []string) {
			p.IsAPIDown.Store(true)
			p.restoreAPI = p.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
				if strings.HasSuffix(r.Path, args[0]) {
					return &fakegithub.Fault{Status: http.StatusBadRequest}
				}
				return nil
			})
		},
		"api-up": func(script, []string) {
			p.restoreAPI()
			p.IsAPIDown.Store(false)
		},
	}
}

// listThreadReplies returns one line per reply, with its reactions.
func (p *scriptState) listThreadReplies() (lines []string) {
	for _, reply := range p.pull.ThreadReplies() {
		line := reply.Author + ": " + collapseWhitespace(reply.Body)
		for _, reaction := range reply.Reactions {
			line += " (" + reaction.Content + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
