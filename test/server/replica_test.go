package server_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

// testTimeout expires only in a failing test.
const testTimeout = 8 * time.Minute

// replica is one process of "loopward serve".
type replica struct {
	t       testing.TB
	url     string
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
}

// startReplica starts a server with dir as the parent of its data directory.
func startReplica(t testing.TB, dir string, env []string) *replica {
	t.Helper()
	r := &replica{t: t, logFile: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(r.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	r.cmd = exec.Command(testutil.BuildBinary(t), "serve", "--listen", "127.0.0.1:0")
	r.cmd.Dir = dir
	r.cmd.Env = testutil.BuildEnv(append(env, "HOME="+dir)...)
	r.cmd.Stderr = log
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := r.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = r.cmd.Wait()
		close(r.exited)
	}()
	t.Cleanup(func() {
		r.kill()
		if log := r.readLog(); t.Failed() {
			t.Logf("server log tail:\n%s", log[max(0, len(log)-3000):])
		}
	})
	r.url = "http://" + r.waitForLog(`"msg":"listening","address":"([^"]+)"`)[1]
	return r
}

// kill sends SIGKILL to the server's process group, which simulates a host failure.
func (r *replica) kill() {
	if r.isRunning() {
		_ = syscall.Kill(-r.cmd.Process.Pid, syscall.SIGKILL)
		<-r.exited
	}
}

func (r *replica) isRunning() bool {
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

func (r *replica) readLog() string {
	log, _ := os.ReadFile(r.logFile)
	return string(log)
}

func (r *replica) waitForLog(pattern string) (match []string) {
	r.t.Helper()
	compiledPattern := regexp.MustCompile(pattern)
	waitUntil(r.t, "the log to show "+pattern, func() bool {
		running := r.isRunning()
		match = compiledPattern.FindStringSubmatch(r.readLog())
		if match == nil && !running {
			r.t.Fatalf("the server exited without logging %s", pattern)
		}
		return match != nil
	})
	return match
}

func waitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	startTime := time.Now()
	for !condition() {
		if time.Since(startTime) > testTimeout {
			t.Fatalf("timed out waiting for %s", description)
		}
		time.Sleep(min(5*time.Millisecond+time.Since(startTime)/20, 200*time.Millisecond))
	}
}

// httpResponse is an HTTP response with its body read.
type httpResponse struct {
	status int
	header http.Header
	body   string
}

func sendRequest(client *http.Client, request *http.Request) (httpResponse, error) {
	response, err := client.Do(request)
	if err != nil {
		return httpResponse{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return httpResponse{response.StatusCode, response.Header, string(body)}, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// httpGet requests address. headers alternates names and values.
func httpGet(client *http.Client, address string, headers ...string) httpResponse {
	request := must(http.NewRequest(http.MethodGet, address, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return must(sendRequest(client, request))
}

func signPayload(secret string, payload []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(payload)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// newWebhookRequest returns a signed delivery with GitHub's headers.
func (r *replica) newWebhookRequest(event, id string, payload []byte) *http.Request {
	request := must(http.NewRequest(http.MethodPost, r.url+"/webhook", bytes.NewReader(payload)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-GitHub-Delivery", id)
	request.Header.Set("X-Hub-Signature-256", signPayload(fakegithub.WebhookSecret, payload))
	return request
}

func (r *replica) deliverEvent(e fakegithub.Event) {
	r.t.Helper()
	if actual := must(sendRequest(http.DefaultClient, r.newWebhookRequest(e.Name, e.Delivery, e.Payload()))); actual.status != http.StatusAccepted {
		r.t.Fatalf("the %s delivery got %d: %s", e.Name, actual.status, actual.body)
	}
}

// readMetric returns the value of series, or 0 if /metrics does not list it.
func (r *replica) readMetric(series string) float64 {
	exposition := httpGet(http.DefaultClient, r.url+"/metrics").body
	if match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(exposition); match != nil {
		return must(strconv.ParseFloat(match[1], 64))
	}
	return 0
}

func (r *replica) waitUntilIdle() {
	r.t.Helper()
	waitUntil(r.t, "the queue to empty", func() bool { return r.readMetric("loopward_tasks") == 0 })
}
