package git

import (
	"context"
	"os"
	"path/filepath"
)

// AddAlternate adds the object directory of clone as an alternate of the mirror r, so that r
// fetches only the objects that clone lacks. It skips a shallow or partial clone, whose
// missing objects git would report as corruption.
func (r *Repo) AddAlternate(ctx context.Context, clone *Repo) error {
	shallow, err := clone.IsShallow(ctx)
	promisorPacks, _ := filepath.Glob(filepath.Join(clone.GitDir, "objects", "pack", "*.promisor"))
	if err != nil || shallow || len(promisorPacks) > 0 {
		return err
	}
	return os.WriteFile(filepath.Join(r.GitDir, "objects", "info", "alternates"), []byte(filepath.Join(clone.GitDir, "objects")+"\n"), 0o600)
}
