package fakegithub

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/org/loopward/internal/testutil"
)

// Repo is a repository on the fake GitHub.
type Repo struct {
	ID                    int64
	Owner, Name, FullName string
	// CloneURL serves the repository over HTTP, and Dir is the bare repository.
	CloneURL, Dir string

	server     *Server
	private    bool
	roles      map[string]string
	refs       map[string]string
	signed     map[string]bool // has an entry for each commit made by Commit
	logCache   map[string][]logEntry
	objectIDs  map[string]string // by expression
	protection map[string]Protection
	issues     []*Issue // pull requests among them, by number from 1
	comments   map[int64]*Comment
	statuses   map[string][]*Status // by commit, oldest first
	checkRuns  []*CheckRun
	runs       []*WorkflowRun
	mergeQueue []*MergeGroup
}

const defaultBranch = "main"

// CreateRepo creates a private repository, such as "acme/widgets", with one commit of files on
// main, which requires the status "loopward". The users "admin", "maintainer", "writer"
// and "triager" have the corresponding roles, "author" has write access, and other users
// have none.
func (s *Server) CreateRepo(fullName string, files testutil.Files) *Repo {
	defer s.lock()()
	owner, name, _ := strings.Cut(fullName, "/")
	r := &Repo{
		ID: s.nextID(), Owner: owner, Name: name, FullName: fullName, CloneURL: s.URL + "/" + fullName + ".git",
		server: s, private: true,
		roles:      map[string]string{"admin": "admin", "maintainer": "maintain", "writer": "write", "author": "write", "triager": "triage"},
		protection: map[string]Protection{defaultBranch: {Contexts: []string{"loopward"}}},
		refs:       map[string]string{}, signed: map[string]bool{}, logCache: map[string][]logEntry{}, objectIDs: map[string]string{},
		comments: map[int64]*Comment{}, statuses: map[string][]*Status{},
	}
	r.Dir = filepath.Join(s.reposDirectory, fmt.Sprint(r.ID, ".git"))
	r.runGit("init", "-q", "--bare", "--template=", "-b", defaultBranch)
	r.setRef("refs/heads/"+defaultBranch, r.createCommit(CommitOptions{Files: files}))
	s.repos[strings.ToLower(fullName)] = r
	return r
}

// MakePublic lets anyone read the repository.
func (r *Repo) MakePublic() {
	defer r.server.lock()()
	r.private = false
}

// AddFormerName registers fullName as a former name. GraphQL resolves it; REST and git, which
// GitHub would redirect, return 404.
func (r *Repo) AddFormerName(fullName string) {
	defer r.server.lock()()
	r.server.reposByFormerName[strings.ToLower(fullName)] = r
}

// GetBranchTip returns the commit at the tip of a branch.
func (r *Repo) GetBranchTip(branch string) string {
	defer r.server.lock()()
	return r.refs["refs/heads/"+branch]
}

// Push commits files to a branch that is no pull request's head. A new branch
// starts from main.
func (r *Repo) Push(branch string, files testutil.Files) string {
	defer r.server.lock()()
	sha := r.createCommit(CommitOptions{Parent: cmp.Or(r.refs["refs/heads/"+branch], defaultBranch), Files: files})
	r.setRef("refs/heads/"+branch, sha)
	return sha
}

// SetBranch points a branch at a commit or at another branch's tip.
func (r *Repo) SetBranch(branch, to string) {
	defer r.server.lock()()
	r.setRef("refs/heads/"+branch, r.resolveRevision(to))
}

// SetTag points a tag at a commit or at a branch's tip.
func (r *Repo) SetTag(tag, to string) {
	defer r.server.lock()()
	r.setRef("refs/tags/"+tag, r.resolveRevision(to))
}

