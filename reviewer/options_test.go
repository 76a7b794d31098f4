package reviewer

import (
	"testing"

	"github.com/org/loopward/reviewer/provider"
)

func TestKeyAndAddressServeOnlyTheFirstModelsProvider(t *testing.T) {
	given := provider.Options{BaseURL: "http://127.0.0.1:9/v1", Key: "key"}
	for spec, shared := range map[string]bool{"OpenAI:second": true, "deepseek:second": false} {
		if got := selectOptions(spec, "openai:first", given); (got.Key != "") != shared || (got.BaseURL != "") != shared {
			t.Errorf("%s got %+v", spec, got)
		}
	}
}
