package server_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

// openPullBatch opens count pull requests with five events each, and returns the expected
// final status of each.
func openPullBatch(s *deployment, count int) map[*fakegithub.Pull]string {
	expected := map[*fakegithub.Pull]string{}
	repos := []*fakegithub.Repo{s.repo, s.gh.CreateRepo("acme/gadgets", nil), s.gh.CreateRepo("acme/gizmos", nil), s.gh.CreateRepo("acme/tools", nil)}
	for i := range count {
		buildFiles := func(value string) testutil.Files { return buildSourceFiles(fmt.Sprintf("pull%d = %s", i, value)) }
		pull := repos[i/4%len(repos)].OpenPull(fakegithub.PullOptions{Files: buildFiles("BUG")})
		pull.EditBody("Sets a value.")
		lastCommitFiles := buildFiles("2")
		comment := "/loopward status"
		switch i % 4 {
		case 0:
			expected[pull] = "success"
		case 1:
			lastCommitFiles = buildFiles("BUG + 2")
			expected[pull] = "failure"
		case 2:
			lastCommitFiles[".github/CODEOWNERS"] = "* @maintainer\n"
			expected[pull] = "pending"
		case 3:
			lastCommitFiles[".github/CODEOWNERS"] = "* @maintainer\n"
			expected[pull] = "success"
		}
		pull.Push(buildFiles("1"))
		head := pull.Push(lastCommitFiles)
		if i%4 == 3 {
			comment = "/loopward approve " + head
		}
		pull.AddComment("maintainer", comment)
	}
	return expected
}

// callRecorder counts model calls by prompt, and can block the calls of one replica.
type callRecorder struct {
	mu         sync.Mutex
	callCounts map[string]int
	// These maps are keyed by the replica's API key. blockedPrompts lists its calls in flight.
	blockedPrompts  map[string][]string
	replyCounts     map[string]int
	releaseChannels map[string]chan struct{}
}

func (m *callRecorder) handleCall(call fakemodel.Call) fakemodel.Reply {
	m.mu.Lock()
	m.callCounts[call.Body]++
	release := m.releaseChannels[call.Key]
	if release != nil {
		m.blockedPrompts[call.Key] = append(m.blockedPrompts[call.Key], call.Body)
	} else {
		m.replyCounts[call.Key]++
	}
	m.mu.Unlock()
	if release != nil {
		<-release
	}
	return fakemodel.Flag("BUG")(call)
}

// killDuringModelCall kills r while at least one of its model calls is blocked. Its other
// runs are in arbitrary states.
func (m *callRecorder) killDuringModelCall(r *replica, key string, sendEvents func()) {
	release := make(chan struct{})
	defer close(release)
	m.mu.Lock()
	m.releaseChannels[key] = release
	m.mu.Unlock()
	sendEvents()
	waitUntil(r.t, "calls in flight", func() bool {
		// Replies sent before blocking began must be received first, or they are also in flight.
		completedCount := int(r.readMetric(`loopward_model_calls_total{result="answered"}`) + r.readMetric(`loopward_model_calls_total{result="failed"}`))
		m.mu.Lock()
		defer m.mu.Unlock()
		return len(m.blockedPrompts[key]) > 0 && completedCount >= m.replyCounts[key]
	})
	r.kill()
}

func TestReplicaFailoverLosesAndDuplicatesNoWork(t *testing.T) {
	count := 200
	if testing.Short() {
		count = 40
	}
	s := newDeployment(t, buildPostgresEnv(t), "OPENAI_API_KEY=first")
	s.gh.SkipValidation()
	disableRoutes(s.gh, deliveriesRoute, installationsRoute)
	model := &callRecorder{callCounts: map[string]int{}, blockedPrompts: map[string][]string{}, replyCounts: map[string]int{}, releaseChannels: map[string]chan struct{}{}}
	s.model.Set(model.handleCall)
	startWithKey := func(key string) *replica {
		return startReplica(t, t.TempDir(), append(slices.Clip(s.env), "OPENAI_API_KEY="+key))
	}
	replicas := []*replica{s.replica, startWithKey("second")}

	expected := openPullBatch(s, count)
	events := s.takePendingEvents()
	events = slices.Concat(events, events)
	if len(events) != 10*count {
		t.Fatalf("%d deliveries for %d pull requests", len(events), count)
	}
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	deliverBatch := func(n int) {
		for _, event := range events[:n] {
			replicas[random.IntN(2)].deliverEvent(event)
		}
		events = events[n:]
	}

	deliverBatch(count / 10)
	for i, key := range []string{"first", "second"} {
		model.killDuringModelCall(replicas[i], key, func() { deliverBatch(count / 2) })
		replicas[i] = startWithKey(key + "-again")
	}
	deliverBatch(len(events))
	s.replica = replicas[0]
	s.deliverUntilIdle()

	for pull, state := range expected {
		if actual := pull.Status("loopward"); actual.State != state {
			t.Errorf("%s: final status = %s (%s), expected %s", pull.URL(), actual.State, actual.Description, state)
		}
		var bodies []string
		for _, comment := range pull.ListCommentsByAuthor(s.app.Login) {
			first, _, _ := strings.Cut(comment.Body, "\n")
			bodies = append(bodies, first)
		}
		for _, comment := range pull.InlineComments() {
			bodies = append(bodies, fmt.Sprint(comment.Path, comment.Line))
		}
		slices.Sort(bodies)
		if len(bodies) == 0 || len(slices.Compact(slices.Clone(bodies))) != len(bodies) {
			t.Errorf("%s: comments = %q, expected at least one and no duplicates", pull.URL(), bodies)
		}
	}
	inFlight := slices.Concat(model.blockedPrompts["first"], model.blockedPrompts["second"])
	repeatCount := 0
	for prompt, callCount := range model.callCounts {
		repeatCount += callCount - 1
		for _, blockedPrompt := range inFlight {
			if blockedPrompt == prompt {
				callCount--
			}
		}
		if callCount > 1 {
			t.Errorf("a completed model call was made %d times, expected 1", callCount)
		}
	}
	t.Logf("%d prompts; %d calls in flight at the kills; %d repeated calls", len(model.callCounts), len(inFlight), repeatCount)
}
