package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/tools"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

const (
	maxCallsPerStep = 8
	// maxStepBytes is the size of a step's results after which its other calls are refused.
	maxStepBytes = 36_000
	// maxQuotedReplyBytes bounds the failed reply that a correction shows.
	maxQuotedReplyBytes = 16_000
)

// Conversation lets a model call tools, several in a step, until it answers. Its
// request only grows, so a provider's cache serves all but the last step.
type Conversation struct {
	Session *Session
	Model   provider.Model
	// Request has the prompts, the schema's name and the token limit.
	Request provider.Request
	// Answer lists the properties of the answer. If it is nil, no schema is sent.
	Answer []prompt.Property
	// MaxSteps bounds the replies that call tools. If it is 0, none is offered.
	MaxSteps int
	// UseTextTools has the model write its calls as JSON in its reply.
	UseTextTools bool
	// AcceptAtLimit accepts an answer after a failed step once no step is left.
	AcceptAtLimit bool

	stepCount int
	madeCalls []modelrecord.ToolCall
	// failedCall is set while no call has succeeded since a step in which one failed.
	failedCall *modelrecord.ToolCall
}

// Run continues the conversation until accept has judged an answer, or a call fails.
func (c *Conversation) Run(ctx context.Context, strategy string, accept func(answer string) *failure.Failure) *failure.Failure {
	for {
		request := c.buildRequest()
		var toolUse provider.Reply
		outcome := c.Session.Ask(ctx, c.Model, strategy, request, func(reply provider.Reply) *failure.Failure {
			hasStepsLeft := c.stepCount < c.MaxSteps
			isAnswer := len(reply.ToolCalls) == 0 && len(response.ParseTextToolCalls(reply.Text)) == 0
			if isAnswer && (c.failedCall == nil || (c.AcceptAtLimit && !hasStepsLeft)) {
				return accept(reply.Text)
			}
			if !hasStepsLeft {
				c.Request.ForbidToolCalls = true
				return failure.NewMalformed(fmt.Errorf("all %d tool steps are used, and no answer could be accepted", c.MaxSteps))
			}
			toolUse = reply
			return &failure.Failure{Kind: failure.ToolUse, Message: "it kept calling tools and gave no answer"}
		})
		switch {
		case outcome == nil:
			return nil
		case outcome.Kind == failure.ToolUse:
			c.runStep(toolUse)
		case outcome.Parameter == provider.ToolsParameter && len(request.Tools) > 0:
			c.Session.environment.Profiles.Update(c.Model.Name(), func(profile *modelrecord.Profile) { profile.TextTools = true })
		default:
			return outcome
		}
	}
}

func (c *Conversation) buildRequest() provider.Request {
	environment := c.Session.environment
	request := c.Request
	properties := c.Answer
	if c.MaxSteps > 0 && !environment.Tools.IsEmpty() {
		request.System += "\n" + prompt.Load("tools")
		if c.UseTextTools || environment.Profiles.Get(c.Model.Name()).TextTools {
			description, calls := environment.Tools.DescribeAsText()
			request = flattenTurns(request)
			request.System += description
			properties = slices.Concat([]prompt.Property{calls}, properties)
		} else {
			request.Tools = environment.Tools.ListDefinitions()
		}
		request.System += fmt.Sprintf("You may take up to %d steps.\n", c.MaxSteps)
	}
	if c.Answer != nil {
		request.Schema = prompt.ObjectOf(properties...).JSON()
	}
	return request
}

// flattenTurns moves the results of native calls into the user message.
func flattenTurns(request provider.Request) provider.Request {
	for _, turn := range request.Turns {
		for _, result := range turn.Results {
			request.User += result
		}
		request.User += turn.Message
	}
	request.Turns = nil
	return request
}

// AppendMessage adds text to the end of the conversation.
func (c *Conversation) AppendMessage(message string) {
	if len(c.Request.Turns) == 0 {
		c.Request.User += message
		return
	}
	c.Request.Turns = slices.Clone(c.Request.Turns) // earlier requests share the array
	c.Request.Turns[len(c.Request.Turns)-1].Message += message
}