// Clone creates a work tree whose origin is CloneURL.
func (r *Repo) Clone() *testutil.Repo {
	local := testutil.NewRepo(r.server.t, nil)
	local.RunGit("remote", "add", "origin", r.CloneURL)
	local.RunGit("fetch", "-q", r.Dir, "+refs/heads/*:refs/remotes/origin/*")
	local.RunGit("remote", "set-head", "origin", defaultBranch)
	local.RunGit("reset", "-q", "--hard", "origin/"+defaultBranch)
	return local
}

func (r *Repo) htmlURL() string { return r.server.URL + "/" + r.FullName }

func (r *Repo) renderREST() *github.Repository {
	return &github.Repository{
		ID: &r.ID, NodeID: formatNodeID("Repository", r.ID), Name: &r.Name, FullName: &r.FullName, Owner: r.server.renderUser(r.Owner),
		Private: new(r.private), Fork: new(false), DefaultBranch: new(defaultBranch),
		URL: new(r.server.APIURL + "/repos/" + r.FullName), HTMLURL: new(r.htmlURL()), CloneURL: &r.CloneURL,
	}
}

// toTimestamp renders a time, and the zero time as null.
func toTimestamp(t time.Time) *github.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &github.Timestamp{Time: t}
}

// nilIfEmpty renders the empty string as null.
func nilIfEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func init() {
	routes = append(routes,
		route{"GET /repos/{owner}/{repo}", "metadata=read", getRepo},
		route{"GET /repos/{owner}/{repo}/git/ref/{ref...}", "contents=read", getRef},
		route{"GET /repos/{owner}/{repo}/contents/{path...}", "contents=read", getFile},
	)
}

func getRepo(c *requestContext) response {
	repo := c.repo.renderREST()
	if role := c.repo.getRole(c.principal.login); c.principal != anonymous {
		repo.Permissions = renderPermissions(role)
	}
	return newOKResponse(repo)
}

func getRef(c *requestContext) response {
	ref := "refs/" + c.params["ref"]
	if c.repo.refs[ref] == "" {
		return newNotFoundResponse()
	}
	return newOKResponse(github.Reference{Ref: &ref, Object: &github.GitObject{Type: new("commit"), SHA: new(c.repo.refs[ref])}})
}

func newCommitNotFoundResponse(name string) response {
	return newErrorResponse(http.StatusUnprocessableEntity, "No commit found for SHA: "+name)
}

func (r *Repo) renderCommit(entry logEntry) *github.RepositoryCommit {
	author := &github.CommitAuthor{Name: &entry.author, Email: &entry.email, Date: toTimestamp(entry.date)}
	out := &github.RepositoryCommit{
		SHA: &entry.sha, Author: r.server.renderUser(entry.author), Committer: r.server.renderUser(entry.author),
		Parents: mapSlice(entry.parents, func(sha string) *github.Commit { return &github.Commit{SHA: &sha} }),
		Commit: &github.Commit{
			Author: author, Committer: author, Message: &entry.message,
			Verification: &github.SignatureVerification{Verified: new(r.signed[entry.sha]), Reason: new("unsigned")},
		},
	}
	if r.signed[entry.sha] {
		out.Committer = r.server.renderUser("web-flow")
		out.Commit.Verification.Reason = new("valid")
	}
	return out
}

func getFile(c *requestContext) response {
	path := c.params["path"]
	content, err := c.repo.tryGit("", "cat-file", "blob", cmp.Or(c.query.Get("ref"), defaultBranch)+":"+path)
	if err != nil {
		return newNotFoundResponse()
	}
	if strings.Contains(c.request.Header.Get("Accept"), "raw") {
		return newOKResponse([]byte(content))
	}
	file := github.RepositoryContent{Type: new("file"), Path: &path, Size: new(len(content)), Encoding: new("none"), Content: new("")}
	if len(content) <= 1<<20 {
		file.Encoding = new("base64")
		file.Content = new(base64.StdEncoding.EncodeToString([]byte(content)))
	}
	return newOKResponse(file)
}
