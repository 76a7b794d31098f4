package provider_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/reviewer/provider"
)

var request = provider.Request{
	System: "Answer in JSON.", User: "Review this.", MaxTokens: 100, SchemaName: "empty",
	Schema: []byte(`{"type":"object","properties":{},"required":[],"additionalProperties":false}`),
}

func completeRequest(t *testing.T, spec string, options provider.Options) (provider.Reply, error) {
	t.Helper()
	model, err := provider.Open(spec, options)
	if err != nil {
		t.Fatal(err)
	}
	return model.Complete(t.Context(), request)
}

func TestEachProviderGetsItsOwnFields(t *testing.T) {
	expected := map[string][]string{
		"anthropic":  {`"max_tokens":100`, `"output_config":{"format":{"type":"json_schema"`, `"cache_control"`},
		"openai":     {`"max_completion_tokens":100`, `"strict":true`},
		"deepseek":   {`"max_tokens":100`, `"response_format":{"type":"json_object"}`},
		"openrouter": {`"max_tokens":100`, `"require_parameters":true`, `"context-compression","enabled":false`},
		"ollama":     {`"num_predict":100`, `"truncate":false`, `"shift":false`, `"format":{`},
		"lm-studio":  {`"max_tokens":100`, `"json_schema"`},
		"gemini":     {`"maxOutputTokens":100`, `"responseJsonSchema":{`, `"systemInstruction"`},
		"azure":      {`"max_completion_tokens":100`},
		"bedrock":    {`"max_completion_tokens":100`},
		"vllm":       {`"max_tokens":100`, `"json_schema"`},
	}
	server := fakemodel.New(t, fakemodel.Say("{}"))
	for _, name := range provider.Names() {
		reply, err := completeRequest(t, name+":m", server.Options())
		call := server.Take()[0]
		if err != nil || reply.Text != "{}" || reply.InputTokens != call.Tokens() || reply.OutputTokens != 1 || expected[name] == nil {
			t.Errorf("%s: %+v, %v", name, reply, err)
		}
		for _, field := range expected[name] {
			if !strings.Contains(call.Body, field) {
				t.Errorf("%s: no %s in %s", name, field, call.Body)
			}
		}
	}
}

func TestFailuresAreClassifiedAndNeverRetried(t *testing.T) {
	choice := func(fields string) string { return `{"choices":[{` + fields + `}]}` }
	for _, test := range []struct {
		provider string
		status   int
		body     string
		expected provider.Kind
	}{
		{"openai", 401, `{"error":{"message":"Incorrect API key: ` + fakemodel.Key + `"}}`, provider.Denied},
		{"openai", 404, `not found`, provider.Denied},
		{"openai", 429, `{"error":{"message":"No money.","code":"insufficient_quota"}}`, provider.Denied},
		{"openai", 429, `{"error":{"message":"Slow down."}}`, provider.RateLimited},
		{"openai", 400, `{"error":{"message":"Too long.","code":"context_length_exceeded"}}`, provider.Overflow},
		{"openai", 400, `{"error":{"message":"max_tokens is too large: 8192."}}`, provider.Overflow},
		{"openai", 400, `{"error":{"message":"Unknown parameter."}}`, provider.Rejected},
		{"openai", 502, `<html>Bad gateway</html>`, provider.Unavailable},
		{"openai", 200, `<html>Sign in</html>`, provider.Unavailable},
		{"openai", 200, `{"choices":[]}`, provider.Unavailable},
		{"openai", 200, choice(`"message":{"content":null,"refusal":"No."},"finish_reason":"stop"`), provider.Refused},
		{"openai", 200, choice(`"message":{"content":"{}"},"finish_reason":"tool_calls"`), provider.Malformed},
		{"openai", 200, choice(`"message":{"content":"{}"}`), provider.Malformed},
		{"anthropic", 529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, provider.Unavailable},
		{"anthropic", 400, `{"type":"error","error":{"message":"prompt is too long: 300000 tokens"}}`, provider.Overflow},
		{"anthropic", 200, `{"content":[{"type":"text","text":"{}"}],"stop_reason":"refusal"}`, provider.Refused},
		{"anthropic", 200, `{"content":[{"type":"text","text":"{}"}],"stop_reason":"max_tokens"}`, provider.CutOff},
		{"anthropic", 200, `{"content":[{"type":"thinking","thinking":"{}"}],"stop_reason":"end_turn"}`, provider.Malformed},
		{"deepseek", 402, `{"error":{"message":"Insufficient Balance"}}`, provider.Denied},
		{"deepseek", 200, choice(`"message":{"content":"{}"},"finish_reason":"insufficient_system_resource"`), provider.Unavailable},
		{"openrouter", 200, `{"error":{"code":429,"message":"Busy."}}`, provider.RateLimited},
		{"openrouter", 200, choice(`"message":{"content":"{}"},"finish_reason":"stop","error":{"code":502,"message":"Gone."}`), provider.Unavailable},
		{"openrouter", 403, `{"error":{"code":403,"message":"Your input was flagged."}}`, provider.Refused},
		{"openrouter", 404, `{"error":{"code":404,"message":"No endpoints found that can handle the requested parameters."}}`, provider.Rejected},
		{"gemini", 400, `{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}`, provider.Denied},
		{"gemini", 200, `{"promptFeedback":{"blockReason":"SAFETY"}}`, provider.Refused},
		{"gemini", 200, `{"candidates":[{"content":{"parts":[{"text":"{}"}]},"finishReason":"MAX_TOKENS"}]}`, provider.CutOff},
		{"gemini", 200, `{"candidates":[{"content":{"parts":[{"text":"{}","thought":true}]},"finishReason":"STOP"}]}`, provider.Malformed},
		{"gemini", 200, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, provider.Malformed},
		{"ollama", 500, `{"error":"the input length exceeds the context length"}`, provider.Overflow},
		{"lm-studio", 200, `{"choices":[{"message":{"content":"{}"},"finish_reason":"stop"}],"usage":{"prompt_tokens":2}}`, provider.Overflow},
	} {
		server := fakemodel.New(t, fakemodel.Always(fakemodel.Reply{Status: test.status, Body: test.body}))
		_, err := completeRequest(t, test.provider+":m", server.Options())
		if provider.KindOf(err) != test.expected || len(server.Calls()) != 1 || strings.Contains(err.Error(), fakemodel.Key) {
			t.Errorf("%+v: got %s (%v) in %d calls", test, provider.KindOf(err), err, len(server.Calls()))
		}
	}
}

