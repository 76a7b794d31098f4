package git

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/org/loopward/internal/text"
)

// commandError is the error of a git process that started and did not succeed.
type commandError struct {
	cause error
	// exitCode is -1 if a signal terminated the process.
	exitCode int
	stderr   string
}

func (e *commandError) Error() string {
	message := text.Truncate(strings.Join(strings.Fields(e.stderr), " "), 500)
	if message == "" {
		return fmt.Sprintf("git failed (%v)", e.cause)
	}
	return fmt.Sprintf("git failed (%v): %s", e.cause, message)
}

func (e *commandError) Unwrap() error { return e.cause }

// IsNegativeResult reports whether err is exit status 1 with no error message,
// by which git commands report "no" or "not found". The message matters because
// merge-base also exits with 1 if it cannot read a commit.
func IsNegativeResult(err error) bool {
	failure, ok := errors.AsType[*commandError](err)
	if !ok || failure.exitCode != 1 {
		return false
	}
	for line := range strings.Lines(failure.stderr) {
		if strings.HasPrefix(line, "error:") || strings.HasPrefix(line, "fatal:") {
			return false
		}
	}
	return true
}

// IsUnavailable reports whether an error from Open means that there is no
// repository or that git is not installed, as opposed to a failure of git.
func IsUnavailable(err error) bool {
	return errors.Is(err, ErrNoRepository) || errors.Is(err, exec.ErrNotFound)
}

// isFatalError reports whether git exited with a fatal error that contains message.
func isFatalError(err error, message string) bool {
	const fatalExitCode = 128
	failure, ok := errors.AsType[*commandError](err)
	return ok && failure.exitCode == fatalExitCode && strings.Contains(failure.stderr, message)
}
