package change

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/text"
)

// Size limits of one change. They keep a review's memory use under 1 GB.
const (
	MaxBytes = 128 << 20
	MaxLines = 3_000_000
	MaxFiles = 20_000
)

// ErrTooLarge is wrapped by the error for a change that exceeds MaxBytes, MaxLines or MaxFiles.
var ErrTooLarge = fmt.Errorf("over the limit of %d MiB, %d lines or %d files; split the change", MaxBytes>>20, MaxLines, MaxFiles)

// Parse parses a git or unified diff, or a series of commits from "git format-patch" or "git
// log -p", which it squashes into one change.
func Parse(patch []byte) (*Change, error) {
	if len(patch) > MaxBytes {
		return nil, fmt.Errorf("the patch is %w", ErrTooLarge)
	}
	s := string(text.Decode(patch))
	// No line of a plain patch starts with an escape, or has CRLF in a header.
	if strings.HasPrefix(s, "\x1b[") || strings.Contains(s, "\n\x1b[") {
		s = text.StripANSI(s)
	}
	if strings.Count(s, "\n") == strings.Count(s, "\r\n") {
		s = strings.ReplaceAll(s, "\r\n", "\n")
	}
	commits, messages, err := parseCommitsAndMessages(s)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(s, "commit ") {
		slices.Reverse(commits) // git log prints the newest first
		slices.Reverse(messages)
	}
	c := &Change{Messages: messages}
	c.Files, err = SquashCommits(commits)
	if err != nil {
		return nil, err
	}
	if len(commits) == 0 {
		return nil, errors.New(`invalid patch: the input has no "diff --git" or "---" and "+++" header; create a patch with "git diff"`)
	}
	if len(commits) > 1 {
		c.History = commits
	}
	return c, nil
}

// ParseCommits parses git's output, without normalization, into commits. A diff with no commit
// header is one commit with an empty SHA. Empty commits are omitted.
func ParseCommits(patch string) ([]Commit, error) {
	commits, _, err := parseCommitsAndMessages(patch)
	return commits, err
}

// parseCommitsAndMessages also returns the text between each commit's header and its first file.
func parseCommitsAndMessages(patch string) ([]Commit, []CommitMessage, error) {
	reader := &patchReader{remaining: patch, remainingBytes: MaxBytes - len(patch), remainingLines: MaxLines - strings.Count(patch, "\n")}
	if reader.remainingBytes < 0 || reader.remainingLines < 0 {
		return nil, nil, fmt.Errorf("the diff is %w", ErrTooLarge)
	}
	commits := []Commit{{}}
	var messages []CommitMessage
	messageStart := 0
	fileCount := 0
	inCommitMessage := false
	for reader.remaining != "" {
		if sha, ok := parseCommitHeader(reader.peekLine()); ok {
			commits = append(commits, Commit{SHA: sha})
			inCommitMessage = strings.HasPrefix(reader.readLine(), "From ")
			messages = append(messages, CommitMessage{SHA: sha})
			messageStart = len(patch) - len(reader.remaining)
			continue
		}
		f, err := reader.parseFile(inCommitMessage)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d of the patch: %w", reader.lineNumber, err)
		}
		if f == nil {
			if len(messages) > 0 && len(commits[len(commits)-1].Files) == 0 {
				messages[len(messages)-1].Text = patch[messageStart : len(patch)-len(reader.remaining)]
			}
			continue
		}
		fileCount++
		if fileCount > MaxFiles {
			return nil, nil, fmt.Errorf("the diff is %w", ErrTooLarge)
		}
		f.Binary = isBinary(f)
		last := &commits[len(commits)-1]
		last.Files = append(last.Files, f)
		inCommitMessage = false
	}
	return slices.DeleteFunc(commits, func(c Commit) bool { return len(c.Files) == 0 }), messages, nil
}

// parseCommitHeader returns the SHA of a commit header line from "git format-patch", "git log"
// or "git diff-tree --stdin".
func parseCommitHeader(line string) (string, bool) {
	sha, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(line, "From "), "commit "), " ")
	isSHA := (len(sha) == 40 || len(sha) == 64) && strings.Trim(sha, "0123456789abcdef") == ""
	return sha, isSHA && (sha == line || !strings.HasPrefix(line, sha))
}

// patchReader iterates over the lines of a patch without copying it.
type patchReader struct {
	remaining  string
	lineNumber int
	// remainingBytes and remainingLines limit the decompressed size of binary patches.
	remainingBytes, remainingLines int
}

// peekLine returns the next line without its line ending, and does not consume it.
func (r *patchReader) peekLine() string {
	line, _, _ := strings.Cut(r.remaining, "\n")
	return strings.TrimSuffix(line, "\r")
}

// readLine consumes a line, and returns it with any CR.
func (r *patchReader) readLine() string {
	var line string
	line, r.remaining, _ = strings.Cut(r.remaining, "\n")
	r.lineNumber++
	return line
}

// hasLinePrefixes reports whether the next lines start with these prefixes.
func (r *patchReader) hasLinePrefixes(prefixes ...string) bool {
	lookahead := *r
	for _, prefix := range prefixes {
		if !strings.HasPrefix(lookahead.readLine(), prefix) {
			return false
		}
	}
	return true
}
