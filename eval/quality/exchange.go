package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/org/loopward/reviewer/provider"
)

const (
	pollInterval = time.Second
	// bytesPerToken is a conservative figure for code, since no tokeniser is at hand.
	bytesPerToken = 3.5
)

// exchange is the directory of one case. Each request is written there as
// KEY.request.txt, where KEY is a hash of its text, and KEY.reply.txt answers it.
type exchange struct {
	directory string

	mu sync.Mutex
	// transcripts has each request of this run by key, to recognise a follow-up.
	transcripts map[string]string
}

func newExchange(directory string) *exchange {
	_ = os.Remove(filepath.Join(directory, "done")) // it exists only after an earlier run
	return &exchange{directory: directory, transcripts: map[string]string{}}
}

func (e *exchange) markDone() { _ = writeFile(filepath.Join(e.directory, "done"), "") }

func (e *exchange) openModel(spec string) (provider.Model, error) { return recordedModel{spec, e}, nil }

// recordedModel answers from an exchange. Its spec selects the form of the prompts.
type recordedModel struct {
	spec     string
	exchange *exchange
}

func (m recordedModel) Name() string { return m.spec }

func (m recordedModel) Complete(ctx context.Context, request provider.Request) (provider.Reply, error) {
	transcript := formatRequest(request)
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(transcript)))[:12]
	if err := m.exchange.writeRequest(key, transcript); err != nil {
		return provider.Reply{}, &provider.Error{Kind: provider.Denied, Message: err.Error()}
	}
	answer, err := waitForFile(ctx, filepath.Join(m.exchange.directory, key+".reply.txt"))
	if err != nil {
		return provider.Reply{}, err
	}
	reply := parseReply(answer)
	reply.InputTokens = int(float64(len(transcript)) / bytesPerToken)
	reply.OutputTokens = int(float64(len(answer)) / bytesPerToken)
	return reply, nil
}

// writeRequest also writes KEY.continuation.txt if the request extends an earlier one.
func (e *exchange) writeRequest(key, transcript string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	previousKey := ""
	for candidateKey, earlier := range e.transcripts {
		if strings.HasPrefix(transcript, earlier) && len(earlier) > len(e.transcripts[previousKey]) {
			previousKey = candidateKey
		}
	}
	if previousKey != "" {
		continuation := fmt.Sprintf("This continues %s.request.txt. What follows it:\n%s", previousKey, transcript[len(e.transcripts[previousKey]):])
		if err := writeFile(filepath.Join(e.directory, key+".continuation.txt"), continuation); err != nil {
			return err
		}
	}
	e.transcripts[key] = transcript
	return writeFile(filepath.Join(e.directory, key+".request.txt"), transcript)
}

// waitForFile returns a file's content once it is not empty and has stopped growing.
func waitForFile(ctx context.Context, path string) (string, error) {
	for {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && time.Since(info.ModTime()) >= pollInterval/10 {
			content, err := os.ReadFile(path)
			return string(content), err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// formatRequest puts the conversation last, so that a follow-up only appends to it.
func formatRequest(request provider.Request) string {
	var out strings.Builder
	fmt.Fprintf(&out, "######## SYSTEM\n%s\n", request.System)
	if len(request.Tools) > 0 {
		out.WriteString("######## TOOLS\n")
		for _, tool := range request.Tools {
			fmt.Fprintf(&out, "%s: %s. Arguments: %s\n", tool.Name, tool.Description, tool.Parameters)
		}
		out.WriteString(`To call tools instead of answering, make this your whole reply: {"tool_calls":[{"name":"…","arguments":{…}}]}` + "\n\n")
	}
	if request.Schema != nil {
		fmt.Fprintf(&out, "######## SCHEMA OF THE ANSWER\n%s\n\n", request.Schema)
	}
	fmt.Fprintf(&out, "######## USER\n%s", request.User)
	for _, turn := range request.Turns {
		out.WriteString("\n######## ASSISTANT\n")
		for _, call := range turn.Reply.ToolCalls {
			fmt.Fprintf(&out, "%s %s\n", call.Name, call.Arguments)
		}
		fmt.Fprintf(&out, "\n######## TOOL RESULTS\n%s%s", strings.Join(turn.Results, ""), turn.Message)
	}
	return out.String()
}

func parseReply(answer string) provider.Reply {
	var toolUse struct {
		Calls []struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"tool_calls"`
	}
	if json.Unmarshal([]byte(answer), &toolUse) != nil || len(toolUse.Calls) == 0 {
		return provider.Reply{Text: answer}
	}
	var reply provider.Reply
	for i, call := range toolUse.Calls {
		reply.ToolCalls = append(reply.ToolCalls, provider.ToolCall{ID: fmt.Sprint("call_", i), Name: call.Name, Arguments: string(call.Arguments)})
	}
	return reply
}
