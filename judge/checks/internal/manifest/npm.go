package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var npmInstallScripts = []string{"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare", "pnpm:devPreinstall"}

func parsePackageJSON(m *Manifest, source string) error {
	root := parseJSON(source)
	m.Name = root.get("name").Str
	for _, section := range []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"} {
		for name, specifier := range root.get(section).iterateMembers() {
			dependency := parseNPMSpecifier(name, specifier.Str)
			dependency.IsUnlocked = dependency.IsUnlocked || section == "peerDependencies"
			m.Dependencies = append(m.Dependencies, dependency)
		}
	}
	for _, overrides := range []document{root.get("overrides"), root.get("resolutions"), root.get("pnpm", "overrides")} {
		m.addNPMOverrides(overrides, 0)
	}
	scripts := root.get("scripts")
	for _, name := range npmInstallScripts {
		if command := scripts.get(name).Str; command != "" {
			m.Scripts = append(m.Scripts, Script{name, command})
		}
	}
	m.TrustedPackages = append(root.get("trustedDependencies").listStrings(), root.get("pnpm", "onlyBuiltDependencies").listStrings()...)
	m.Members = append(root.get("workspaces").listStrings(), root.get("workspaces", "packages").listStrings()...)
	return nil
}

func (m *Manifest) addNPMOverrides(overrides document, depth int) {
	const maxDepth = 16
	for name, value := range overrides.iterateMembers() {
		if !value.IsObject() {
			m.addNPMOverride(name, value.Str)
		} else if depth < maxDepth {
			m.addNPMOverrides(value, depth+1)
		}
	}
}

func (m *Manifest) addNPMOverride(name, specifier string) {
	dependency := parseNPMSpecifier(name, specifier)
	dependency.IsIndirect = true
	dependency.IsUnlocked = true
	m.Dependencies = append(m.Dependencies, dependency)
}

func parseNPMSpecifier(name, specifier string) Dependency {
	dependency := Dependency{Name: name}
	protocol, rest, _ := strings.Cut(specifier, ":")
	switch {
	case slices.Contains([]string{"workspace", "file", "link", "portal"}, protocol), strings.HasPrefix(specifier, "."), strings.HasPrefix(specifier, "/"), strings.HasPrefix(specifier, "~/"):
		dependency.IsLocal = true
	case protocol == "catalog":
		dependency.IsInherited = true
	case protocol == "patch", protocol == "jsr", strings.HasPrefix(specifier, "$"):
		// These name a registry package in a form that differs between lock files.
		dependency.IsUnlocked = true
	case protocol == "npm" && strings.IndexAny(rest, "^~<>=*0123456789") == 0 && !strings.Contains(rest, "@"):
		dependency.Version = rest
	case protocol == "npm":
		dependency.Alias = name
		dependency.Name, dependency.Version = splitNPMDescriptor(rest)
	case strings.ContainsAny(specifier, ":/"):
		dependency.Source, _, _ = strings.Cut(specifier, "#")
	default:
		dependency.Version = specifier
	}
	return dependency
}

// splitNPMDescriptor splits "@scope/name@version".
func splitNPMDescriptor(descriptor string) (name, version string) {
	unscoped := strings.TrimPrefix(descriptor, "@")
	_, version, found := strings.Cut(unscoped, "@")
	if !found {
		return descriptor, ""
	}
	return descriptor[:len(descriptor)-len(version)-1], version
}

// parseNodeWorkspace reads pnpm-workspace.yaml or .yarnrc.yml, whose keys do not conflict.
func parseNodeWorkspace(m *Manifest, source string) error {
	type yarnRegistry struct {
		URL string `yaml:"npmRegistryServer"`
	}
	var workspace struct {
		Packages              []string
		Catalog, Overrides    map[string]string
		Catalogs              map[string]map[string]string
		Registry              string
		Registries            map[string]yaml.Node
		OnlyBuiltDependencies []string                `yaml:"onlyBuiltDependencies"`
		AllowBuilds           map[string]string       `yaml:"allowBuilds"`
		AllowAllBuilds        bool                    `yaml:"dangerouslyAllowAllBuilds"`
		YarnRegistry          string                  `yaml:"npmRegistryServer"`
		YarnScopes            map[string]yarnRegistry `yaml:"npmScopes"`
	}
	err := yaml.Unmarshal([]byte(source), &workspace)
	m.Members = workspace.Packages
	catalogs := []map[string]string{workspace.Catalog}
	for _, name := range slices.Sorted(maps.Keys(workspace.Catalogs)) {
		catalogs = append(catalogs, workspace.Catalogs[name])
	}
	for _, catalog := range catalogs {
		for _, name := range slices.Sorted(maps.Keys(catalog)) {
			dependency := parseNPMSpecifier(name, catalog[name])
			dependency.IsUnlocked = true
			m.Dependencies = append(m.Dependencies, dependency)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workspace.Overrides)) {
		m.addNPMOverride(name, workspace.Overrides[name])
	}
	m.TrustedPackages = workspace.OnlyBuiltDependencies
	for _, name := range slices.Sorted(maps.Keys(workspace.AllowBuilds)) {
		if workspace.AllowBuilds[name] == "true" {
			m.TrustedPackages = append(m.TrustedPackages, name)
		}
	}
	if workspace.AllowAllBuilds {
		m.TrustedPackages = append(m.TrustedPackages, "*")
	}
	m.addRegistry("", cmp.Or(workspace.Registry, workspace.YarnRegistry))
	for _, scope := range slices.Sorted(maps.Keys(workspace.Registries)) {
		m.addRegistry(scope, cmp.Or(workspace.Registries[scope].Value, scope))
	}
	for _, scope := range slices.Sorted(maps.Keys(workspace.YarnScopes)) {
		m.addRegistry("@"+scope, workspace.YarnScopes[scope].URL)
	}
	return err
}

var npmRegistryPattern = CompileLazily(`(?mi)^[ \t]*["']?(?:(@[\w.-]+):|--)?registry["']?[ \t=]+["']?([^\s"']+)`)

func parseNPMSettings(m *Manifest, source string) error {
	for _, match := range npmRegistryPattern().FindAllStringSubmatch(source, -1) {
		m.addRegistry(match[1], match[2])
	}
	return nil
}
