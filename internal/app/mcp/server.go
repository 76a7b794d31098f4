// Package mcp serves the local review to a coding agent over MCP. The review target, policy
// and model are fixed at start-up: no tool accepts a score, base, policy or gate parameter.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/app/evidence"
	"github.com/org/loopward/internal/app/review"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
)

const instructions = `loopward is the merge gate of this repository. Before you push, call run_evidence and then review, fix what blocks, and review again.
Every answer has an action. On "stop", change and push nothing more, and tell your user what is open.
Only a person can approve a gate or a stop.`

type server struct {
	review.Options
	// callMutex serializes tool calls, so that two cannot count the same round or spend the same budget.
	callMutex sync.Mutex
	// lastRunID is the run ID of this server's last review, and is cleared when new evidence
	// invalidates it. Records from other processes may have used fewer inputs, as with --no-ci.
	lastRunID string
}

type reviewInput struct {
	Description string `json:"description,omitempty" jsonschema:"The description that you will give the pull request. Its claims are checked against the facts"`
}

// toolCall is the context of one call of a tool.
type toolCall struct {
	status   review.Status
	progress *progressReporter
}

// emptyInputSchema lists its properties explicitly, because OpenAI's API
// rejects an object schema without them.
var emptyInputSchema = json.RawMessage(`{"type": "object", "properties": {}, "additionalProperties": false}`)

// Serve handles requests on standard input and output until the client disconnects or ctx is
// cancelled.
func Serve(ctx context.Context, o review.Options) error {
	s := &server{Options: o}
	mcpServer := mcp.NewServer(&mcp.Implementation{Name: "loopward", Version: pipeline.Version}, &mcp.ServerOptions{Instructions: instructions})
	mcp.AddTool(mcpServer, &mcp.Tool{
		Name:        "review",
		Description: "Review this branch and its uncommitted work as the merge gate will. Each new version that fails uses up a round.",
		Annotations: &mcp.ToolAnnotations{Title: "Review the working tree", DestructiveHint: new(false), IdempotentHint: true},
	}, wrapHandler(ctx, s, s.runReview))
	mcp.AddTool(mcpServer, &mcp.Tool{
		Name:        "run_evidence",
		InputSchema: emptyInputSchema,
		Description: "Run the test and build commands that the base branch's policy names, and show which tests fail without the change and which changed lines are untested. The next review reads the result, unless the code has changed since.",
		Annotations: &mcp.ToolAnnotations{Title: "Run the evidence commands"},
	}, wrapHandler(ctx, s, s.runEvidence))
	mcp.AddTool(mcpServer, &mcp.Tool{
		Name:        "should_continue",
		InputSchema: emptyInputSchema,
		Description: "Ask whether to go on: continue or stop, the rounds left, and the last review's findings. It reviews nothing and uses no round.",
		Annotations: &mcp.ToolAnnotations{Title: "Ask whether to go on", ReadOnlyHint: true},
	}, wrapHandler(ctx, s, s.shouldContinue))

	if err := mcpServer.Run(ctx, &mcp.StdioTransport{}); err != nil && ctx.Err() == nil {
		return err
	}
	return nil
}

// wrapHandler serializes calls to tool, and skips them once the loop is stopped.
func wrapHandler[In any](serverCtx context.Context, s *server, tool func(context.Context, In, toolCall) (Response, error)) mcp.ToolHandlerFor[In, Response] {
	return func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Response, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serverCtx, cancel)() // a signal must also cancel a running command
		progress := &progressReporter{ctx: ctx, request: request}
		go progress.sendHeartbeats()
		s.callMutex.Lock()
		defer s.callMutex.Unlock()

		status, err := review.GetStatus(ctx, s.Options)
		if err != nil {
			return nil, Response{}, fmt.Errorf("%w; ask your user to run `loopward review`", err)
		}
		if isLoopStopped(status.Last) {
			response := buildResponse(status.Last)
			response.Notes = append(response.Notes, "Nothing was run. This is the review that ended the loop.")
			return nil, response, nil
		}
		response, err := tool(ctx, in, toolCall{status, progress})
		return nil, response, err
	}
}

func (s *server) runReview(ctx context.Context, in reviewInput, call toolCall) (Response, error) {
	o := s.Options
	o.Description = in.Description
	o.Progress = func(event audit.Event) { call.progress.report(event.Message) }
	o.ExpectedCI = pipeline.ExpectCommandsOnly
	record, runDirectory, err := review.Review(ctx, o)
	if err != nil {
		return Response{}, err
	}
	response := buildResponse(record)
	response.Audit = runDirectory
	s.lastRunID = record.Run.ID
	return response, nil
}

func (s *server) runEvidence(ctx context.Context, _ struct{}, call toolCall) (Response, error) {
	response := newPendingResponse(call.status)
	s.lastRunID = ""
	result, err := evidence.Run(ctx, evidence.Options{Dir: s.Dir, Base: s.Base, PolicyPath: s.Config, Log: call.progress.report})
	if errors.Is(err, evidence.ErrNoCommands) {
		response.Next = "The policy names no commands, so nothing was run. Call review."
		return response, nil
	}
	if err != nil {
		return Response{}, err
	}
	response.addFindings(result.Findings, evidence.IsBlocking)
	response.Notes = truncateLines(result.Notes)
	response.Summaries = result.Summaries
	for _, gap := range result.Gaps {
		response.Reasons = append(response.Reasons, gap.Subject+": "+gap.Reason)
	}
	for _, run := range result.Report.Runs {
		output := strings.ToValidUTF8(run.Output[max(0, len(run.Output)-maxOutputBytes):], "")
		response.Commands = append(response.Commands, Command{Name: run.Name, ExitCode: run.ExitCode, Output: output})
	}
	response.Next = "No command failed. Call review."
	if len(result.Findings) > 0 {
		response.Next = "No command failed. If a finding shows that part of your change is untested, add a test and run this again. Then call review."
	}
	if result.GetOutcome() == judge.Blocked {
		// Only a review increments the round count, so repeating run_evidence alone would loop indefinitely.
		response.Next = "A command failed. Call review before you change anything: it says whether to go on."
	}
	return response, nil
}

func (s *server) shouldContinue(_ context.Context, _ struct{}, call toolCall) (Response, error) {
	status := call.status
	if status.Current && status.Last.Run.ID == s.lastRunID {
		return buildResponse(status.Last), nil
	}
	response := newPendingResponse(status)
	response.Next = "There is no verdict on the work and its evidence as they are now. Call review before you push."
	if status.Last != nil {
		response.addFindings(status.Last.Findings, status.Last.Blocks)
		response.Notes = []string{"The findings are those of the last review."}
	}
	return response, nil
}