func TestRetryAfterIsRead(t *testing.T) {
	for expected, header := range map[time.Duration]http.Header{
		7 * time.Second:        {"Retry-After": {"7"}},
		250 * time.Millisecond: {"Retry-After": {"7"}, "Retry-After-Ms": {"250"}},
		0:                      {"Retry-After": {"Mon, 02 Jan 2006 15:04:05 GMT"}},
	} {
		_, err := completeRequest(t, fakemodel.Spec, fakemodel.New(t, fakemodel.Always(fakemodel.Reply{Status: 429, Header: header})).Options())
		if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.RetryAfter == nil || *failure.RetryAfter != expected {
			t.Errorf("%v: got %+v", header, failure)
		}
	}
}

func TestRedirectDoesNotCarryTheKey(t *testing.T) {
	redirectTarget := fakemodel.New(t, fakemodel.Say("{}"))
	redirecting := httptest.NewServer(http.RedirectHandler(redirectTarget.URL+"/messages", http.StatusTemporaryRedirect))
	defer redirecting.Close()
	_, err := completeRequest(t, "anthropic:m", provider.Options{BaseURL: redirecting.URL, Key: fakemodel.Key, Getenv: newGetenv(nil)})
	if provider.KindOf(err) != provider.Denied || len(redirectTarget.Calls()) > 0 {
		t.Errorf("got %v, and %d calls elsewhere", err, len(redirectTarget.Calls()))
	}
}

func TestOpenRejectsInvalidSpecsAndAddresses(t *testing.T) {
	for _, spec := range []string{"", "gpt", "openai:", "scripted:demo", "unknown:m"} {
		if _, err := provider.Open(spec, provider.Options{}); err == nil || !strings.Contains(err.Error(), "PROVIDER:NAME") {
			t.Errorf("%q: %v", spec, err)
		}
	}
	if _, err := provider.Open("openai:m", provider.Options{BaseURL: "user:password@127.0.0.1"}); err == nil || strings.Contains(err.Error(), "password") {
		t.Errorf("a base URL with no scheme: %v", err)
	}
}

func TestProbeNeedsOnlyAnAnswer(t *testing.T) {
	server := fakemodel.New(t, fakemodel.Sequence(fakemodel.Always(fakemodel.Reply{Finish: "length"}), fakemodel.Fail(401, "no")))
	model, err := provider.Open(fakemodel.Spec, server.Options())
	if err != nil {
		t.Fatal(err)
	}
	if first, second := provider.Probe(t.Context(), model), provider.Probe(t.Context(), model); first != nil || second == nil {
		t.Errorf("got %v, then %v", first, second)
	}
}

func newGetenv(variables map[string]string) func(string) string {
	return func(name string) string { return variables[name] }
}

