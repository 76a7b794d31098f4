package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/provider"
)

// minSecretLength keeps values such as "true" from being masked everywhere.
const minSecretLength = 8

// removeCredentials returns env without loopward's own credentials and without the
// variables that a git hook sets to the user's repository and index. Other variables
// are kept, because a build may need a registry token.
func removeCredentials(env []string) []string {
	removedNames := []string{
		"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL",
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
	}
	removedNames = append(removedNames, provider.ListSecretVariables()...)
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(removedNames, name) || strings.HasPrefix(name, "LOOPWARD_") || strings.HasPrefix(name, "INPUT_")
	})
}

// newSecretReplacer returns a replacer that masks the value of each variable in env
// whose name suggests a credential. The Actions runner masks secrets in logs, but not
// in artifacts.
func newSecretReplacer(env []string) *strings.Replacer {
	var values []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r == '_' || r == '-' })
		if !slices.ContainsFunc(words, isSecretWord) {
			continue
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= minSecretLength {
				values = append(values, line)
			}
		}
	}
	// Sort by descending length, because one value may be a prefix of another.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, "***")
	}
	return strings.NewReplacer(pairs...)
}

func isSecretWord(word string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS"},
		func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}
