package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/policy"
)

func TestEveryInputSchemaListsProperties(t *testing.T) {
	t.Parallel()
	tools, err := startSession(t, testutil.NewBranch(t, nil, testutil.Files{"a.txt": "a\n"}), nil).ListTools(t.Context(), nil)
	if err != nil || len(tools.Tools) == 0 {
		t.Fatalf("got %v, %v", tools, err)
	}
	for _, tool := range tools.Tools {
		if schema, _ := json.Marshal(tool.InputSchema); !strings.Contains(string(schema), `"properties":{`) {
			t.Errorf("%s has the input schema %s", tool.Name, schema)
		}
	}
}

func TestRunEvidenceSendsProgress(t *testing.T) {
	t.Parallel()
	repo := testutil.NewBranch(t, testutil.Files{policy.Path: "evidence: {commands: [{name: unit-tests, run: 'true'}]}\n"}, testutil.Files{"a.txt": "a\n"})
	notifications := make(chan *mcp.ProgressNotificationParams, 100)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			notifications <- request.Params
		},
	})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: testutil.NewCommand(t, repo.Dir, "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	params := &mcp.CallToolParams{Name: "run_evidence"}
	params.SetProgressToken("call-1")
	if _, err := session.CallTool(t.Context(), params); err != nil {
		t.Fatal(err)
	}
	// Close waits for the handlers of the notifications that have arrived.
	_ = session.Close()
	close(notifications)
	for notification := range notifications {
		if notification.ProgressToken == "call-1" && strings.Contains(notification.Message, "unit-tests") {
			return
		}
	}
	t.Error("no progress notification names the command")
}