func TestEffortIsSentInEachProvidersField(t *testing.T) {
	server := fakemodel.New(t, fakemodel.Say("{}"))
	for name, expected := range map[string]string{
		"anthropic": `"output_config":{"effort":"high"`, "openai": `"reasoning_effort":"high"`, "gemini": `"thinkingLevel":"HIGH"`,
		"openrouter": `"reasoning":{"effort":"high"}`, "ollama": `"think":"high"`,
	} {
		model, _ := provider.Open(name+":m", server.Options())
		withEffort := request
		withEffort.Effort = "high"
		if _, err := model.Complete(t.Context(), withEffort); err != nil || !strings.Contains(server.Take()[0].Body, expected) {
			t.Errorf("%s: expected %s in the request, and got the error %v", name, expected, err)
		}
	}
}

func TestAzureAndBedrockPaths(t *testing.T) {
	server := fakemodel.New(t, fakemodel.Say("{}"))
	origin := strings.TrimSuffix(server.URL, "/v1")
	getenv := newGetenv(map[string]string{"AZURE_OPENAI_ENDPOINT": origin + "/", "AZURE_OPENAI_API_KEY": "azure-key", "AWS_BEARER_TOKEN_BEDROCK": "aws-key"})
	for _, test := range []struct{ spec, baseURL, expectedPath, expectedKey string }{
		{"azure:deployment", "", "/openai/v1/chat/completions", "azure-key"},
		{"bedrock:openai.model", origin, "/openai/v1/chat/completions", "aws-key"},
		{"bedrock:anthropic.model", origin, "/anthropic/v1/messages", "aws-key"},
	} {
		if _, err := completeRequest(t, test.spec, provider.Options{BaseURL: test.baseURL, Getenv: getenv}); err != nil {
			t.Fatal(err)
		}
		if call := server.Take()[0]; call.Path != test.expectedPath || call.Header.Get("Authorization") != "Bearer "+test.expectedKey {
			t.Errorf("%+v: got %s with %v", test, call.Path, call.Header)
		}
	}
	for spec, variable := range map[string]string{"azure:m": "AZURE_OPENAI_ENDPOINT", "bedrock:m": "AWS_REGION"} {
		if _, err := provider.Open(spec, provider.Options{Getenv: newGetenv(nil)}); err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("%s without an address: %v", spec, err)
		}
	}
}

func TestCustomHeadersGoToTheirProviderAndStaySecret(t *testing.T) {
	server := fakemodel.New(t, fakemodel.Fail(401, "unknown gateway-secret"))
	options := server.Options()
	options.Getenv = newGetenv(map[string]string{"ANTHROPIC_CUSTOM_HEADERS": "X-Gateway: Bearer gateway-secret\r\n\nX-Team: a:b", "ANTHROPIC_WORKSPACE_ID": "w1"})
	_, err := completeRequest(t, "anthropic:m", options)
	header := server.Take()[0].Header
	if header.Get("X-Team") != "a:b" || header.Get("Anthropic-Workspace-Id") != "w1" || strings.Contains(err.Error(), "gateway-secret") {
		t.Errorf("headers %v, error %v", header, err)
	}
	_, _ = completeRequest(t, "openai:m", options)
	if header := server.Take()[0].Header; header.Get("X-Gateway") != "" {
		t.Errorf("another provider got %v", header)
	}
	options.Getenv = newGetenv(map[string]string{"OPENAI_CUSTOM_HEADERS": "gateway-secret"})
	if _, err := provider.Open("openai:m", options); err == nil || strings.Contains(err.Error(), "gateway-secret") {
		t.Errorf("a line with no colon: %v", err)
	}
}

func TestUpstreamCostIsAddedOnlyForTheUsersOwnKey(t *testing.T) {
	for usage, expected := range map[string]float64{
		`"cost":0.5,"is_byok":false,"cost_details":{"upstream_inference_cost":0.5}`: 0.5,
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`:   2.25,
		`"cost":0,"cost_details":{"upstream_inference_cost":2}`:                     2,
		`"cost":0.5,"cost_details":{"upstream_inference_cost":null}`:                0.5,
	} {
		body := `{"choices":[{"message":{"content":"{}"},"finish_reason":"stop"}],"usage":{` + usage + `}}`
		reply, err := completeRequest(t, "openrouter:m", fakemodel.New(t, fakemodel.Always(fakemodel.Reply{Body: body})).Options())
		if err != nil || *reply.CostUSD != expected {
			t.Errorf("%s: got %+v and %v, expected %g", usage, reply, err, expected)
		}
	}
}
