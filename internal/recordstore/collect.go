package recordstore

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/loopward/audit"
)

// VisitRecords calls visit once for each distinct record under paths. A path is a record file, an
// artifact zip, or a directory that is searched recursively for those. An unreadable record is
// an error, and so is a path that contains no record.
func VisitRecords(paths []string, visit func(*audit.Record)) error {
	seen := map[string]bool{}
	for _, root := range paths {
		files, err := findRecordFiles(root)
		if err != nil {
			return err
		}
		if len(files) == 0 {
			return fmt.Errorf("no audit records in %s: found no %s or zip file", root, RecordFileName)
		}
		for _, name := range files {
			record, err := Load(name)
			if err != nil {
				return err
			}
			if !seen[record.Run.ID] || record.Run.ID == "" {
				seen[record.Run.ID] = true
				visit(record)
			}
		}
	}
	return nil
}

func findRecordFiles(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (entry.Name() == RecordFileName || strings.EqualFold(filepath.Ext(name), ".zip")) {
			files = append(files, filepath.Join(root, name))
		}
		return err
	})
	return files, err
}
