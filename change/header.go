package change

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sourcegraph/go-diff/diff"

	"github.com/org/loopward/internal/text"
)

const (
	devNull = "/dev/null"
	// maxHeaderBytes fits two quoted paths of the maximum length.
	maxHeaderBytes = 40_000
)

// parseFile parses the next file's diff. If the next line is not a diff header, as in a commit
// message, it skips that line and returns nil.
func (r *patchReader) parseFile(inCommitMessage bool) (*File, error) {
	if r.hasLinePrefixes("--- ", "+++ ") && (!inCommitMessage || r.hasLinePrefixes("--- ", "+++ ", "@@ -")) {
		f := &File{Status: Modified}
		if err := r.parseUnifiedHeader(f); err != nil {
			return nil, err
		}
		return f, r.parseHunks(f)
	}
	line := r.peekLine()
	r.readLine()
	if names, ok := strings.CutPrefix(line, "diff --git "); ok {
		return r.parseGitFile(names, inCommitMessage)
	}
	if inCommitMessage {
		return nil, nil
	}
	switch {
	case strings.HasPrefix(line, "diff --cc "), strings.HasPrefix(line, "diff --combined "), strings.HasPrefix(line, "* Unmerged path "):
		return nil, errors.New(`unsupported combined diff: it omits some changes of a merge; use "git diff BASE HEAD"`)
	case strings.HasPrefix(line, "@@ -"):
		return nil, errors.New("unexpected hunk: there is no file header, or the previous hunk has incorrect line counts")
	case strings.HasPrefix(line, "Only in "):
		return nil, fmt.Errorf(`missing file content for %q; use "diff -ruN"`, text.Truncate(line, 200))
	case strings.HasPrefix(line, "Binary files ") && strings.HasSuffix(line, " differ"):
		oldName, newName, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(line, "Binary files "), " differ"), " and ")
		f := &File{Status: Modified, Opaque: true}
		return f, f.setPaths(oldName, newName)
	}
	return parseSubmoduleSummary(line), nil
}

// parseGitFile parses the lines after a "diff --git" header.
func (r *patchReader) parseGitFile(names string, inCommitMessage bool) (*File, error) {
	if len(names) > maxHeaderBytes {
		return nil, fmt.Errorf("file header length %d exceeds the limit of %d bytes", len(names), maxHeaderBytes)
	}
	f := &File{Status: Modified}
	startLine := r.lineNumber
	for f.parseExtendedHeader(r.peekLine()) {
		r.readLine()
	}
	hasHunks := r.hasLinePrefixes("--- ", "+++ ")
	if r.lineNumber == startLine && !hasHunks {
		if inCommitMessage && r.remaining != "" {
			return nil, nil // the commit message mentions a diff
		}
		return nil, fmt.Errorf("no content after file header %q; the patch may be truncated", text.Truncate(names, 200))
	}
	if f.Status != Renamed && f.Status != Copied {
		f.Path = findCommonPath(names)
		f.OldPath = f.Path
	}
	switch {
	case hasHunks && f.Path == "":
		if err := r.parseUnifiedHeader(f); err != nil {
			return nil, err
		}
	case hasHunks:
		r.readLine()
		r.readLine()
	case f.Path == "":
		return nil, fmt.Errorf("cannot parse the file name in header %q", text.Truncate(names, 200))
	case !f.Opaque && f.hasNonEmptyBlob():
		return nil, fmt.Errorf("missing hunks for modified file %q; the patch may be truncated", f.Path)
	}
	if f.Status == Added {
		f.OldPath = ""
	}
	if !hasHunks {
		if f.Status == Added && f.Opaque && r.hasLinePrefixes("literal ") {
			r.parseBinaryLiteral(f)
		}
		return f, nil
	}
	return f, r.parseHunks(f)
}

// hasNonEmptyBlob reports whether the index line specifies new, non-empty content.
func (f *File) hasNonEmptyBlob() bool {
	const emptySHA1, emptySHA256 = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
	return f.Status != Deleted && !strings.HasPrefix(emptySHA1, f.Blob) && !strings.HasPrefix(emptySHA256, f.Blob)
}

