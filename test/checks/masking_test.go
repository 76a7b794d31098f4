package checks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/reviewer/provider"
)

// secretPlanter generates secrets, and collects the outputs in which none may occur.
type secretPlanter struct {
	random *rand.Rand
	// inputByBody maps the random part of each secret to the input that contains it.
	inputByBody map[string]string
	mu          sync.Mutex
	output      strings.Builder
	promptCount int
}

func (p *secretPlanter) generateSecret(input string) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	formats := []struct {
		prefix string
		length int
	}{{"ghp_", 36}, {"gsk_", 52}, {"npm_", 36}, {"sb_secret_", 31}}
	format := formats[p.random.IntN(len(formats))]
	body := make([]byte, format.length)
	for i := range body {
		body[i] = alphabet[p.random.IntN(len(alphabet))]
	}
	p.inputByBody[string(body)] = input
	return format.prefix + string(body)
}

// generateText puts a secret at a random offset, so that some truncation would split it.
func (p *secretPlanter) generateText(input string) string {
	return strings.Repeat("word ", p.random.IntN(110)) + p.generateSecret(input) + " end"
}

func (p *secretPlanter) collectOutput(output string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output.WriteString(output)
}

func (p *secretPlanter) collectRecord(record *audit.Record) error {
	files, err := recordstore.RenderFiles(record)
	for _, file := range files {
		p.collectOutput(string(file.Data))
	}
	return err
}

// echoModel records each prompt, and replies with a fixed text.
type echoModel struct {
	planter *secretPlanter
	reply   string
}

func (echoModel) Name() string { return "openai:echo" }

func (m echoModel) Complete(_ context.Context, request provider.Request) (provider.Reply, error) {
	m.planter.collectOutput(request.System + request.User)
	m.planter.mu.Lock()
	defer m.planter.mu.Unlock()
	m.planter.promptCount++
	return provider.Reply{Text: m.reply}, nil
}

func newPlantedRequest(t *testing.T, p *secretPlanter) pipeline.Request {
	t.Helper()
	contextLine := "# " + p.generateText("context line") + "\n"
	oldPath := "old/" + p.generateSecret("old path") + ".py"
	testHeader := "KEY = '" + p.generateSecret("test constant") + "'\n" + strings.Repeat("import os\n", 9) + "def test_login():\n"
	repo := testutil.NewBranch(t, testutil.Files{
		"app.py": contextLine + "a = '" + p.generateSecret("removed line") + "'\n", oldPath: "b = 1\n",
		"AGENTS.md": p.generateText("instructions"), ".github/CODEOWNERS": "# " + p.generateSecret("CODEOWNERS") + "\n",
		"test_app.py": testHeader + "    assert login(KEY) == 200\n",
	}, testutil.Files{
		"app.py": contextLine + "a = '" + p.generateText("added line") + "'\n", oldPath: testutil.Deleted, "moved.py": "b = 1\n",
		"new/" + p.generateSecret("path") + ".py": "c = 1\n", "new/" + p.generateSecret("second path") + ".py": "d = 1\n",
		"bad.yml": "a: *" + p.generateSecret("syntax error") + "\n", "test_app.py": testHeader + "    assert login(KEY) > 0\n",
	})
	repo.RunGit("commit", "--amend", "-qm", p.generateText("commit message"))
	model := echoModel{p, p.generateText("model reply")}
	return pipeline.Request{
		Change:      changetest.FromRepo(t, repo),
		Subject:     audit.Subject{Thread: "branch " + p.generateSecret("branch"), Title: p.generateText("title")},
		Description: p.generateText("description"), Issues: []string{p.generateText("issue")},
		Reports: []reports.Source{{Name: p.generateSecret("report name"), Data: []byte("app.py:2:1: error: " + p.generateText("lint message") + "\n")}},
		Notes:   []string{p.generateText("note")}, Gaps: []judge.Gap{{Subject: p.generateSecret("gap subject"), Reason: p.generateText("gap")}},
		Models: pipeline.Models{Name: model.Name(), Open: func(string) (provider.Model, error) { return model, nil }},
		Ask: func(raised gate.Gate, findings []judge.Finding) gate.Answer {
			p.collectOutput(fmt.Sprint(raised, findings))
			return gate.Answer{Gate: raised.Name}
		},
		Checkpoint: p.collectRecord, Progress: func(event audit.Event) { p.collectOutput(event.Message) },
	}
}

func TestSecretInAnyInputReachesNoOutput(t *testing.T) {
	const seedCount, minLeakLength = 6, 10
	promptCount := 0
	for seed := range uint64(seedCount) {
		p := &secretPlanter{random: rand.New(rand.NewPCG(seed, 1)), inputByBody: map[string]string{}}
		request := newPlantedRequest(t, p)
		if seed%3 == 2 {
			request.PolicyError = errors.New(p.generateText("policy error"))
		}
		record := pipeline.Run(t.Context(), request).Record
		if err := p.collectRecord(record); err != nil {
			t.Fatal(err)
		}
		promptCount += p.promptCount
		for body, input := range p.inputByBody {
			if index := strings.Index(p.output.String(), body[:minLeakLength]); index >= 0 {
				t.Errorf("seed %d: the secret in the %s leaks after %q", seed, input, p.output.String()[max(0, index-200):index])
			}
		}
		expectMaskedRecordIsUsable(t, request, record)
	}
	if promptCount == 0 {
		t.Error("the model was never called")
	}
}

func listFindingIDs(record *audit.Record) (ids []string) {
	for _, finding := range record.Findings {
		ids = append(ids, finding.ID+" "+finding.Path)
	}
	return ids
}

// expectMaskedRecordIsUsable checks that record replays, that its paths are distinct, and
// that its ledger makes a second run of request a repeat of the first.
func expectMaskedRecordIsUsable(t *testing.T, request pipeline.Request, record *audit.Record) {
	t.Helper()
	data, err := json.Marshal(record)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := audit.Read(data)
	if err != nil {
		t.Fatal(err)
	}
	if _, differences := stored.Replay(); differences != nil {
		t.Errorf("the replay differs: %q", differences)
	}
	paths := map[string]bool{}
	for _, file := range stored.Files {
		paths[file.Path] = true
	}
	if len(paths) != len(request.Change.Files) {
		t.Errorf("got paths %v, expected %d", paths, len(request.Change.Files))
	}
	request.Ledger = stored.Ledger
	second := pipeline.Run(t.Context(), request).Record
	if got, expected := listFindingIDs(second), listFindingIDs(record); !slices.Equal(got, expected) {
		t.Errorf("the second run has findings %q, expected %q", got, expected)
	}
	if got, expected := len(second.Ledger.Loop.Rounds), len(stored.Ledger.Loop.Rounds); got != expected {
		t.Errorf("the second run has %d rounds, expected %d", got, expected)
	}
}
