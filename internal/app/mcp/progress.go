package mcp

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/loopward/internal/console"
)

// heartbeatInterval is well under the 60 s after which the official MCP client
// abandons a call that reports no progress.
const heartbeatInterval = 10 * time.Second

// progressReporter sends the progress of one tool call to standard error, and
// to the client if it supplied a progress token. It is safe for concurrent use.
type progressReporter struct {
	ctx     context.Context
	request *mcp.CallToolRequest

	mu                sync.Mutex
	notificationCount int
}

// report logs message and sends it to the client.
func (p *progressReporter) report(message string) {
	console.PrintStderr(message)
	p.notifyClient(message)
}

func (p *progressReporter) notifyClient(message string) {
	token := p.request.Params.GetProgressToken()
	if token == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notificationCount++
	params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(p.notificationCount), Message: message}
	_ = p.request.Session.NotifyProgress(p.ctx, params) // a lost notification does not affect the result
}

// sendHeartbeats notifies the client periodically until the call ends, because
// a test command or a model call can be silent for minutes.
func (p *progressReporter) sendHeartbeats() {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-ticker.C:
			p.notifyClient("Still running.")
		}
	}
}
