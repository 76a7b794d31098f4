package scenario

import (
	"crypto/rand"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

// buildPlatformActions returns the actions for stacks, workflows and git.
func (p *scriptState) buildPlatformActions() map[string]func(ts script, args []string) {
	return map[string]func(script, []string){
		// stack NUMBER... creates a native stack, bottom first. Pull request N has the branch topic-N.
		"stack": func(ts script, args []string) {
			var layers []*fakegithub.Pull
			for _, number := range args {
				layers = append(layers, p.pulls[int(parseInteger(ts, number))])
			}
			p.Repo.CreateStack(layers...)
		},
		"unstack": func(script, []string) { p.pull.Unstack() },
		"merge":   func(script, []string) { p.pull.Merge("squash") },
		// relay ends the relay workflow's run for the head.
		"relay": func(script, []string) {
			p.pull.StartRun(fakegithub.WorkflowOptions{Path: ".github/workflows/loopward-relay.yml"}).Complete("skipped")
		},
		"sweep": func(script, []string) { p.Repo.DispatchWorkflow("admin", nil) },
		// large-file PATH adds 1 MiB of incompressible data to main.
		"large-file": func(_ script, args []string) {
			data := make([]byte, 1<<20)
			_, _ = rand.Read(data)
			p.Repo.Push("main", testutil.Files{args[0]: string(data)})
		},
		// ci-upload-unzipped NAME uploads a file of the script's archive with "archive: false".
		"ci-upload-unzipped": func(ts script, args []string) { p.workflowRun.UploadZip(args[0], []byte(ts.ReadFile(args[0]))) },
	}
}

// buildPlatformAssertions returns the assertions on git traffic, and git-fault.
func (p *scriptState) buildPlatformAssertions() map[string]command {
	return map[string]command{
		// fetched MAX_BYTES MAX_FETCHES
		"fetched": func(ts script, _ bool, args []string) {
			byteCount, fetchCount := MeasureGitTraffic(p.GitHub)
			if int64(byteCount) > parseInteger(ts, args[0]) || int64(fetchCount) > parseInteger(ts, args[1]) {
				ts.Fatalf("git received %d bytes in %d fetches", byteCount, fetchCount)
			}
		},
		// git-fault NUMBER makes the fetch with that number fail once, with HTTP 502.
		"git-fault": func(ts script, _ bool, args []string) {
			var remaining atomic.Int64
			remaining.Store(parseInteger(ts, args[0]))
			p.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
				if IsFetchStart(r) && remaining.Add(-1) == 0 {
					return &fakegithub.Fault{Status: http.StatusBadGateway}
				}
				return nil
			})
		},
	}
}

// IsFetchStart reports whether r is the first request of a git fetch.
func IsFetchStart(r fakegithub.Request) bool {
	return r.Kind == fakegithub.KindGit && strings.HasSuffix(r.Path, "/info/refs")
}

// MeasureGitTraffic returns the size of the logged git responses, and the number of fetches.
func MeasureGitTraffic(gh *fakegithub.Server) (byteCount, fetchCount int) {
	for _, r := range gh.Requests(fakegithub.KindGit) {
		byteCount += r.ResponseBytes
		if IsFetchStart(r) {
			fetchCount++
		}
	}
	return byteCount, fetchCount
}
