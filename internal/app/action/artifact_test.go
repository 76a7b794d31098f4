package action

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

func TestMultiBlockArtifactRoundTrip(t *testing.T) {
	gh := fakegithub.New(t)
	run := gh.CreateRepo("acme/widgets", nil).StartRun("main", fakegithub.WorkflowOptions{})
	for _, variable := range run.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	randomData := make([]byte, 2*blockSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(randomData)

	u, err := newUploader()
	if err == nil {
		_, err = u.uploadArtifact(t.Context(), "large", []recordstore.File{{Name: "noise", Data: randomData}})
	}
	if err != nil {
		t.Fatal(err)
	}
	stored := run.Artifacts()[0].Zip
	archive, err := zip.NewReader(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(archive, "noise"); err != nil || !bytes.Equal(got, randomData) {
		t.Errorf("the uploaded file differs from the original (error: %v)", err)
	}
	if _, err := u.uploadArtifact(t.Context(), "large", nil); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("expected an error with the service's message, got %v", err)
	}
}
