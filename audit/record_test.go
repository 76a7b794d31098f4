package audit_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
)

// The samples are schema 1 records from earlier commits. Never edit or regenerate them.
const (
	// pullRequestSample is a model review of a pull request with approvals and a veto.
	pullRequestSample = "schema1.json"
	// localReviewSample is the output of `loopward review --format json` at commit 008479e.
	localReviewSample = "008479e-review.json"
	// allFieldsSample was written by Record.WriteJSON at commit 008479e, with a
	// synthetic non-zero value in every field. Its verdict is not replayable.
	allFieldsSample = "008479e-all-fields.json"
)

func readSample(t *testing.T, name string) (*audit.Record, []byte) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	record, err := audit.Read(data)
	if err != nil {
		t.Fatal(err)
	}
	return record, data
}

func decodeJSON(t *testing.T, data []byte) any {
	t.Helper()
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSchemaOneRecordsRoundTripWithoutLoss(t *testing.T) {
	for _, name := range []string{pullRequestSample, localReviewSample, allFieldsSample} {
		t.Run(name, func(t *testing.T) {
			record, stored := readSample(t, name)
			var rewritten bytes.Buffer
			if err := record.WriteJSON(&rewritten); err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(decodeJSON(t, rewritten.Bytes()), decodeJSON(t, stored)) {
				t.Errorf("WriteJSON output differs from the sample:\n%s", &rewritten)
			}
		})
	}
}

func TestSchemaOneRecordsReplayWithoutDifferences(t *testing.T) {
	for _, name := range []string{pullRequestSample, localReviewSample} {
		record, _ := readSample(t, name)
		if _, differences := record.Replay(); len(differences) > 0 {
			t.Errorf("%s: Replay returned differences %q, expected none", name, differences)
		}
	}
}

func TestPackagesBuildWithoutCgo(t *testing.T) {
	// Type-checking the files that CGO_ENABLED=0 selects would rebuild the standard
	// library. It suffices that no other dependency has cgo files.
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}", "./...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1")
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list failed: %v", err)
	}
	if packages := strings.Fields(string(output)); len(packages) > 0 {
		t.Errorf("dependencies %q require cgo, expected none", packages)
	}
}

func TestRecordExposesNoInternalType(t *testing.T) {
	visited := map[reflect.Type]bool{}
	var checkType func(fieldType reflect.Type, path string)
	checkType = func(fieldType reflect.Type, path string) {
		if visited[fieldType] {
			return
		}
		visited[fieldType] = true
		if strings.Contains(fieldType.PkgPath()+"/", "/internal/") {
			t.Errorf("%s has type %s from internal package %s", path, fieldType, fieldType.PkgPath())
		}
		switch fieldType.Kind() {
		case reflect.Map:
			checkType(fieldType.Key(), path)
			checkType(fieldType.Elem(), path)
		case reflect.Pointer, reflect.Slice, reflect.Array:
			checkType(fieldType.Elem(), path)
		case reflect.Struct:
			for field := range fieldType.Fields() {
				if field.IsExported() || field.Anonymous {
					checkType(field.Type, path+"."+field.Name)
				}
			}
		default:
		}
	}
	checkType(reflect.TypeFor[audit.Record](), "Record")
}