// FormatCorrection tells a model what was wrong with its last reply.
func FormatCorrection(last failure.Failure) string {
	return "\nYour last reply could not be used:\n" + prompt.WrapData("The problem: "+last.Message+"\nThe reply:\n"+prompt.Quote(text.Truncate(last.Reply, maxQuotedReplyBytes)))
}

// runStep makes the calls of one reply, and adds their results to the conversation.
func (c *Conversation) runStep(reply provider.Reply) {
	c.stepCount++
	calls := response.ParseTextToolCalls(reply.Text)
	if len(reply.ToolCalls) > 0 {
		calls = nil
		for _, call := range reply.ToolCalls {
			calls = append(calls, response.ParseNativeToolCall(call))
		}
	}
	results := c.runCalls(calls)
	stepsLeft := fmt.Sprintf("Steps left: %d.\n", c.MaxSteps-c.stepCount)
	if c.stepCount == c.MaxSteps {
		stepsLeft = "No steps are left: answer now.\n"
	}
	if len(reply.ToolCalls) > 0 {
		c.Request.Turns = append(slices.Clip(c.Request.Turns), provider.Turn{Reply: reply, Results: results, Message: stepsLeft})
		return
	}
	c.AppendMessage(fmt.Sprintf("\nStep %d:\n", c.stepCount))
	for _, result := range results[:min(len(results), maxCallsPerStep+1)] {
		c.AppendMessage(result)
	}
	c.AppendMessage(stepsLeft)
}

// runCalls returns what the model is shown for each call. With no calls, the
// reply was an answer that came after a failed step.
func (c *Conversation) runCalls(calls []modelrecord.ToolCall) (results []string) {
	if len(calls) == 0 {
		problem := fmt.Sprintf("refused because %s failed: make a call that succeeds, then answer again", c.failedCall)
		return []string{c.recordStep(modelrecord.ToolCall{Tool: "done"}, "", problem)}
	}
	totalBytes := 0
	hasSuccess := false
	for i, call := range calls {
		if i >= maxCallsPerStep {
			results = append(results, fmt.Sprintf("refused: a step has at most %d calls\n", maxCallsPerStep))
			continue
		}
		result, problem := c.runCall(call, totalBytes)
		results = append(results, c.recordStep(call, result, problem))
		totalBytes += len(result)
		hasSuccess = hasSuccess || problem == ""
	}
	if hasSuccess {
		c.failedCall = nil
	}
	return results
}

func (c *Conversation) runCall(call modelrecord.ToolCall, stepBytes int) (result, problem string) {
	switch {
	case slices.Contains(c.madeCalls, call):
		return "", "refused: this call has been made before"
	case stepBytes > maxStepBytes:
		return "", "refused: this step's results are too long already"
	}
	c.madeCalls = append(c.madeCalls, call)
	result, err := c.Session.environment.Tools.Run(call)
	switch {
	case errors.Is(err, tools.ErrUnknownTool):
		return "", "refused: " + err.Error()
	case err != nil:
		c.failedCall = new(c.maskCall(call))
		return "", "failed: " + c.summarizeValue(err.Error())
	}
	return result, ""
}

func (c *Conversation) recordStep(call modelrecord.ToolCall, result, problem string) string {
	step := modelrecord.Step{Task: c.Session.Name, Call: c.maskCall(call), Verified: problem == "", Problem: problem}
	c.Session.environment.Log.AddStep(step)
	return prompt.WrapData(fmt.Sprintf("You called: %s\n%s", step.Call, prompt.Quote(problem+result)))
}

func (c *Conversation) maskCall(call modelrecord.ToolCall) modelrecord.ToolCall {
	call.Tool = c.summarizeValue(call.Tool)
	call.Path = c.summarizeValue(call.Path)
	call.Query = c.summarizeValue(call.Query)
	return call
}

func (c *Conversation) summarizeValue(value string) string {
	return c.Session.environment.Sources.Summarize(value, modelrecord.MaxBriefBytes)
}
