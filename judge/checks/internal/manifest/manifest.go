// Package manifest reads the manifests, lock files and registry settings of package managers.
package manifest

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/org/loopward/judge/checks/internal/paths"
)

// Ecosystem is a namespace of packages. Several package managers may share one.
type Ecosystem string

// The supported ecosystems.
const (
	NPM      Ecosystem = "npm"
	Python   Ecosystem = "Python"
	Go       Ecosystem = "Go"
	Cargo    Ecosystem = "Cargo"
	Maven    Ecosystem = "Maven"
	Bundler  Ecosystem = "Bundler"
	NuGet    Ecosystem = "NuGet"
	Composer Ecosystem = "Composer"
)

// Dependency is one entry of a manifest.
type Dependency struct {
	// Name is the name in the registry, and Alias the local name of a renamed package.
	Name, Alias string
	// Version is the constraint as written, or empty if it is defined elsewhere.
	Version string
	// Source is the git repository or URL that replaces the registry, without a revision.
	Source string
	// IsLocal marks a path or workspace dependency.
	IsLocal bool
	// IsInherited marks a reference to a workspace's or a catalog's entry with the same local name.
	IsInherited bool
	// IsIndirect marks an override, a constraint or a transitive dependency.
	IsIndirect bool
	// IsUnlocked marks an entry that a current lock file may omit, such as a peer dependency.
	IsUnlocked bool
}

// GetLocalName returns the name by which the project refers to the dependency.
func (d Dependency) GetLocalName() string {
	if d.Alias != "" {
		return d.Alias
	}
	return d.Name
}

// Registry is a configured package index. Scope is empty unless it serves only some packages.
type Registry struct{ Scope, URL string }

// Script is code that a package manager runs during installation.
type Script struct{ Name, Command string }

// Manifest is the content of a manifest or of a package manager's settings file.
type Manifest struct {
	Path      string
	Ecosystem Ecosystem
	// Name is the name of the package that the manifest defines, if any.
	Name         string
	Dependencies []Dependency
	Registries   []Registry
	Scripts      []Script
	// TrustedPackages lists the dependencies that are allowed to run install scripts.
	TrustedPackages []string
	// Members contains the patterns of a workspace's directories. "!" negates a pattern.
	Members []string
}

func (m *Manifest) addRegistry(scope, url string) {
	if url != "" {
		m.Registries = append(m.Registries, Registry{scope, strings.TrimRight(url, "/")})
	}
}

type format struct {
	ecosystem Ecosystem
	parse     func(m *Manifest, source string) error
}

func detectFormat(name string) format {
	base := strings.ToLower(path.Base(name))
	directory := strings.ToLower(path.Base(path.Dir(name)))
	switch base {
	case "package.json":
		return format{NPM, parsePackageJSON}
	case "pnpm-workspace.yaml", ".yarnrc.yml":
		return format{NPM, parseNodeWorkspace}
	case ".npmrc", ".yarnrc":
		return format{NPM, parseNPMSettings}
	case "pyproject.toml":
		return format{Python, parsePyproject}
	case "uv.toml":
		return format{Python, parseUVSettings}
	case "pipfile":
		return format{Python, parsePipfile}
	case "setup.py":
		return format{Python, parseSetupScript}
	case "setup.cfg", "pip.conf", "pip.ini":
		return format{Python, parsePythonINI}
	case "go.mod":
		return format{Go, parseGoModule}
	case "go.work":
		return format{Go, parseGoWorkspace}
	case "cargo.toml":
		return format{Cargo, parseCargo}
	case "pom.xml":
		return format{Maven, parseMaven}
	case "gemfile", "gems.rb":
		return format{Bundler, parseGemfile}
	case "nuget.config", "packages.config", "directory.packages.props", "directory.build.props":
		return format{NuGet, parseNuGet}
	case "composer.json":
		return format{Composer, parseComposer}
	}
	switch extension := path.Ext(base); {
	case (extension == ".txt" || extension == ".in") && (directory == "requirements" || strings.Contains(base, "requirements") || strings.HasPrefix(base, "constraints")):
		return format{Python, parseRequirements}
	case directory == ".cargo" && (base == "config.toml" || base == "config"):
		return format{Cargo, parseCargo}
	case directory == ".mvn" && extension == ".xml":
		return format{Maven, parseMaven}
	case extension == ".gradle", strings.HasSuffix(base, ".gradle.kts"):
		return format{Maven, parseGradle}
	case strings.HasSuffix(base, ".versions.toml"):
		return format{Maven, parseGradleCatalog}
	case extension == ".gemspec":
		return format{Bundler, parseGemfile}
	case extension == ".csproj", extension == ".fsproj", extension == ".vbproj":
		return format{NuGet, parseNuGet}
	}
	return format{}
}

// DetectEcosystem returns the ecosystem of the manifest at name, or "" for any other file.
func DetectEcosystem(name string) Ecosystem {
	ecosystem := detectFormat(name).ecosystem
	if ecosystem == "" || IsThirdPartyOrFixture(name) {
		return ""
	}
	return ecosystem
}

// IsThirdPartyOrFixture reports whether name belongs to an installed package or to a test's input.
func IsThirdPartyOrFixture(name string) bool {
	return paths.IsFixture(name) || paths.IsInDirectory(name, "node_modules", "vendor", "site-packages")
}

// Parse reads the manifest at name, for which DetectEcosystem must not return "".
// The result is never nil, and is incomplete if there is an error.
func Parse(name string, source []byte) (*Manifest, error) {
	format := detectFormat(name)
	m := &Manifest{Path: name, Ecosystem: format.ecosystem}
	if len(source) == 0 {
		return m, nil
	}
	return m, format.parse(m, strings.ReplaceAll(string(source), "\r\n", "\n"))
}

// NormalizeName returns the form of name in which the ecosystem compares package names.
func (e Ecosystem) NormalizeName(name string) string {
	switch e {
	case Python:
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
	case NuGet, Composer:
		return strings.ToLower(name)
	}
	return name
}

// CompileLazily returns a function that compiles pattern on its first call.
func CompileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
