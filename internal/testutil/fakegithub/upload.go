package fakegithub

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	artifactService = "POST /twirp/github.actions.results.api.v1.ArtifactService/"
	backendJobID    = "job-backend-id"
)

// Env returns the variables with which a step of this run uploads artifacts.
func (run *WorkflowRun) Env() []string {
	return []string{fmt.Sprint("GITHUB_RUN_ID=", run.ID), "ACTIONS_RESULTS_URL=" + run.repo.server.URL + "/", "ACTIONS_RUNTIME_TOKEN=" + run.buildRuntimeToken()}
}

func (run *WorkflowRun) buildRuntimeToken() string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"scp":"Actions.ExampleScope Actions.Results:%d:%s"}`, run.ID, backendJobID)
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + ".unsigned"
}

// artifactRequest has the request fields of both Twirp methods.
type artifactRequest struct {
	Run       string `json:"workflow_run_backend_id"`
	Job       string `json:"workflow_job_run_backend_id"`
	Name      string `json:"name"`
	Version   int    `json:"version"`
	ExpiresAt string `json:"expires_at"`
	Size      string `json:"size"`
	Hash      string `json:"hash"`
}

func init() {
	webRoutes = append(webRoutes,
		route{artifactService + "CreateArtifact", "", newTwirpHandler(createArtifact)},
		route{artifactService + "FinalizeArtifact", "", newTwirpHandler(finalizeArtifact)},
		route{"PUT /storage/{artifact_id}", "", putBlob},
	)
}

func newTwirpError(status int, code, message string) response {
	return response{status, map[string]string{"code": code, "msg": message}}
}

func newTwirpHandler(handle func(*WorkflowRun, artifactRequest) response) func(*requestContext) response {
	return func(c *requestContext) response {
		var input artifactRequest
		decoder := json.NewDecoder(bytes.NewReader(c.body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&input); err != nil || c.request.Header.Get("Content-Type") != "application/json" {
			return newTwirpError(http.StatusBadRequest, "malformed", "the json request could not be decoded")
		}
		id, _ := strconv.ParseInt(input.Run, 10, 64)
		run := c.runs[id]
		if run == nil || input.Job != backendJobID || c.request.Header.Get("Authorization") != "Bearer "+run.buildRuntimeToken() {
			return newTwirpError(http.StatusUnauthorized, "unauthenticated", "invalid auth token")
		}
		return handle(run, input)
	}
}

func createArtifact(run *WorkflowRun, input artifactRequest) response {
	if input.Version != 4 || input.Name == "" || strings.ContainsAny(input.Name, "\":<>|*?\\/\r\n") {
		return newTwirpError(http.StatusBadRequest, "invalid_argument", "the artifact's name or version is not valid")
	}
	if slices.ContainsFunc(run.listFinalizedArtifacts(), func(a *Artifact) bool { return a.Name == input.Name }) {
		return newTwirpError(http.StatusConflict, "already_exists", "an artifact with this name already exists on the workflow run")
	}
	return newOKResponse(map[string]any{"ok": true, "signed_upload_url": run.newArtifact(input.Name).storageURL()})
}

func putBlob(c *requestContext) response {
	a := c.findArtifact()
	if a == nil || a.finalized || c.query.Get("sig") != a.signature || c.request.Header.Get("Authorization") != "" {
		return response{status: http.StatusForbidden}
	}
	var list struct{ Latest []string }
	_, badID := base64.StdEncoding.DecodeString(c.query.Get("blockid"))
	switch {
	case c.query.Get("comp") == "block" && badID == nil:
		a.blocks[c.query.Get("blockid")] = c.body
	case c.query.Get("comp") == "blocklist" && xml.Unmarshal(c.body, &list) == nil:
		a.Zip = nil
		for _, id := range list.Latest {
			if a.blocks[id] == nil || len(id) != len(list.Latest[0]) {
				return response{status: http.StatusBadRequest}
			}
			a.Zip = append(a.Zip, a.blocks[id]...)
		}
	default:
		return response{status: http.StatusBadRequest}
	}
	return response{status: http.StatusCreated}
}

func finalizeArtifact(run *WorkflowRun, input artifactRequest) response {
	for _, a := range slices.Backward(run.artifacts) {
		if a.Name != input.Name {
			continue
		}
		if input.Size != strconv.Itoa(len(a.Zip)) || input.Hash != a.computeDigest() {
			return newTwirpError(http.StatusBadRequest, "invalid_argument", "size or hash does not match the uploaded blob")
		}
		a.finalized = true
		return newOKResponse(map[string]any{"ok": true, "artifact_id": strconv.FormatInt(a.ID, 10)})
	}
	return newTwirpError(http.StatusNotFound, "not_found", "artifact not found")
}
