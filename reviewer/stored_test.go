package reviewer_test

import (
	"encoding/json"
	"testing"

	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// firstReleaseState is what the first release stored for buildChange("a = BUG").
const firstReleaseState = `{"basis":"ebdf53778a23","pieces":"rY/gY+VL2cLVWQrkAqCDaS+K",
"wholes":[{"key":"ZAbaUrdlFXFiMZwl/K3uOq0X","open":["d1552dcacf60"]}],"created":["src/part0/file0.cfg"],
"open":[{"id":"d1552dcacf60","path":"src/part0/file0.cfg","line":1,"severity":"high","message":"It fails.","quote":"a = BUG","op":"+","piece":"e063e54bd9c2","site":"645b43748ed0","verified":true}],"model":"openai:fake","strategies":{"direct":{"valid":1}}}`

func TestOpenFindingOfTheFirstReleaseSurvives(t *testing.T) {
	var state modelrecord.State
	if err := json.Unmarshal([]byte(firstReleaseState), &state); err != nil {
		t.Fatal(err)
	}
	r := reviewer.Reviewer{Model: fakemodel.Approve()}
	c := buildChange("a = BUG")
	c.Files[0].NewMode = "100644"
	result := r.Review(t.Context(), reviewer.Request{Change: c, Previous: state})
	// The prompts have changed, so the code is reviewed again. Its key has not, so no verdict is due.
	if len(result.Findings) != 1 || result.Findings[0].ID != state.Open[0].ID || result.Findings[0].Severity != judge.High || result.Usage.Calls != 1 {
		t.Errorf("findings %+v after %d calls", result.Findings, result.Usage.Calls)
	}
}
