package pipeline

import (
	"errors"
	"io/fs"
	"sync/atomic"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

// readMonitor records the first failure to read a change's trees. Most checks
// treat an unreadable file as a missing one, and would report nothing.
type readMonitor struct {
	firstError atomic.Pointer[error]
}

// monitorChange returns a copy of c whose trees report their failures to m.
func (m *readMonitor) monitorChange(c change.Change) *change.Change {
	for _, tree := range []*change.Tree{&c.Before, &c.After, &c.Trusted} {
		if *tree != nil {
			*tree = monitoredTree{*tree, m}
		}
	}
	return &c
}

// getResult returns a fatal gap if any read has failed.
func (m *readMonitor) getResult() judge.Result {
	if err := m.firstError.Load(); err != nil {
		return judge.NewFatalResult("the repository", (*err).Error()+"; run it again")
	}
	return judge.Result{}
}

type monitoredTree struct {
	tree    change.Tree
	monitor *readMonitor
}

func (t monitoredTree) Read(path string) ([]byte, error) {
	data, err := t.tree.Read(path)
	// Only the caller knows whether it needs a file that is over the size limit.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, change.ErrFileTooLarge) {
		t.monitor.firstError.CompareAndSwap(nil, &err)
	}
	return data, err
}

func (t monitoredTree) Paths() ([]string, error) {
	paths, err := t.tree.Paths()
	if err != nil {
		t.monitor.firstError.CompareAndSwap(nil, &err)
	}
	return paths, err
}

func (t monitoredTree) Prefetch(paths []string) { change.Prefetch(t.tree, paths) }
