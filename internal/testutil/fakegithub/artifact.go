package fakegithub

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/org/loopward/internal/testutil"
)

// Artifact is a workflow run's artifact.
type Artifact struct {
	ID   int64
	Name string
	Zip  []byte

	run       *WorkflowRun
	signature string // the sig parameter of its storage URL
	createdAt time.Time
	blocks    map[string][]byte
	finalized bool
	expired   bool
}

// UploadArtifact adds an artifact that contains files to the run.
func (run *WorkflowRun) UploadArtifact(name string, files testutil.Files) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(path)
		if err == nil {
			_, err = io.WriteString(w, files[path])
		}
		run.repo.server.reportError(err)
	}
	run.repo.server.reportError(archive.Close())
	run.UploadZip(name, data.Bytes())
}

// UploadZip adds an artifact whose archive is data to the run.
func (run *WorkflowRun) UploadZip(name string, data []byte) {
	defer run.repo.server.lock()()
	a := run.newArtifact(name)
	a.Zip = data
	a.finalized = true
}

// Artifacts returns the run's finalized artifacts.
func (run *WorkflowRun) Artifacts() []Artifact {
	defer run.repo.server.lock()()
	return copyValues(run.listFinalizedArtifacts())
}

// ExpireArtifacts marks all of the run's artifacts as expired.
func (run *WorkflowRun) ExpireArtifacts() {
	defer run.repo.server.lock()()
	for _, a := range run.artifacts {
		a.expired = true
	}
}

func (run *WorkflowRun) newArtifact(name string) *Artifact {
	s := run.repo.server
	a := &Artifact{ID: s.nextID(), Name: name, run: run, signature: rand.Text(), createdAt: s.nextTimestamp(), blocks: map[string][]byte{}}
	run.artifacts = append(run.artifacts, a)
	return a
}

func (run *WorkflowRun) listFinalizedArtifacts() []*Artifact {
	return filterSlice(run.artifacts, func(a *Artifact) bool { return a.finalized })
}

func (a *Artifact) computeDigest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(a.Zip)) }

func (a *Artifact) storageURL() string {
	return fmt.Sprintf("%s/storage/%d?sig=%s", a.run.repo.server.URL, a.ID, a.signature)
}

type restArtifact struct {
	github.Artifact
	Digest string `json:"digest"`
}

func (a *Artifact) renderREST() restArtifact {
	r := a.run.repo
	return restArtifact{Digest: a.computeDigest(),
		ID: &a.ID, Name: &a.Name, SizeInBytes: new(int64(len(a.Zip))), Expired: new(a.expired), CreatedAt: toTimestamp(a.createdAt), UpdatedAt: toTimestamp(a.createdAt),
		ArchiveDownloadURL: new(fmt.Sprintf("%s/repos/%s/actions/artifacts/%d/zip", r.server.APIURL, r.FullName, a.ID)),
		WorkflowRun:        &github.ArtifactWorkflowRun{ID: &a.run.ID, RepositoryID: &r.ID, HeadRepositoryID: a.run.head.ID, HeadBranch: &a.run.branch, HeadSHA: &a.run.sha}}
}

func init() {
	const actions = "/repos/{owner}/{repo}/actions"
	routes = append(routes,
		route{"GET " + actions + "/runs/{run_id}/artifacts", "actions=read", listArtifacts},
		route{"GET " + actions + "/artifacts/{artifact_id}/{archive_format}", "actions=read", downloadArtifact},
	)
	webRoutes = append(webRoutes, route{"GET /storage/{artifact_id}", "", func(c *requestContext) response {
		if a := c.findArtifact(); a != nil && c.query.Get("sig") == a.signature {
			return newOKResponse(a.Zip)
		}
		return newNotFoundResponse()
	}})
}

func listArtifacts(c *requestContext) response {
	run := c.runs[c.getIntParam("run_id")]
	if run == nil || run.repo != c.repo {
		return newNotFoundResponse()
	}
	all := run.listFinalizedArtifacts()
	slices.Reverse(all)
	return newOKResponse(map[string]any{"total_count": len(all), "artifacts": paginate(c, all, (*Artifact).renderREST)})
}

func (c *requestContext) findArtifact() *Artifact {
	for _, run := range c.runs {
		for _, a := range run.artifacts {
			if a.ID == c.getIntParam("artifact_id") {
				return a
			}
		}
	}
	return nil
}

func downloadArtifact(c *requestContext) response {
	a := c.findArtifact()
	switch {
	case a == nil || !a.finalized || a.run.repo != c.repo:
		return newNotFoundResponse()
	case a.expired:
		return newErrorResponse(http.StatusGone, "Artifact has expired")
	}
	c.header.Set("Location", a.storageURL())
	return response{status: http.StatusFound}
}
