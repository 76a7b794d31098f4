package fakegithub

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/org/loopward/internal/testutil"
)

// CommitOptions describes a commit to make.
type CommitOptions struct {
	// Parent is a commit or a branch.
	Parent string
	Files  testutil.Files
	// Author is a login. Git does not authenticate it.
	Author, Message string
	// Signed marks the commit as signed by GitHub, like Dependabot's commits.
	Signed bool
	// Date is the server's time unless set.
	Date time.Time
}

const noReplyDomain = "@users.noreply.example.invalid"

// CreateCommit stores a commit on no branch, and returns its id.
func (r *Repo) CreateCommit(c CommitOptions) string {
	defer r.server.lock()()
	return r.createCommit(c)
}

// ImportCommit copies revision and its history from a local repository, for changes that Files
// cannot express. It returns the commit SHA.
func (r *Repo) ImportCommit(from *testutil.Repo, revision string) string {
	sha := from.RunGit("rev-parse", revision)
	from.RunGit("push", "-q", "--force", r.Dir, sha+":refs/imported/last")
	return sha
}

func (r *Repo) createCommit(c CommitOptions) string {
	var importScript strings.Builder
	author := cmp.Or(c.Author, "maintainer")
	date := cmp.Or(c.Date, r.server.nextTimestamp())
	// The Change-Id gives distinct SHAs to otherwise identical commits with the same timestamp.
	message := cmp.Or(c.Message, fmt.Sprintf("Change files\n\nChange-Id: %d\n", r.server.nextID()))
	fmt.Fprintf(&importScript, "commit refs/scratch\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\n", author, author+noReplyDomain, date.Unix(), len(message), message)
	if c.Parent != "" {
		fmt.Fprintf(&importScript, "from %s\n", r.resolveRevision(c.Parent))
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for path, content := range c.Files {
		if content == testutil.Deleted {
			fmt.Fprintf(&importScript, "D \"%s\"\n", quote.Replace(path))
		} else {
			fmt.Fprintf(&importScript, "M 100644 inline \"%s\"\ndata %d\n%s\n", quote.Replace(path), len(content), content)
		}
	}
	importScript.WriteString("\nget-mark :1\n")
	out, err := r.tryGit(importScript.String(), "-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import", "--quiet", "--force")
	r.server.reportError(err)
	sha := strings.TrimSpace(out)
	r.signed[sha] = c.Signed
	return sha
}

// createMergeCommit merges the trees of ours and theirs, and commits the result with parents.
func (r *Repo) createMergeCommit(ours, theirs, message string, parents ...string) string {
	args := []string{"commit-tree", r.runGit("merge-tree", "--write-tree", ours, theirs), "-m", message, "-m", fmt.Sprint("Change-Id: ", r.server.nextID())}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.runGit(args...)
}

// setRef writes the ref file directly, which avoids a git process per push.
func (r *Repo) setRef(ref, sha string) {
	r.refs[ref] = sha
	path := filepath.Join(r.Dir, ref)
	temporaryPath := filepath.Join(r.Dir, "next-ref")
	r.server.reportError(os.MkdirAll(filepath.Dir(path), 0o755))
	r.server.reportError(os.WriteFile(temporaryPath, []byte(sha+"\n"), 0o644))
	r.server.reportError(os.Rename(temporaryPath, path))
}

// resolveRevision returns the commit that a branch, a ref or an id names, or "".
func (r *Repo) resolveRevision(name string) string {
	if sha := cmp.Or(r.refs["refs/heads/"+name], r.refs["refs/"+name], r.refs[name]); sha != "" {
		return sha
	}
	if _, exists := r.signed[name]; exists {
		return name
	}
	out, _ := r.tryGit("", "rev-parse", "--verify", "-q", "--end-of-options", name+"^{commit}")
	return strings.TrimSpace(out)
}

func (r *Repo) isAncestor(older, newer string) bool {
	_, err := r.tryGit("", "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// A logEntry is a commit parsed from git log.
type logEntry struct {
	sha, author, email, message string
	parents                     []string
	date                        time.Time
}

// listCommits runs git log, oldest first. args must identify commits by SHA, because the
// result is cached.
func (r *Repo) listCommits(args ...string) []logEntry {
	key := strings.Join(args, " ")
	if commits, ok := r.logCache[key]; ok {
		return commits
	}
	var commits []logEntry
	for record := range strings.SplitSeq(r.runGit(append([]string{"log", "-z", "--reverse", "--format=%H%n%P%n%an%n%ae%n%ct%n%B"}, args...)...), "\x00") {
		if columns := strings.SplitN(record, "\n", 6); len(columns) == 6 {
			seconds, _ := strconv.ParseInt(columns[4], 10, 64)
			commits = append(commits, logEntry{columns[0], columns[2], columns[3], strings.TrimSpace(columns[5]), strings.Fields(columns[1]), time.Unix(seconds, 0).UTC()})
			r.logCache["-1 "+columns[0]] = commits[len(commits)-1:]
		}
	}
	r.logCache[key] = commits
	return commits
}

func (r *Repo) readCommit(sha string) logEntry { return r.listCommits("-1", sha)[0] }

func (r *Repo) runGit(args ...string) string {
	out, err := r.tryGit("", args...)
	r.server.reportError(err)
	return strings.TrimSpace(out)
}

func (r *Repo) tryGit(input string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	var stderr strings.Builder
	cmd.Env = testutil.BuildEnv("GIT_DIR="+r.Dir, "GIT_DEFAULT_REF_FORMAT=files")
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), nil
}

// getGitPathSuffix returns the part of a path that git's HTTP protocol adds, or "".
func getGitPathSuffix(path string) string {
	for _, suffix := range []string{"/info/refs", "/git-upload-pack"} {
		if strings.HasSuffix(path, suffix) {
			return suffix
		}
	}
	return ""
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	// CGI needs the body's length, and git sends a large one in chunks.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	suffix := getGitPathSuffix(r.URL.Path)
	s.interceptAndLog(w, r, Request{Kind: KindGit, Route: r.Method + " /{owner}/{repo}.git" + suffix}, func() response {
		unlock := s.lock()
		name := strings.TrimSuffix(strings.TrimSuffix(r.URL.Path[1:], suffix), ".git")
		repo := s.repos[strings.ToLower(name)]
		g := s.authenticateRequest(r)
		allowed := repo != nil && g != nil && g.canViewRepo(repo) && g.hasPermission(repo, "contents=read")
		unlock()
		_, _, basic := r.BasicAuth()
		switch {
		case g == nil || (g == anonymous && !allowed) || (g != anonymous && !basic):
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			return response{http.StatusUnauthorized, []byte("Invalid username or token.\n")}
		case !allowed:
			return response{http.StatusNotFound, []byte("Repository not found.\n")}
		}
		cgiRequest := r.Clone(r.Context())
		cgiRequest.URL.Path = "/" + filepath.Base(repo.Dir) + suffix
		cgiRequest.Body = io.NopCloser(bytes.NewReader(body))
		cgiRequest.ContentLength = int64(len(body))
		cgiRequest.TransferEncoding = nil
		git, err := exec.LookPath("git")
		s.reportError(err)
		backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Env: testutil.BuildEnv(
			"GIT_PROJECT_ROOT="+s.reposDirectory, "GIT_HTTP_EXPORT_ALL=1", "GIT_PROTOCOL="+r.Header.Get("Git-Protocol"), "GIT_CONFIG_COUNT=2",
			"GIT_CONFIG_KEY_0=uploadpack.allowAnySHA1InWant", "GIT_CONFIG_VALUE_0=true",
			"GIT_CONFIG_KEY_1=uploadpack.allowFilter", "GIT_CONFIG_VALUE_1=true",
		)}
		recorder := httptest.NewRecorder()
		backend.ServeHTTP(recorder, cgiRequest)
		maps.Copy(w.Header(), recorder.Header())
		return response{recorder.Code, recorder.Body.Bytes()}
	})
}
