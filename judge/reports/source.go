package reports

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Input limits. A report that exceeds one becomes a gap.
const (
	// MaxZipBytes is the maximum compressed size of an artifact.
	MaxZipBytes = 64 << 20
	// MaxTotalBytes bounds all files of one review, or the content of one artifact.
	MaxTotalBytes = 256 << 20
	// maxPlainBytes is the maximum size of one log or XML file. Parsing allocates several
	// times the file size.
	maxPlainBytes = 64 << 20
	maxFiles      = 10_000
)

// ErrMissing is the error of a source that does not exist or has expired. It is the
// only error for which a cached result for the same head remains valid.
var ErrMissing = errors.New("report not found")

// Source is the content of one report, or the error from reading it.
type Source struct {
	// Name is the file's path, or the artifact's name and the path inside it.
	Name string
	Data []byte
	Err  error
	// Pending is true if the workflow that uploads the report has not completed.
	Pending bool
	// Origin is the artifact's name, or the path or glob that was asked for.
	// It defaults to Name.
	Origin string
	// Local is true for a local file and false for an artifact.
	Local bool
	// inContainer is true for a file from a zip archive or a directory, which may also
	// contain files that are not reports.
	inContainer bool
}

func (s Source) getOrigin() string { return cmp.Or(s.Origin, s.Name) }

// ReadFiles reads the files, directories, zip archives and globs in patterns. A
// missing or unreadable path becomes a Source with Err set.
func ReadFiles(patterns []string) []Source {
	var sources []Source
	budget := byteBudget(MaxTotalBytes)
	seen := map[string]bool{}
	for _, pattern := range patterns {
		paths, inDirectory, err := expandPattern(pattern)
		if err != nil {
			sources = append(sources, Source{Name: filepath.ToSlash(pattern), Origin: pattern, Err: err, Local: true})
		}
		for _, path := range paths {
			path = filepath.Clean(path)
			if seen[path] {
				continue
			}
			seen[path] = true
			fileSources := []Source{{Name: filepath.ToSlash(path), inContainer: inDirectory}}
			fileSources[0].Data, fileSources[0].Err = budget.readFile(path)
			if bytes.HasPrefix(fileSources[0].Data, []byte("PK\x03\x04")) && (!inDirectory || strings.EqualFold(filepath.Ext(path), ".zip")) {
				fileSources = budget.readZip(fileSources[0].Name, fileSources[0].Data)
			}
			for _, s := range fileSources {
				s.Origin = pattern
				s.Local = true
				sources = append(sources, s)
			}
		}
	}
	return sources
}

// expandPattern returns the files that pattern selects. It tries pattern as a literal
// path first, because a file name may contain glob metacharacters.
func expandPattern(pattern string) (paths []string, isDirectory bool, err error) {
	info, err := os.Stat(pattern)
	isDirectory = err == nil && info.IsDir()
	switch {
	case isDirectory:
		paths, err = doublestar.Glob(os.DirFS(pattern), "**", doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
		for i := range paths {
			paths[i] = filepath.Join(pattern, paths[i])
		}
	case err == nil:
		return []string{pattern}, false, nil
	case errors.Is(err, fs.ErrNotExist):
		paths, err = doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	}
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("cannot list the report files: %w", err)
	case len(paths) == 0:
		return nil, false, fmt.Errorf("%w: check the path, and that the step which writes it ran", ErrMissing)
	case len(paths) > maxFiles:
		return nil, false, fmt.Errorf("the pattern matches more than %d files: restrict it to the reports", maxFiles)
	}
	return paths, isDirectory, nil
}

// ReadZip returns the files in data, the zip archive of the artifact called name. It
// writes nothing to disk.
func ReadZip(name string, data []byte) []Source {
	budget := byteBudget(MaxTotalBytes)
	return budget.readZip(name, data)
}

// byteBudget is the number of bytes that may still be read.
type byteBudget int64

var errTooLarge = fmt.Errorf("total report size exceeds the limit of %d MiB: exclude other files or reduce the output", MaxTotalBytes>>20)

func (b *byteBudget) readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the report file: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("cannot read the report file: %w", err)
	}
	return b.readAll(file, info.Size())
}

// readAll reads r and subtracts its length from the budget. size is only a hint,
// because a pipe reports no size.
func (b *byteBudget) readAll(r io.Reader, size int64) ([]byte, error) {
	if size > int64(*b) {
		return nil, errTooLarge
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	n, err := buffer.ReadFrom(io.LimitReader(r, int64(*b)+1))
	*b -= byteBudget(n)
	if *b < 0 {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the report file: %w", err)
	}
	return buffer.Bytes(), nil
}

func (b *byteBudget) readZip(name string, data []byte) []Source {
	newErrorSource := func(err error) []Source { return []Source{{Name: name, Origin: name, Err: err}} }
	if len(data) > MaxZipBytes {
		return newErrorSource(fmt.Errorf("zip archive size exceeds the limit of %d MiB: upload only the reports", MaxZipBytes>>20))
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return newErrorSource(fmt.Errorf("invalid zip archive: %w", err))
	}
	if len(archive.File) > maxFiles {
		return newErrorSource(fmt.Errorf("zip archive contains more than %d files: upload only the reports", maxFiles))
	}
	// archive/zip fails on a file that decompresses past its declared size, so summing the
	// declared sizes rejects a zip bomb before decompression.
	var declaredBytes uint64
	for _, file := range archive.File {
		declaredBytes += min(file.UncompressedSize64, MaxTotalBytes+1)
		if int64(declaredBytes) > int64(*b) {
			return newErrorSource(errTooLarge)
		}
	}
	var sources []Source
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, "/") {
			continue
		}
		s := Source{Name: name + "/" + file.Name, Origin: name, inContainer: true}
		if content, err := file.Open(); err != nil {
			s.Err = fmt.Errorf("cannot decompress the zip entry: %w", err)
		} else {
			s.Data, s.Err = b.readAll(content, int64(file.UncompressedSize64))
			_ = content.Close()
		}
		sources = append(sources, s)
	}
	if len(sources) == 0 {
		return newErrorSource(errors.New("zip archive is empty: check the upload path"))
	}
	return sources
}
