package provider

import (
	"cmp"
	"strings"
)

// service is one provider.
type service struct {
	name, baseURL string
	// keyVariable is empty for a local server.
	keyVariable string
	// addressVariable is what configure derives baseURL from, if there is no fixed one.
	addressVariable string
	dialect         dialect
	capabilities    Capabilities
	// configure, if set, completes a copy of the service for one model.
	configure  func(s *service, model string, getenv func(string) string)
	federation *federation
}

var (
	hosted = Capabilities{ToolCalls: true}
	local  = Capabilities{SmallContextWindow: true}
)

var services = []service{
	{
		name: "anthropic", baseURL: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY",
		dialect: anthropicDialect{}, capabilities: hosted, federation: &anthropicFederation,
	},
	{
		name: "openai", baseURL: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY",
		dialect: chatDialect{useCompletionLimit: true}, capabilities: hosted, federation: &openAIFederation,
	},
	{name: "gemini", baseURL: "https://generativelanguage.googleapis.com", keyVariable: "GEMINI_API_KEY", dialect: geminiDialect{}, capabilities: hosted},
	{
		name: "azure", addressVariable: "AZURE_OPENAI_ENDPOINT", keyVariable: "AZURE_OPENAI_API_KEY",
		dialect: chatDialect{useCompletionLimit: true, defaultPrefix: "/openai/v1"}, capabilities: hosted, configure: configureAzure,
	},
	{
		name: "bedrock", addressVariable: "AWS_REGION", keyVariable: "AWS_BEARER_TOKEN_BEDROCK",
		dialect: chatDialect{useCompletionLimit: true, defaultPrefix: "/openai/v1"}, capabilities: hosted, configure: configureBedrock,
	},
	{name: "deepseek", baseURL: "https://api.deepseek.com", keyVariable: "DEEPSEEK_API_KEY", dialect: chatDialect{lacksSchemas: true}, capabilities: hosted},
	{
		name: "openrouter", baseURL: "https://openrouter.ai/api/v1", keyVariable: "OPENROUTER_API_KEY",
		dialect: chatDialect{isOpenRouter: true}, capabilities: Capabilities{ToolCalls: true, ReportsCost: true},
	},
	{name: "ollama", baseURL: "http://localhost:11434", dialect: ollamaDialect{}, capabilities: local},
	{name: "lm-studio", baseURL: "http://localhost:1234/v1", dialect: chatDialect{mayTruncate: true}, capabilities: local},
	{name: "vllm", baseURL: "http://localhost:8000/v1", dialect: chatDialect{}, capabilities: local},
}

func (s service) getHeadersVariable() string {
	return strings.ToUpper(strings.ReplaceAll(s.name, "-", "_")) + "_CUSTOM_HEADERS"
}

func configureAzure(s *service, _ string, getenv func(string) string) {
	s.baseURL = getenv(s.addressVariable)
}

// configureBedrock selects the API: Bedrock serves Claude in Anthropic's format,
// and other models in OpenAI's.
func configureBedrock(s *service, model string, getenv func(string) string) {
	if strings.Contains(model, "anthropic.") {
		s.dialect = anthropicDialect{useBearer: true, defaultPrefix: "/anthropic"}
	}
	if region := cmp.Or(getenv(s.addressVariable), getenv("AWS_DEFAULT_REGION")); region != "" {
		s.baseURL = "https://bedrock-mantle." + region + ".api.aws"
	}
}
