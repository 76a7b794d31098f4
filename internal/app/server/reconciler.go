package server

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/app/server/auditpage"
	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/reviewer/provider"
)

var errNewHead = errors.New("the pull request's head SHA changed during the run")

// newBot returns a reconciler that authenticates as the App, with a token scoped to the
// task's repository.
func (r *taskRun) newBot(ctx context.Context) (*reconciler.Bot, error) {
	identity, err := r.app.GetIdentity(ctx)
	if err != nil {
		return nil, err
	}
	getToken := func(ctx context.Context) (string, error) { return r.app.GetToken(ctx, r.tokenScope()) }
	if _, err := getToken(ctx); err != nil {
		return nil, err
	}
	client, err := github.New(github.Options{
		APIURL: r.apiURL.String(), ServerURL: r.webURL.String(), Token: getToken, Publishers: []string{identity.Login},
	})
	if err != nil {
		return nil, err
	}
	presses, err := r.loadPresses(ctx, r.task)
	return &reconciler.Bot{
		Client: client, EnableButtons: true, ButtonPresses: presses, StoreRecord: r.saveAuditRecord,
		Models: pipeline.Models{Default: r.models.defaultSpec, Open: r.openModel},
		LoadOrgPolicy: func(ctx context.Context) ([]byte, error) {
			return r.app.LoadOwnerPolicy(ctx, r.InstallationID, r.Target.Repo.Owner)
		},
	}, err
}

func (r *taskRun) openModel(spec string) (provider.Model, error) {
	model, err := r.models.openModel(spec)
	if err != nil {
		return nil, err
	}
	return journalledModel{Model: cappedModel{Model: model, run: r}, run: r}, nil
}

// saveAuditRecord stores record in the database, because an App cannot upload workflow artifacts.
func (r *taskRun) saveAuditRecord(ctx context.Context, record *audit.Record) (link string, err error) {
	var encoded bytes.Buffer
	if err := record.WriteJSON(&encoded); err != nil {
		return "", err
	}
	id, err := r.store.SaveAudit(ctx, store.Repository{ID: r.RepositoryID, Name: r.Target.Repo.String()}, encoded.Bytes())
	if err != nil {
		return "", err
	}
	return auditpage.FormatURL(r.resolvePublicURL(ctx), id), nil
}

// cancelOnNewHead returns a context that is cancelled with errNewHead when a push replaces
// the commit under review. A push event may be delivered late, so the current head is
// fetched from GitHub.
func (r *taskRun) cancelOnNewHead(ctx context.Context, bot *reconciler.Bot) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var reviewedHead atomic.Pointer[string]
	headResolved := make(chan struct{})
	bot.OnReviewStart = func(head string) {
		if reviewedHead.Swap(&head) == nil {
			close(headResolved)
		}
	}
	var watcherGroup sync.WaitGroup
	watcherGroup.Go(func() {
		select {
		case <-ctx.Done():
			return
		case <-headResolved:
		}
		for {
			select {
			case <-ctx.Done():
				return
			case <-r.queuedTask.Interrupts:
			}
			pull, _, err := bot.Client.GetPullRef(ctx, r.Target.Repo, r.Target.Number)
			if err == nil && pull.Head != *reviewedHead.Load() {
				cancel(errNewHead)
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		watcherGroup.Wait()
	}
}
