package dependencies

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/manifest"
)

// defaultRegistries lists the public registries that the package managers use without configuration.
var defaultRegistries = []string{
	"registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "pypi.org", "pypi.python.org", "files.pythonhosted.org",
	"index.crates.io", "github.com/rust-lang/crates.io-index", "repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org",
	"maven.google.com", "rubygems.org", "api.nuget.org", "www.nuget.org", "packagist.org", "repo.packagist.org",
}

func isDefaultRegistry(url string) bool {
	scheme, location, _ := strings.Cut(url, "://")
	return strings.HasSuffix(scheme, "https") && slices.ContainsFunc(defaultRegistries, func(registry string) bool {
		return strings.HasPrefix(location+"/", registry+"/")
	})
}

var credentialsPattern = manifest.CompileLazily(`://[^/]*@`)

func stripCredentials(url string) string { return credentialsPattern().ReplaceAllString(url, "://") }

// getHost returns the host of a URL, or of a shorthand such as "github:owner/name" or "owner/name".
// net/url rejects the shorthands and the variables that settings files contain.
func getHost(url string) string {
	_, location, hasScheme := strings.Cut(stripCredentials(url), "://")
	if !hasScheme {
		location = strings.TrimPrefix(url, "git@")
	}
	host, _, _ := strings.Cut(strings.ToLower(location), "/")
	host, _, hasColon := strings.Cut(host, ":")
	switch {
	case host == "codeload.github.com", host == "github", !hasScheme && !hasColon:
		return "github.com"
	case host == "gitlab":
		return "gitlab.com"
	case host == "bitbucket":
		return "bitbucket.org"
	}
	return host
}
