package ghapp

import (
	"context"
	"errors"
	"strings"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/policy"
)

const defaultsRepository = ".github"

// LoadOwnerPolicy returns the policy on the default branch of owner's .github repository, or
// nil if it does not exist or the App cannot access it.
func (a *App) LoadOwnerPolicy(ctx context.Context, installationID int64, owner string) ([]byte, error) {
	scope := Scope{InstallationID: installationID, ReadOnlyRepository: defaultsRepository}
	token, err := a.GetToken(ctx, scope)
	if errors.Is(err, ErrNotInstalled) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// GitHub also searches both the root and .github/ for its default files.
	var paths []string
	for _, path := range policy.Paths {
		paths = append(paths, path, strings.TrimPrefix(path, ".github/"))
	}
	for _, path := range paths {
		content, err := a.ReadFile(ctx, token, github.Repo{Owner: owner, Name: defaultsRepository}, path)
		if errors.Is(err, github.ErrNotFound) {
			continue
		}
		if err != nil && !errors.Is(err, github.ErrIsDirectory) {
			a.EvictToken(scope)
		}
		return content, err
	}
	return nil, nil
}
