package server

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/app/server/queue"
	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/reviewer/provider"
)

// The ids in testdata/database_008479e.sql.
const (
	fixtureInstallationID = 5000000001
	fixtureRepositoryID   = 5000000002
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// openReleasedDatabase restores the dump of commit 008479e's database and migrates it.
func openReleasedDatabase(t *testing.T) *store.Store {
	path := filepath.Join(t.TempDir(), "loopward.db")
	restored := must(sql.Open("sqlite", path))
	must(restored.ExecContext(t.Context(), string(must(os.ReadFile("testdata/database_008479e.sql")))))
	restored.Close()
	database := must(store.OpenSQLite(t.Context(), path))
	t.Cleanup(func() { database.Close() })
	return database
}

func TestReleasedDatabaseRunsQueuedAndAbandonedTasks(t *testing.T) {
	newPullTask := func(number int) task {
		target := reconciler.Target{Repo: github.Repo{Owner: "acme", Name: "widgets"}, Number: number}
		return task{InstallationID: fixtureInstallationID, RepositoryID: fixtureRepositoryID, Target: target}
	}
	expected := map[string]task{
		"5000000002/pull/2": newPullTask(2),
		"5000000002/pull/3": newPullTask(3),
		"5000000002/pull/4": newPullTask(4),
		"catch-up/0":        {PeriodicJob: catchUpJob},
		"sweep/0":           {PeriodicJob: sweepJob},
		"prune/0":           {PeriodicJob: pruneJob},
	}
	started := make(chan queue.Task, 100)
	taskQueue := must(queue.New(openReleasedDatabase(t), queue.Config{
		WorkerCount: 4, LeaseDuration: 3 * time.Second, DrainTimeout: time.Second, Log: slog.New(slog.DiscardHandler),
		Run: func(_ context.Context, queuedTask queue.Task) error {
			started <- queuedTask
			return nil
		},
	}))
	if err := taskQueue.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { <-taskQueue.Stopped() })

	actual := map[string]task{}
	for len(actual) < len(expected) {
		select {
		case queuedTask := <-started:
			var decoded task
			if err := json.Unmarshal([]byte(queuedTask.Payload), &decoded); err != nil {
				t.Fatal(err)
			}
			if decoded.formatName() != queuedTask.Name {
				t.Errorf("task name = %q, expected the stored name %q", decoded.formatName(), queuedTask.Name)
			}
			actual[queuedTask.Name] = decoded
		case <-time.After(time.Minute):
			t.Fatalf("timed out after running %+v, expected %+v", actual, expected)
		}
	}
	if !maps.Equal(actual, expected) {
		t.Errorf("tasks = %+v, expected %+v", actual, expected)
	}
}

func TestReleasedDatabaseReplaysJournalledReply(t *testing.T) {
	var body struct {
		Messages       []struct{ Content string }
		MaxTokens      int `json:"max_completion_tokens"`
		ResponseFormat struct {
			JSONSchema struct {
				Name   string
				Schema json.RawMessage
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/model_request_008479e.json")), &body); err != nil {
		t.Fatal(err)
	}
	request := provider.Request{
		System: body.Messages[0].Content, User: body.Messages[1].Content, MaxTokens: body.MaxTokens,
		Schema: body.ResponseFormat.JSONSchema.Schema, SchemaName: body.ResponseFormat.JSONSchema.Name,
	}

	s := &server{store: openReleasedDatabase(t)}
	s.metrics = newMetrics(s)
	model := journalledModel{
		// Nothing listens on this port, so only the journal can supply a reply.
		Model: must(provider.Open("openai:fake", provider.Options{BaseURL: "http://127.0.0.1:9", Key: "test"})),
		run:   &taskRun{server: s, queuedTask: queue.Task{Name: "5000000002/pull/2"}, id: "next", log: slog.New(slog.DiscardHandler)},
	}
	expected := provider.Reply{Text: `{"findings":[]}`, InputTokens: 293, OutputTokens: 4}
	if actual, err := model.Complete(t.Context(), request); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("Complete() = %+v, %v, expected %+v", actual, err, expected)
	}
}

func TestReleasedDatabaseKeepsAuditRecords(t *testing.T) {
	database := openReleasedDatabase(t)
	expectedRepository := store.Repository{ID: fixtureRepositoryID, Name: "acme/widgets"}
	for id, expectedOutcome := range map[string]string{"EKT2JPAMTAFYDJAKITWLZNRTAY": "needs-human", "4VV66AZTIVEGYZNO4R5FCOJXSV": "pass"} {
		record := must(audit.Read(must(database.LoadAudit(t.Context(), id))))
		repository := must(database.GetAuditRepository(t.Context(), id))
		if string(record.Outcome) != expectedOutcome || repository != expectedRepository {
			t.Errorf("record %s has outcome %q in %v, expected %q in %v", id, record.Outcome, repository, expectedOutcome, expectedRepository)
		}
	}
}

func TestReleasedDatabaseKeepsButtonPresses(t *testing.T) {
	s := &server{store: openReleasedDatabase(t)}
	presses := must(s.loadPresses(t.Context(), task{RepositoryID: fixtureRepositoryID, Target: reconciler.Target{Number: 1}}))
	expected := reconciler.ButtonPress{
		ID: 1799410288312457, Button: "approve", Login: "maintainer", Head: "76ff4b0e93921b301da440f6bb36301df1facd64",
		At: time.Unix(1799410288, 311939509).UTC(),
	}
	if len(presses) != 1 || presses[0] != expected {
		t.Errorf("presses = %+v, expected %+v", presses, expected)
	}
}

func TestReleasedDatabaseKeepsDeliveriesAndTokenUsage(t *testing.T) {
	const (
		usedTokens = 638
		tokenLimit = 1000
	)
	ctx := t.Context()
	database := openReleasedDatabase(t)
	if !must(database.HasDelivery(ctx, "00000000-0000-4000-8000-005000000036")) {
		t.Error("the last delivery is not recorded")
	}
	createdAt := time.UnixMilli(1799410287913)
	if cursor := must(database.GetCatchUpCursor(ctx)); !cursor.Equal(createdAt) {
		t.Errorf("catch-up cursor = %v, expected %v", cursor, createdAt)
	}
	if _, err := database.ReserveTokens(ctx, fixtureInstallationID, createdAt, tokenLimit-usedTokens, tokenLimit); err != nil {
		t.Errorf("reserving the remaining tokens: %v", err)
	}
	if _, err := database.ReserveTokens(ctx, fixtureInstallationID, createdAt, 1, tokenLimit); !errors.Is(err, store.ErrCapReached) {
		t.Errorf("reserving 1 token over the limit: error = %v, expected %v", err, store.ErrCapReached)
	}
}
