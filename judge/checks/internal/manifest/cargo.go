package manifest

import "cmp"

// parseCargo reads Cargo.toml or .cargo/config.toml, whose keys do not conflict.
func parseCargo(m *Manifest, source string) error {
	root, err := parseTOML(source)
	m.Name = root.get("package", "name").Str
	targets := []document{root}
	for _, target := range root.get("target").iterateMembers() {
		targets = append(targets, target)
	}
	for _, target := range targets {
		for _, section := range []string{"dependencies", "dev-dependencies", "build-dependencies"} {
			m.addCargoTable(target.get(section), Dependency{})
		}
	}
	m.addCargoTable(root.get("workspace", "dependencies"), Dependency{IsUnlocked: true})
	m.addCargoTable(root.get("replace"), Dependency{IsUnlocked: true, IsIndirect: true})
	for _, patches := range root.get("patch").iterateMembers() {
		m.addCargoTable(patches, Dependency{IsUnlocked: true, IsIndirect: true})
	}
	for _, section := range []string{"registries", "source"} {
		for _, registry := range root.get(section).iterateMembers() {
			m.addRegistry("", cmp.Or(registry.get("index").Str, registry.get("registry").Str))
		}
	}
	if script := root.get("package", "build").Str; script != "" && script != "build.rs" {
		m.Scripts = append(m.Scripts, Script{"build", script})
	}
	m.Members = root.get("workspace", "members").listStrings()
	for _, pattern := range root.get("workspace", "exclude").listStrings() {
		m.Members = append(m.Members, "!"+pattern)
	}
	return err
}

func (m *Manifest) addCargoTable(table document, template Dependency) {
	for name, value := range table.iterateMembers() {
		dependency := parseDependencyTable(name, value)
		dependency.IsUnlocked = template.IsUnlocked
		dependency.IsIndirect = template.IsIndirect
		m.Dependencies = append(m.Dependencies, dependency)
		if registry := value.get("registry").Str; registry != "crates-io" {
			m.addRegistry("", registry)
		}
	}
}

// parseDependencyTable reads a version or an inline table, as Cargo, Poetry, Pipenv and uv write them.
func parseDependencyTable(name string, value document) Dependency {
	dependency := Dependency{
		Name:        name,
		Version:     cmp.Or(value.Str, value.get("version").Str),
		Source:      cmp.Or(value.get("git").Str, value.get("url").Str, value.get("file").Str),
		IsLocal:     value.get("path").Exists(),
		IsInherited: value.get("workspace").Bool(),
	}
	if registryName := value.get("package").Str; registryName != "" {
		dependency.Name = registryName
		dependency.Alias = name
	}
	return dependency
}
