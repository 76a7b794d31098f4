// Package setup creates the GitHub App through the manifest flow, and saves
// its credentials for the server.
package setup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
)

// Options configure the App to create.
type Options struct {
	// Listen is the address of this command's HTTP listener.
	Listen string
	// Server is the public URL of the App server.
	Server *url.URL
	// Organisation owns the App. If it is empty, the signed-in user does.
	Organisation string
	// API and Web are GitHub's base URLs.
	API, Web *url.URL
}

type manifestFlow struct {
	Options
	state, localURL string
	files           *credentialFiles
	result          chan error

	// mu prevents a page reload from registering twice.
	mu         sync.Mutex
	installURL string
}

// Run prints the URL to open, and waits until GitHub has created the App. It creates two
// files in the working directory and never overwrites a file.
func Run(ctx context.Context, options Options, out io.Writer) error {
	files, err := createCredentialFiles()
	if err != nil {
		return err
	}
	defer files.close()
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another --listen", err)
	}
	f := &manifestFlow{Options: options, state: rand.Text(), localURL: "http://" + listener.Addr().String(), files: files, result: make(chan error, 1)}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", f.requireStateToken(f.serveForm))
	mux.HandleFunc("GET /created", f.requireStateToken(f.handleCallback))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { f.sendResult(server.Serve(listener)) }()
	fmt.Fprintf(out, "Open this page in a browser to create the App:\n\n    %s/?state=%s\n\n", f.localURL, f.state)

	select {
	case err = <-f.result:
	case <-ctx.Done():
		err = errors.New("cancelled before the App was created")
	}
	_ = server.Shutdown(context.WithoutCancel(ctx))
	if f.installURL == "" {
		return err
	}
	_, err = fmt.Fprintf(out, `Wrote %[1]s and %[2]s. Both are secret: keep them out of git.

1. Start the server:  set -a; . ./%[1]s; loopward serve
2. Install the App:   %[3]s
3. In branch protection, require the status "loopward" with this App as its source.
`, envFile, keyFile, text.SanitizeLine(f.installURL))
	return err
}

func (f *manifestFlow) sendResult(err error) {
	select {
	case f.result <- err:
	default:
	}
}

// requireStateToken rejects requests without the state token, so that other sites and local users
// cannot substitute their own App.
func (f *manifestFlow) requireStateToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.FormValue("state")), []byte(f.state)) != 1 {
			http.Error(w, "Open the address that loopward printed.", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

func (f *manifestFlow) serveForm(w http.ResponseWriter, _ *http.Request) {
	action := f.Web.JoinPath("settings/apps/new")
	owner := "your account"
	if f.Organisation != "" {
		action = f.Web.JoinPath("organizations", url.PathEscape(f.Organisation), "settings/apps/new")
		owner = f.Organisation
	}
	action.RawQuery = "state=" + f.state
	// App names are globally unique, so GitHub lets the user edit this default.
	name := strings.TrimSuffix("loopward-"+f.Organisation, "-")
	encoded, _ := json.Marshal(newManifest(name, f.Server, f.localURL+"/created")) // strings always encode
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, `<!doctype html><meta name="color-scheme" content="light dark"><title>Create the loopward App</title>
<form method="post" action="%s" style="font: 1.1rem system-ui; margin: 4rem auto; max-width: 34rem">
<h1>Create the loopward App</h1>
<p>It will belong to %s and send its events to %s. It can read code, but cannot push or merge.</p>
<input type="hidden" name="manifest" value="%s"><button style="font: inherit">Continue on GitHub</button></form>
`, html.EscapeString(action.String()), html.EscapeString(owner), html.EscapeString(f.Server.String()), html.EscapeString(string(encoded)))
}

func (f *manifestFlow) handleCallback(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.installURL == "" {
		// GitHub returns the credentials only once, so a client disconnect must not cancel the
		// request.
		app, err := github.RegisterApp(context.WithoutCancel(r.Context()), f.API, r.FormValue("code"))
		if err != nil {
			http.Error(w, fmt.Sprintf("Fetching the App's credentials from GitHub failed (%v). Reload this page to retry.", err), http.StatusBadGateway)
			return
		}
		if err := f.files.writeCredentials(app, f.Options); err != nil {
			err = fmt.Errorf("the App exists, but its credentials were not saved (%w): generate new credentials in its settings on GitHub", err)
			http.Error(w, err.Error(), http.StatusInternalServerError)
			f.sendResult(err)
			return
		}
		f.installURL = app.HTMLURL + "/installations/new"
	}
	fmt.Fprintln(w, "The App is created. Your terminal shows what is left to do.")
	f.sendResult(nil)
}
