package manifest

import (
	"cmp"
	"strings"
)

var composerInstallScripts = []string{
	"pre-install-cmd", "post-install-cmd", "pre-update-cmd", "post-update-cmd", "pre-autoload-dump", "post-autoload-dump",
	"pre-package-install", "post-package-install", "pre-package-update", "post-package-update", "post-root-package-install",
}

func parseComposer(m *Manifest, source string) error {
	root := parseJSON(source)
	m.Name = root.get("name").Str
	for _, section := range []string{"require", "require-dev"} {
		for name, version := range root.get(section).iterateMembers() {
			// A name without a vendor is a platform requirement, such as "php" or "ext-json".
			if strings.Contains(name, "/") {
				m.Dependencies = append(m.Dependencies, Dependency{Name: name, Version: version.Str})
			}
		}
	}
	repositories := root.get("repositories").listItems()
	for _, repository := range root.get("repositories").iterateMembers() {
		repositories = append(repositories, repository)
	}
	for _, repository := range repositories {
		if kind := repository.get("type").Str; kind != "path" && kind != "artifact" {
			m.addRegistry("", cmp.Or(repository.get("url").Str, repository.get("package", "dist", "url").Str, repository.get("package", "source", "url").Str))
		}
	}
	for _, name := range composerInstallScripts {
		for _, command := range root.get("scripts", name).listStrings() {
			m.Scripts = append(m.Scripts, Script{name, command})
		}
	}
	plugins := root.get("config", "allow-plugins")
	if plugins.Bool() {
		m.TrustedPackages = append(m.TrustedPackages, "*")
	}
	for name, isAllowed := range plugins.iterateMembers() {
		if isAllowed.Bool() {
			m.TrustedPackages = append(m.TrustedPackages, name)
		}
	}
	return nil
}
