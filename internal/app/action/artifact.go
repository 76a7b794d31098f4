package action

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/retry"
)

const (
	artifactService = "/twirp/github.actions.results.api.v1.ArtifactService/"
	// protocolVersion is the one that both GitHub and nektos/act accept.
	protocolVersion   = 4
	storageVersion    = "2026-04-06"
	blockSize         = 8 << 20
	maxUploadAttempts = 5
	maxResponseBytes  = 64 << 10

	initialRetryDelay = 200 * time.Millisecond
	maxRetryDelay     = 5 * time.Second
)

// An uploader uploads this job's artifacts. The REST API has no upload endpoint, so it
// implements the protocol of actions/upload-artifact.
type uploader struct {
	origin, token string
	runID, jobID  string
}

func newUploader() (uploader, error) {
	u := uploader{token: os.Getenv("ACTIONS_RUNTIME_TOKEN")}
	results, err := url.Parse(os.Getenv("ACTIONS_RESULTS_URL"))
	parts := strings.Split(u.token, ".")
	if err != nil || results.Host == "" || len(parts) != 3 {
		return u, errors.New(`ACTIONS_RESULTS_URL or ACTIONS_RUNTIME_TOKEN is missing or invalid, as in a "run" step or on GitHub Enterprise Server: upload the file at the audit-path output`)
	}
	u.origin = results.Scheme + "://" + results.Host
	var claims struct{ Scp string }
	if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil {
		for scope := range strings.FieldsSeq(claims.Scp) {
			if ids := strings.Split(scope, ":"); len(ids) == 3 && ids[0] == "Actions.Results" {
				u.runID = ids[1]
				u.jobID = ids[2]
				return u, nil
			}
		}
	}
	return u, errors.New("ACTIONS_RUNTIME_TOKEN has no Actions.Results scope")
}

// artifactRequest is the body of CreateArtifact and FinalizeArtifact. nektos/act rejects
// unknown fields.
type artifactRequest struct {
	RunID   string `json:"workflow_run_backend_id"`
	JobID   string `json:"workflow_job_run_backend_id"`
	Name    string `json:"name"`
	Version int    `json:"version,omitempty"`
	Size    string `json:"size,omitempty"`
	Hash    string `json:"hash,omitempty"`
}

// artifactResponse declares each field twice: GitHub uses snake case, and act uses camel
// case.
type artifactResponse struct {
	OK           bool
	URL          string      `json:"signed_upload_url"`
	CamelCaseURL string      `json:"signedUploadUrl"`
	ID           json.Number `json:"artifact_id"`
	CamelCaseID  json.Number `json:"artifactId"`
}

// uploadArtifact stores files as one artifact, and returns its id.
func (u uploader) uploadArtifact(ctx context.Context, name string, files []recordstore.File) (string, error) {
	data, err := createZip(files)
	if err != nil {
		return "", err
	}
	created, err := u.callService(ctx, "CreateArtifact", artifactRequest{Name: name, Version: protocolVersion})
	if err != nil {
		return "", err
	}
	if err := putBlocks(ctx, cmp.Or(created.URL, created.CamelCaseURL), data); err != nil {
		return "", err
	}
	finalized, err := u.callService(ctx, "FinalizeArtifact", artifactRequest{Name: name, Size: strconv.Itoa(len(data)), Hash: fmt.Sprintf("sha256:%x", sha256.Sum256(data))})
	return cmp.Or(finalized.ID, finalized.CamelCaseID).String(), err
}

func createZip(files []recordstore.File) ([]byte, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, f := range files {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: f.Name, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			_, err = w.Write(f.Data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return data.Bytes(), err
}

func (u uploader) callService(ctx context.Context, method string, request artifactRequest) (response artifactResponse, err error) {
	request.RunID = u.runID
	request.JobID = u.jobID
	body, err := json.Marshal(request)
	if err != nil {
		return response, err
	}
	responseBody, err := sendWithRetries(ctx, http.MethodPost, u.origin+artifactService+method, body, http.Header{
		"Authorization": {"Bearer " + u.token}, "Content-Type": {"application/json"},
	})
	if err == nil && (json.Unmarshal(responseBody, &response) != nil || !response.OK) {
		err = fmt.Errorf("artifact service method %s did not return ok: true", method)
	}
	return response, err
}

// putBlocks uses blocks even for a small zip, since act discards a single PUT.
func putBlocks(ctx context.Context, signedURL string, data []byte) error {
	var blockList strings.Builder
	blockList.WriteString(`<?xml version="1.0" encoding="utf-8"?><BlockList>`)
	for i, block := range slices.Collect(slices.Chunk(data, blockSize)) {
		id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "block-%06d", i))
		header := http.Header{"X-Ms-Version": {storageVersion}, "Content-Type": {"application/octet-stream"}}
		if _, err := sendWithRetries(ctx, http.MethodPut, signedURL+"&comp=block&blockid="+url.QueryEscape(id), block, header); err != nil {
			return err
		}
		blockList.WriteString("<Latest>" + id + "</Latest>")
	}
	header := http.Header{"X-Ms-Version": {storageVersion}, "Content-Type": {"application/xml"}, "X-Ms-Blob-Content-Type": {"application/zip"}}
	_, err := sendWithRetries(ctx, http.MethodPut, signedURL+"&comp=blocklist", []byte(blockList.String()+"</BlockList>"), header)
	return err
}

// sendWithRetries retries a request after a transient failure. Its errors omit
// signedURL, whose signature is a secret.
func sendWithRetries(ctx context.Context, method, signedURL string, body []byte, header http.Header) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		responseBody, isRetryable, err := sendOnce(ctx, method, signedURL, body, header)
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err
		}
		if err == nil || !isRetryable || attempt == maxUploadAttempts {
			return responseBody, err
		}
		if retry.Sleep(ctx, retry.Delay(attempt, initialRetryDelay, maxRetryDelay)) != nil {
			return nil, err
		}
	}
}

func sendOnce(ctx context.Context, method, signedURL string, body []byte, header http.Header) (responseBody []byte, isRetryable bool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, signedURL, bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, true, err
	}
	defer response.Body.Close()
	responseBody, err = io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if response.StatusCode < http.StatusMultipleChoices {
		return responseBody, true, err
	}
	var errorBody struct{ Msg string }
	_ = json.Unmarshal(responseBody, &errorBody) // blob storage responds in XML, so only its status is reported
	isRetryable = response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests
	return nil, isRetryable, errors.New(strings.TrimSpace(response.Status + " " + errorBody.Msg))
}
