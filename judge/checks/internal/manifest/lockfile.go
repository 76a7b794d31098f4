package manifest

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

// LockFormat describes the lock file of one package manager.
type LockFormat struct {
	FileName, Manager string
	Ecosystem         Ecosystem
	listNames         func(source string) []string
}

// lockFormats reads the line-oriented lock files with patterns: tools write them in
// one layout, only the names are needed, and a full parse of megabytes is slow.
var lockFormats = []LockFormat{
	{"package-lock.json", "npm", NPM, listNPMLockNames},
	{"npm-shrinkwrap.json", "npm", NPM, listNPMLockNames},
	{"pnpm-lock.yaml", "pnpm", NPM, newNameMatcher(`(?m)^ +['"]?/?((?:@[\w.-]+/)?[\w.-]+)(?:@|/\d)`)},
	{"yarn.lock", "Yarn", NPM, newNameMatcher(`(?m)(?:^|, )"?((?:@[\w.-]+/)?[\w.-]+)@`)},
	{"bun.lock", "Bun", NPM, newNameMatcher(`\[\s*"((?:@[\w.-]+/)?[\w.-]+)@`)},
	{"bun.lockb", "Bun", NPM, nil},
	{"uv.lock", "uv", Python, listTOMLLockNames},
	{"poetry.lock", "Poetry", Python, listTOMLLockNames},
	{"pdm.lock", "PDM", Python, listTOMLLockNames},
	{"Pipfile.lock", "Pipenv", Python, listPipenvLockNames},
	{"go.sum", "Go", Go, newNameMatcher(`(?m)^(\S+) v`)},
	{"Cargo.lock", "Cargo", Cargo, listTOMLLockNames},
	{"gradle.lockfile", "Gradle", Maven, newNameMatcher(`(?m)^([\w.-]+:[\w.-]+):`)},
	{"Gemfile.lock", "Bundler", Bundler, listBundlerLockNames},
	{"gems.locked", "Bundler", Bundler, listBundlerLockNames},
	{"packages.lock.json", "NuGet", NuGet, listNuGetLockNames},
	{"composer.lock", "Composer", Composer, listComposerLockNames},
}

var (
	listTOMLLockNames = newNameMatcher(`(?m)^name\s*=\s*["']([^"']+)`)
	// A gem for another platform appears only under DEPENDENCIES, indented by two spaces.
	listBundlerLockNames = newNameMatcher(`(?m)^(?:  ){1,2}([\w.-]+)(?:[ !\r]|$)`)
	// compiledRequirements is the output of pip-compile, which has the name of its input.
	compiledRequirements = LockFormat{Manager: "pip-compile", Ecosystem: Python, listNames: newNameMatcher(`(?m)^(\w[\w.-]*)`)}
)

// DetectLockFormat returns the format of the lock file at name.
func DetectLockFormat(name string) (LockFormat, bool) {
	base := path.Base(name)
	for _, format := range lockFormats {
		if format.FileName == base {
			return format, !IsThirdPartyOrFixture(name)
		}
	}
	return LockFormat{}, false
}

// ListLockFormats returns the formats of the ecosystem's lock files.
func (e Ecosystem) ListLockFormats() (formats []LockFormat) {
	for _, format := range lockFormats {
		if format.Ecosystem == e {
			formats = append(formats, format)
		}
	}
	return formats
}

// listLockFormats returns the readable lock files that would record the dependencies of m.
func (m *Manifest) listLockFormats() (formats []LockFormat) {
	base := strings.ToLower(path.Base(m.Path))
	if stem, isInput := strings.CutSuffix(path.Base(m.Path), ".in"); isInput {
		format := compiledRequirements
		format.FileName = stem + ".txt"
		return []LockFormat{format}
	}
	for _, format := range m.Ecosystem.ListLockFormats() {
		pythonManifest := "pyproject.toml"
		if format.Manager == "Pipenv" {
			pythonManifest = "pipfile"
		}
		if format.listNames != nil && base != "pom.xml" && (m.Ecosystem != Python || base == pythonManifest) {
			formats = append(formats, format)
		}
	}
	return formats
}

func newNameMatcher(pattern string) func(string) []string {
	getPattern := CompileLazily(pattern)
	return func(source string) []string { return listFirstGroups(getPattern(), source) }
}

func listFirstGroups(pattern *regexp.Regexp, source string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(source, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func listKeys(objects ...document) (keys []string) {
	for _, object := range objects {
		for key := range object.iterateMembers() {
			keys = append(keys, key)
		}
	}
	return keys
}

func listNPMLockNames(source string) []string {
	root := parseJSON(source)
	names := listKeys(root.get("dependencies"))
	for _, location := range listKeys(root.get("packages")) {
		names = append(names, getInstalledName(location))
	}
	return names
}

// getInstalledName returns the package at a location such as "node_modules/a/node_modules/b",
// or "" for the directory of a workspace member.
func getInstalledName(location string) string {
	_, name, _ := strings.CutLast(location, "node_modules/")
	return name
}

// ListScriptedPackages returns the packages that have an install script according to an npm lock file.
func ListScriptedPackages(source []byte) (names []string) {
	for location, entry := range parseJSON(string(source)).get("packages").iterateMembers() {
		if name := getInstalledName(location); name != "" && entry.get("hasInstallScript").Bool() {
			names = append(names, cmp.Or(entry.get("name").Str, name))
		}
	}
	return names
}

func listPipenvLockNames(source string) []string {
	root := parseJSON(source)
	return listKeys(root.get("default"), root.get("develop"))
}

func listNuGetLockNames(source string) (names []string) {
	for _, framework := range parseJSON(source).get("dependencies").iterateMembers() {
		names = append(names, listKeys(framework)...)
	}
	return names
}

func listComposerLockNames(source string) (names []string) {
	root := parseJSON(source)
	for _, entry := range append(root.get("packages").listItems(), root.get("packages-dev").listItems()...) {
		names = append(names, entry.get("name").Str)
		names = append(names, listKeys(entry.get("provide"), entry.get("replace"))...)
	}
	return names
}
