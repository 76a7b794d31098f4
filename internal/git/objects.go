package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/org/loopward/change"
)

// maxCacheBytes limits the total size of cached blobs.
const maxCacheBytes = 32 << 20

var errObjectNotFound = errors.New("no such object")

// objectReader reads through one long-lived "git cat-file", started on first use.
type objectReader struct {
	repo *Repo

	mu     sync.Mutex
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader

	cacheMu     sync.Mutex
	cache       map[string][]byte
	cachedBytes int
}

// readBlob returns a copy of a file's content.
func (o *objectReader) readBlob(id string) ([]byte, error) {
	o.cacheMu.Lock()
	data, ok := o.cache[id]
	o.cacheMu.Unlock()
	if ok {
		return bytes.Clone(data), nil
	}
	_, data, err := o.readObject(id)
	if err != nil || len(data) > maxCacheBytes/8 {
		return data, err
	}
	o.cacheMu.Lock()
	defer o.cacheMu.Unlock()
	o.cachedBytes += len(data)
	if o.cache == nil || o.cachedBytes > maxCacheBytes {
		o.cache = map[string][]byte{}
		o.cachedBytes = len(data)
	}
	o.cache[id] = bytes.Clone(data)
	return data, nil
}

// readObject returns the ID and content of the object that the revision name resolves to.
func (o *objectReader) readObject(name string) (id string, data []byte, err error) {
	if strings.ContainsAny(name, "\n\r\x00") {
		return "", nil, errObjectNotFound
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	id, data, err = o.requestObject(name)
	if err != nil && !errors.Is(err, errObjectNotFound) {
		o.killProcess() // unread output would corrupt the next response
	}
	return id, data, err
}

func (o *objectReader) requestObject(name string) (string, []byte, error) {
	if o.cmd == nil {
		if err := o.startProcess(); err != nil {
			return "", nil, fmt.Errorf("cannot run git: %w", err)
		}
	}
	if _, err := io.WriteString(o.stdin, name+"\n"); err != nil {
		return "", nil, fmt.Errorf("git failed while object %s was requested from cat-file: %w", name, err)
	}
	header, err := o.stdout.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("git failed while object %s was read from cat-file: %w", name, err)
	}
	fields := strings.Fields(header)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return "", nil, errObjectNotFound // git responded "missing" or "ambiguous"
	}
	if size > change.MaxFileBytes {
		return "", nil, change.ErrFileTooLarge
	}
	data := make([]byte, size+1) // git ends the content with a newline
	if _, err := io.ReadFull(o.stdout, data); err != nil {
		return "", nil, fmt.Errorf("git failed while object %s was read from cat-file: %w", name, err)
	}
	return fields[0], data[:size:size], nil
}

func (o *objectReader) startProcess() error {
	cmd := o.repo.newCommand(context.Background(), "cat-file", "--batch")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := startCommand(cmd); err != nil {
		return err
	}
	o.cmd = cmd
	o.stdin = in
	o.stdout = bufio.NewReaderSize(out, 64<<10)
	return nil
}

// stop terminates the process. The next read starts a new one, which reloads the refs.
func (o *objectReader) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.killProcess()
}

func (o *objectReader) killProcess() {
	if o.cmd != nil {
		_ = o.cmd.Process.Kill()
		_ = o.cmd.Wait()
		o.cmd = nil
	}
}
