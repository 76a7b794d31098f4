// Package scenario runs the scripts in testdata against the fake GitHub. The
// Action and the App server run the same scripts, each through a Driver.
//
// A script is a testscript. It starts with a repository that has a README, and
// a model that flags each added line that contains BUG. The commands in actions.go
// and conversation.go are user actions, and each delivers its events before the script continues.
// Those in assertions.go check loopward's output, and platform.go has both kinds. The conditions [action]
// and [app] select a driver. These variables describe the current pull request:
//
//	$HEAD         its head commit
//	$COMMENT      the id of the last comment that the script made
//	$STICKY       the id of loopward's comment, and $STICKY_BODY its text
//	$FINDING      the id of the first finding there
//	$SELF         loopward's login
package scenario

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

// Fixture is the fixture of one script: a fake GitHub, a repository and a fake model.
type Fixture struct {
	GitHub *fakegithub.Server
	Repo   *fakegithub.Repo
	// Model is the model that loopward must be started with.
	Model *fakemodel.Server
	// IsAPIDown is true between api-down and api-up, when a run is expected to fail.
	IsAPIDown *atomic.Bool
}

// NewFixture returns the initial fixture of every script.
func NewFixture(t testing.TB) Fixture {
	gh := fakegithub.New(t)
	return Fixture{
		GitHub: gh, Repo: gh.CreateRepo("acme/widgets", testutil.Files{"README.md": "Widgets\n"}),
		Model: fakemodel.New(t, fakemodel.Flag("BUG")), IsAPIDown: &atomic.Bool{},
	}
}

// Driver runs loopward against a fixture.
type Driver interface {
	// Login is the identity under which it publishes.
	Login() string
	// Deliver delivers an event, and returns when all resulting runs have finished.
	Deliver(fakegithub.Event)
}

// Run runs each script as a parallel subtest with its own fixture.
func Run(t *testing.T, newDriver func(*testing.T, Fixture) Driver) {
	scripts, err := filepath.Glob(filepath.Join(testutil.FindModuleRoot(t), "internal", "testutil", "scenario", "testdata", "*.txt"))
	if err != nil || len(scripts) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txt"), func(t *testing.T) {
			t.Parallel()
			p := &scriptState{Fixture: NewFixture(t), pulls: map[int]*fakegithub.Pull{}, openedEvents: map[int]fakegithub.Event{}}
			p.driver = newDriver(t, p.Fixture)
			p.eventCount = len(p.GitHub.Events())
			testscript.RunT(inlineRunner{t}, testscript.Params{Files: []string{script}, Cmds: p.buildCommands(), Condition: p.evaluateCondition})
		})
	}
}

// inlineRunner runs a script in the subtest that owns its fixture.
type inlineRunner struct{ *testing.T }

func (i inlineRunner) Run(_ string, f func(testscript.T)) { f(i) }
func (inlineRunner) Parallel()                            {}
func (inlineRunner) Verbose() bool                        { return false }

// scriptState is the state of one script.
type scriptState struct {
	Fixture
	driver Driver

	pulls        map[int]*fakegithub.Pull
	pull         *fakegithub.Pull
	lastReviewID int64
	workflowRun  *fakegithub.WorkflowRun
	mergeGroup   *fakegithub.MergeGroup
	restoreAPI   func()

	// eventCount is the number of events that were delivered, dropped or delayed.
	eventCount    int
	delayedEvents []fakegithub.Event
	openedEvents  map[int]fakegithub.Event
	rerunCount    int
}

type command = func(ts *testscript.TestScript, neg bool, args []string)

func (p *scriptState) buildCommands() map[string]command {
	commands := p.buildAssertions()
	maps.Copy(commands, p.buildPlatformAssertions())
	actions := p.buildActions()
	maps.Copy(actions, p.buildPlatformActions())
	maps.Copy(actions, p.buildConversationActions())
	runAction := func(ts *testscript.TestScript, name string, args []string, handleEvent func(fakegithub.Event)) {
		action, ok := actions[name]
		if !ok {
			ts.Fatalf("unknown action %q: expected one of %v", name, slices.Sorted(maps.Keys(actions)))
		}
		p.GitHub.ClearRequests()
		p.Model.Take()
		action(ts, args)
		p.drainEvents(handleEvent)
		p.exportVariables(ts)
	}
	for name := range actions {
		commands[name] = func(ts *testscript.TestScript, _ bool, args []string) { runAction(ts, name, args, p.driver.Deliver) }
	}
	// "lost ACTION" drops the action's events, and "late ACTION" delays them until "deliver".
	commands["lost"] = func(ts *testscript.TestScript, _ bool, args []string) {
		runAction(ts, args[0], args[1:], func(fakegithub.Event) {})
	}
	commands["late"] = func(ts *testscript.TestScript, _ bool, args []string) {
		runAction(ts, args[0], args[1:], func(e fakegithub.Event) { p.delayedEvents = append(p.delayedEvents, e) })
	}
	return commands
}

// drainEvents passes each new event to handleEvent, including the events that this causes.
func (p *scriptState) drainEvents(handleEvent func(fakegithub.Event)) {
	for events := p.GitHub.Events(); p.eventCount < len(events); events = p.GitHub.Events() {
		e := events[p.eventCount]
		p.eventCount++
		if e.Action == "opened" {
			p.openedEvents[e.Number] = e
		}
		if e.Sender != fakegithub.ActionsLogin && e.Name != "push" {
			handleEvent(e)
		}
	}
}

// redeliverOpenedEvent redelivers the pull request's "opened" event, like a rerun of its first job.
func (p *scriptState) redeliverOpenedEvent() {
	e := p.openedEvents[p.pull.Number]
	p.rerunCount++
	e.Delivery = fmt.Sprintf("00000000-0000-4000-9000-%012d", p.rerunCount)
	p.driver.Deliver(e)
}

func (p *scriptState) exportVariables(ts *testscript.TestScript) {
	ts.Setenv("SELF", p.driver.Login())
	if p.pull == nil {
		return
	}
	ts.Setenv("HEAD", p.pull.Head())
	if sticky := p.findStickyComment(); sticky.ID != 0 {
		ts.Setenv("STICKY", strconv.FormatInt(sticky.ID, 10))
		ts.Setenv("STICKY_BODY", sticky.Body)
		if id := regexp.MustCompile("id `([0-9a-f]+)`").FindStringSubmatch(sticky.Body); id != nil {
			ts.Setenv("FINDING", id[1])
		}
	}
}

// findStickyComment returns the comment that the status links to, or else the last comment with the
// sticky marker.
func (p *scriptState) findStickyComment() (found fakegithub.Comment) {
	link := p.pull.Status(github.StatusContext).TargetURL
	for _, c := range p.pull.ListCommentsByAuthor(p.driver.Login()) {
		if strings.HasSuffix(link, fmt.Sprintf("-%d", c.ID)) {
			return c
		}
		if github.HasStickyMarker(c.Body) {
			found = c
		}
	}
	return found
}

func (p *scriptState) evaluateCondition(name string) (bool, error) {
	if name != "action" && name != "app" {
		return false, fmt.Errorf("unknown condition %q: expected action or app", name)
	}
	return (p.driver.Login() == fakegithub.ActionsLogin) == (name == "action"), nil
}