// parseExtendedHeader stores the values of a git extended header line in f, and reports
// whether line is such a header.
func (f *File) parseExtendedHeader(line string) bool {
	var value string
	matchPrefix := func(key string) (ok bool) {
		value, ok = strings.CutPrefix(line, key)
		return ok
	}
	switch {
	case matchPrefix("old mode "):
		f.OldMode = value
	case matchPrefix("new mode "):
		f.NewMode = value
	case matchPrefix("new file mode "):
		f.Status = Added
		f.NewMode = value
	case matchPrefix("deleted file mode "):
		f.Status = Deleted
		f.OldMode = value
	case matchPrefix("rename from "), matchPrefix("copy from "):
		f.OldPath = unquotePath(value)
	case matchPrefix("rename to "):
		f.Status = Renamed
		f.Path = unquotePath(value)
	case matchPrefix("copy to "):
		f.Status = Copied
		f.Path = unquotePath(value)
	case matchPrefix("index "):
		blobs, mode, _ := strings.Cut(value, " ")
		_, f.Blob, _ = strings.Cut(blobs, "..")
		f.OldMode = cmp.Or(mode, f.OldMode)
		f.NewMode = cmp.Or(mode, f.NewMode)
	case matchPrefix("Binary files "), matchPrefix("GIT binary patch"):
		f.Opaque = true
	default:
		return matchPrefix("similarity index ") || matchPrefix("dissimilarity index ")
	}
	return true
}

// findCommonPath returns the path that both halves of a "diff --git" line specify, ignoring
// their prefixes, or "" if they differ. No other header preserves leading and trailing spaces
// in a path.
func findCommonPath(names string) string {
	for i := range len(names) {
		if names[i] != ' ' {
			continue
		}
		oldName := unquotePath(names[:i])
		newName := unquotePath(names[i+1:])
		if oldName == newName {
			return newName
		}
		if path := stripPrefix(newName); path != newName && path == stripPrefix(oldName) {
			return path
		}
	}
	return ""
}

// parseUnifiedHeader reads the "---" and "+++" lines.
func (r *patchReader) parseUnifiedHeader(f *File) error {
	var header []byte
	for range 2 {
		name, _, _ := strings.Cut(r.readLine(), "\t") // a timestamp in any format may follow the tab
		header = append(append(header, name...), '\n')
	}
	fileDiff, err := diff.ParseFileDiff(header)
	if err != nil {
		return fmt.Errorf("invalid file header: %w", err)
	}
	return f.setPaths(fileDiff.OrigName, fileDiff.NewName)
}

// setPaths sets the paths and status of f from the two file names of a unified diff header.
func (f *File) setPaths(oldName, newName string) error {
	switch {
	case oldName == devNull:
		f.Status = Added
		f.Path = strings.TrimPrefix(newName, "b/")
		f.OldPath = ""
	case newName == devNull:
		f.Status = Deleted
		f.Path = strings.TrimPrefix(oldName, "a/")
		f.OldPath = f.Path
	default:
		f.Path = cmp.Or(findCommonPath(oldName+" "+newName), strings.TrimPrefix(newName, "b/"))
		f.OldPath = f.Path
	}
	if f.Path == "" || f.Path == devNull {
		return errors.New("invalid file header: the path is empty or /dev/null")
	}
	return nil
}

// parseSubmoduleSummary parses "Submodule PATH OLD..NEW:", which git prints instead of a diff
// if diff.submodule is set. It returns nil for any other line.
func parseSubmoduleSummary(line string) *File {
	rest, ok := strings.CutPrefix(line, "Submodule ")
	dotsIndex := strings.LastIndex(rest, "..")
	if !ok || dotsIndex < 0 {
		return nil
	}
	spaceIndex := strings.LastIndexByte(rest[:dotsIndex], ' ')
	if spaceIndex <= 0 {
		return nil
	}
	path := rest[:spaceIndex]
	commit := Line{Op: Add, New: 1, Text: "Subproject commit " + strings.Trim(rest[dotsIndex:], ".:")}
	return &File{
		Path: path, OldPath: path, Status: Modified, OldMode: ModeSubmodule, NewMode: ModeSubmodule,
		Hunks: []Hunk{{NewStart: 1, NewLines: 1, Lines: []Line{commit}}},
	}
}

func stripPrefix(name string) string {
	return name[strings.IndexByte(name, '/')+1:]
}

// unquotePath decodes git's C-style quoting, which is a subset of Go's.
func unquotePath(name string) string {
	if strings.HasPrefix(name, `"`) {
		if unquoted, err := strconv.Unquote(name); err == nil {
			return unquoted
		}
	}
	return name
}
