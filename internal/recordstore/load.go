package recordstore

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
)

// maxRecordBytes limits the size of a record, including after decompression.
const maxRecordBytes = 256 << 20

// Load reads a record from an audit.json file, a run directory or an artifact zip.
func Load(name string) (*audit.Record, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, RecordFileName)
	}
	data, err := readWithLimit(os.Open(name))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("PK")) {
		data, err = extractRecord(data)
	}
	var record *audit.Record
	if err == nil {
		record, err = audit.Read(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return record, nil
}

func extractRecord(data []byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	records := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return path.Base(f.Name) != RecordFileName })
	switch {
	case len(records) != 1:
		return nil, fmt.Errorf("the zip contains %d files named %s, expected 1; extract it and specify one file", len(records), RecordFileName)
	case records[0].UncompressedSize64 > maxRecordBytes:
		return nil, errTooLarge
	}
	return readWithLimit(records[0].Open())
}

var errTooLarge = fmt.Errorf("the record is over the limit of %d MiB", maxRecordBytes>>20)

func readWithLimit(file io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxRecordBytes+1))
	if len(data) > maxRecordBytes {
		return nil, errTooLarge
	}
	return data, err
}

// listRunsNewestFirst returns the run directory names in dir, or nil if dir does not exist.
func listRunsNewestFirst(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range slices.Backward(entries) {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// LoadLatest returns the newest record of a thread, or nil if it has none.
func LoadLatest(dir, thread string) (*audit.Record, error) {
	names, err := listRunsNewestFirst(dir)
	for _, name := range names {
		if strings.HasSuffix(name, formatThreadSuffix(thread)) {
			// A run that was killed just after it created its directory has no record.
			if record, err := Load(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
				return record, err
			}
		}
	}
	return nil, err
}

// LoadOtherThreads returns the newest readable record of up to n other threads.
func LoadOtherThreads(dir, thread string, n int) []*audit.Record {
	names, _ := listRunsNewestFirst(dir)
	seen := map[string]bool{formatThreadSuffix(thread): true}
	var records []*audit.Record
	for _, name := range names {
		suffix := name[max(0, strings.LastIndexByte(name, '-')):]
		if seen[suffix] || len(records) == n {
			continue
		}
		seen[suffix] = true
		if record, err := Load(filepath.Join(dir, name)); err == nil {
			records = append(records, record)
		}
	}
	return records
}
