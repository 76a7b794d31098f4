package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// majorTag is the ref of the Action in the templates.
const majorTag = "v1"

// PinLatest is the value of InitOptions.Pin that selects the commit of majorTag.
const PinLatest = "latest"

// resolveActionRef returns the text that follows "@" in the Action's "uses" lines.
func (p *project) resolveActionRef(ctx context.Context, options InitOptions) (string, error) {
	if options.Pin == "" {
		return majorTag, nil
	}
	if options.Pin != PinLatest {
		commit := strings.ToLower(options.Pin)
		if !regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString(commit) {
			return "", fmt.Errorf("invalid --pin %q: expected a commit SHA of 40 hexadecimal digits, or no value", options.Pin)
		}
		return commit, nil
	}
	serverURL := strings.TrimSuffix(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com"), "/")
	list, err := p.repo.Run(ctx, "ls-remote", "--tags", "--sort=version:refname", "--end-of-options", serverURL+"/"+options.Repository+".git", majorTag, majorTag+".*")
	if err != nil {
		return "", fmt.Errorf("cannot list the releases of %s; pass the commit as --pin=SHA: %w", options.Repository, err)
	}
	// The major tag sorts first. Dependabot updates a comment that names the commit's version.
	var commit, version string
	for line := range strings.Lines(list) {
		tagCommit, tag, _ := strings.Cut(strings.TrimSpace(line), "\trefs/tags/")
		if tag == majorTag {
			commit = tagCommit
		}
		if tagCommit == commit {
			version = tag
		}
	}
	if commit == "" {
		return "", fmt.Errorf("%s has no tag %s: pass the commit as --pin=SHA", options.Repository, majorTag)
	}
	return commit + " # " + version, nil
}
