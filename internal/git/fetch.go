package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// fetchTimeout limits a fetch, including its retries.
	fetchTimeout     = 20 * time.Minute
	maxFetchAttempts = 3
	fetchRetryDelay  = 250 * time.Millisecond
)

var (
	// ErrAccessDenied is wrapped by the error of a fetch that the server refused.
	ErrAccessDenied = errors.New("the server denied access to the repository")

	errFetchStalled = errors.New("the server stopped sending data")
	errFetchTimeout = fmt.Errorf("the fetch exceeded the timeout of %v", fetchTimeout)
)

// accessDeniedMessages are git's messages for HTTP 401, 403 and 404.
var accessDeniedMessages = []string{"Authentication failed", "could not read Username", "returned error: 401", "returned error: 403", "' not found"}

// GetRemote returns the URL of a repository and an unexpired token for it, or "".
type GetRemote func(context.Context) (url, token string, err error)

// fetchRequest is one "git fetch".
type fetchRequest struct {
	// refspecs may also be object ids.
	refspecs []string
	// omitBlobs excludes the blobs that refspecs does not name.
	omitBlobs bool
	// depth limits the number of commits from each tip, unless it is 0.
	depth int
}

// Fetch fetches refspecs from url, with their whole history.
func (r *Repo) Fetch(ctx context.Context, url, token string, refspecs ...string) error {
	unlock, err := r.acquireWriteLock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	defer r.objects.stop()
	getRemote := func(context.Context) (string, string, error) { return url, token, nil }
	return r.fetchWithRetries(ctx, getRemote, fetchRequest{refspecs: refspecs})
}

func (r *Repo) fetchWithRetries(ctx context.Context, getRemote GetRemote, request fetchRequest) error {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errFetchTimeout)
	defer cancel()
	url, token, err := getRemote(ctx)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := r.runFetch(ctx, url, token, request)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case slices.ContainsFunc(accessDeniedMessages, func(message string) bool { return isFatalError(err, message) }):
			return fmt.Errorf("%w (%w)", ErrAccessDenied, err)
		case isFatalError(err, "Operation too slow"):
			return fmt.Errorf("%w (%w)", errFetchStalled, err)
		case attempt == maxFetchAttempts:
			return err
		}
		time.Sleep(time.Duration(attempt) * fetchRetryDelay)
	}
}

// runFetch passes token in the environment, so it appears in no command line, and sends it only
// to url. The remote is configured for this command alone, so no other git command can fetch.
func (r *Repo) runFetch(ctx context.Context, url, token string, request fetchRequest) error {
	// While a server prepares a pack, it sends only a few keep-alive bytes.
	config := []string{"-c", "remote.loopward.url=" + url, "-c", "credential.helper=", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"}
	flags := []string{"fetch", "--quiet", "--force", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin"}
	if token != "" {
		config = append(config, "-c", "http.followRedirects=false", "--config-env=http."+url+".extraheader=LOOPWARD_GIT_AUTH")
	}
	if request.omitBlobs {
		config = append(config, "-c", "remote.loopward.promisor=true", "-c", "remote.loopward.partialCloneFilter=blob:none")
		flags = append(flags, "--filter=blob:none")
	}
	if request.depth > 0 {
		flags = append(flags, fmt.Sprint("--depth=", request.depth))
	} else if request.omitBlobs {
		// The server would assume that the mirror has the blobs of each commit that it names.
		config = append(config, "-c", "fetch.negotiationAlgorithm=noop")
	}
	cmd := r.newCommand(ctx, slices.Concat(config, flags, []string{"loopward"})...)
	cmd.Env = append(cmd.Env, "LOOPWARD_GIT_AUTH=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
	cmd.Stdin = strings.NewReader(strings.Join(request.refspecs, "\n") + "\n")
	// The HTTP helper outlives a killed git, and keeps its standard error open.
	cmd.WaitDelay = 5 * time.Second
	_, err := runCommands(cmd)
	return err
}
