package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

func TestWithoutModelDraftIsNotStoppedAndFixLiftsStop(t *testing.T) {
	a := setUpAction(t)
	a.env = []string{"INPUT_MODEL=", "INPUT_API-KEY=", "INPUT_BASE-URL="}
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": "max-rounds: 2\n"})
	pull := a.Repo.OpenPull(fakegithub.PullOptions{Draft: true, Files: testutil.Files{"app.py": "a = 1\n"}})
	pushConflict := func(attempt int, expectedTitle string) {
		t.Helper()
		pull.Push(testutil.Files{"app.py": strings.Replace(conflictMarkers, "a = 1", fmt.Sprint("b = ", attempt), 1)})
		a.deliverLastEvent()
		if description := pull.Status(github.StatusContext).Description; !strings.HasPrefix(description, expectedTitle) {
			t.Fatalf("attempt %d: the status is %q, expected the title %q", attempt, description, expectedTitle)
		}
	}
	for attempt := range 3 {
		pushConflict(attempt, "Blocked")
	}
	pull.SetDraft(false)
	pushConflict(3, "Blocked")
	pushConflict(4, "Stopped")
	pull.Push(testutil.Files{"app.py": "a = 2\n"})
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
}
