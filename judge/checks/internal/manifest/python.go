package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

var (
	requirementPattern = CompileLazily(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*(\S+)|\(?([<>=!~][^;)]*)|;|$)`)
	pythonURLPattern   = CompileLazily(`^(?:(?:-e|--editable)[ =]*)?((?:(?:git|hg|svn|bzr)\+|https?://)\S+)`)
	pipIndexPattern    = CompileLazily(`^(?:-i|-f|--index-url|--extra-index-url|--find-links)[ =]*(\S+://\S+|\$\S+)`)
	// pythonRevisionPattern matches "@revision" after the URL's path, and not "user@" before its host.
	pythonRevisionPattern = CompileLazily(`^(\w+\+\w+://[^/]+/[^@]*)@.*`)
)

// addRequirement adds a PEP 508 requirement, with the flags of template.
func (m *Manifest) addRequirement(requirement string, template Dependency) {
	requirement = strings.TrimSpace(requirement)
	dependency := template
	if match := pythonURLPattern().FindStringSubmatch(requirement); match != nil {
		_, egg, _ := strings.Cut(match[1], "#egg=")
		egg, _, _ = strings.Cut(egg, "&")
		dependency.Source = stripPythonRevision(match[1])
		dependency.Name = cmp.Or(egg, strings.TrimSuffix(path.Base(dependency.Source), ".git"))
	} else if match := requirementPattern().FindStringSubmatch(requirement); match != nil {
		dependency.Name = match[1]
		dependency.Version = strings.TrimSpace(match[3])
		dependency.IsLocal = match[2] != "" && (strings.HasPrefix(match[2], "file:") || !strings.Contains(match[2], "://"))
		if !dependency.IsLocal {
			dependency.Source = stripPythonRevision(match[2])
		}
	} else {
		return
	}
	m.Dependencies = append(m.Dependencies, dependency)
}

func stripPythonRevision(url string) string {
	url, _, _ = strings.Cut(url, "#")
	return pythonRevisionPattern().ReplaceAllString(url, "$1")
}

func parseRequirements(m *Manifest, source string) error {
	isCompiled := strings.Contains(source, "# via") || strings.HasPrefix(path.Base(m.Path), "constraints")
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, " #")
		line, _, _ = strings.Cut(line, " --hash")
		line = strings.Trim(line, " \t\n\\")
		if match := pipIndexPattern().FindStringSubmatch(line); match != nil {
			m.addRegistry("", match[1])
		} else {
			m.addRequirement(line, Dependency{IsIndirect: isCompiled})
		}
	}
	return nil
}

func parsePyproject(m *Manifest, source string) error {
	root, err := parseTOML(source)
	tool := root.get("tool")
	poetry := tool.get("poetry")
	m.Name = cmp.Or(root.get("project", "name").Str, poetry.get("name").Str)
	requirements := append(root.get("project", "dependencies").listStrings(), tool.get("uv", "dev-dependencies").listStrings()...)
	for _, groups := range []document{root.get("project", "optional-dependencies"), root.get("dependency-groups"), tool.get("pdm", "dev-dependencies")} {
		for _, group := range groups.iterateMembers() {
			requirements = append(requirements, group.listStrings()...)
		}
	}
	for _, requirement := range requirements {
		m.addRequirement(requirement, Dependency{})
	}
	unlocked := root.get("build-system", "requires").listStrings()
	for _, environment := range tool.get("hatch", "envs").iterateMembers() {
		unlocked = append(unlocked, environment.get("dependencies").listStrings()...)
	}
	for _, requirement := range unlocked {
		m.addRequirement(requirement, Dependency{IsUnlocked: true})
	}
	m.addPythonTable(poetry.get("dependencies"))
	m.addPythonTable(poetry.get("dev-dependencies"))
	for _, group := range poetry.get("group").iterateMembers() {
		m.addPythonTable(group.get("dependencies"))
	}
	for _, index := range append(poetry.get("source").listItems(), tool.get("pdm", "source").listItems()...) {
		m.addRegistry("", index.get("url").Str)
	}
	m.addUVSettings(tool.get("uv"))
	return err
}

func parseUVSettings(m *Manifest, source string) error {
	root, err := parseTOML(source)
	m.addUVSettings(root)
	return err
}

func (m *Manifest) addUVSettings(uv document) {
	for _, index := range uv.get("index").listItems() {
		m.addRegistry("", index.get("url").Str)
	}
	for _, table := range []document{uv, uv.get("pip")} {
		for _, url := range append(table.get("index-url").listStrings(), table.get("extra-index-url").listStrings()...) {
			m.addRegistry("", url)
		}
	}
	for _, requirement := range uv.get("override-dependencies").listStrings() {
		m.addRequirement(requirement, Dependency{IsIndirect: true, IsUnlocked: true})
	}
	for name, sources := range uv.get("sources").iterateMembers() {
		for _, source := range sources.listItems() {
			override := parseDependencyTable(name, source)
			override.IsLocal = override.IsLocal || override.IsInherited
			override.IsIndirect = true
			override.IsUnlocked = true
			for i, dependency := range m.Dependencies {
				if override.IsLocal && Python.NormalizeName(dependency.Name) == Python.NormalizeName(name) {
					m.Dependencies[i].IsLocal = true
				}
			}
			m.Dependencies = append(m.Dependencies, override)
		}
	}
	m.Members = uv.get("workspace", "members").listStrings()
	for _, pattern := range uv.get("workspace", "exclude").listStrings() {
		m.Members = append(m.Members, "!"+pattern)
	}
}

// addPythonTable adds the dependencies of Poetry or Pipenv.
func (m *Manifest) addPythonTable(table document) {
	for name, constraints := range table.iterateMembers() {
		for _, constraint := range constraints.listItems() {
			if name != "python" {
				m.Dependencies = append(m.Dependencies, parseDependencyTable(name, constraint))
			}
		}
	}
}

func parsePipfile(m *Manifest, source string) error {
	root, err := parseTOML(source)
	m.addPythonTable(root.get("packages"))
	m.addPythonTable(root.get("dev-packages"))
	for _, index := range root.get("source").listItems() {
		m.addRegistry("", index.get("url").Str)
	}
	return err
}

var (
	setupListPattern    = CompileLazily(`(?i)(?:install_requires|tests_require|setup_requires|requirements|requires)\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]|extras_require\s*=\s*\{([^}]*)\}`)
	setupStringPattern  = CompileLazily(`#.*|(?:"([^"\n]*)"|'([^'\n]*)')(\s*:)?`)
	setupCommandPattern = CompileLazily(`["'](install|develop|egg_info)["']\s*:\s*([A-Za-z_][\w.]*)`)
)

// parseSetupScript reads the literal lists of setup.py, which is never executed.
func parseSetupScript(m *Manifest, source string) error {
	for _, list := range setupListPattern().FindAllStringSubmatch(source, -1) {
		for _, literal := range setupStringPattern().FindAllStringSubmatch(list[1]+list[2], -1) {
			if isKey := literal[3] != ""; !isKey {
				m.addRequirement(literal[1]+literal[2], Dependency{})
			}
		}
	}
	if strings.Contains(source, "cmdclass") {
		for _, match := range setupCommandPattern().FindAllStringSubmatch(source, -1) {
			m.Scripts = append(m.Scripts, Script{match[1], match[2]})
		}
	}
	return nil
}

// parsePythonINI reads setup.cfg or pip's settings, in which an indented line continues a value.
func parsePythonINI(m *Manifest, source string) error {
	var section, key string
	for line := range strings.Lines(source) {
		value, _, _ := strings.Cut(strings.TrimSpace(line), " #")
		if value == "" || value[0] == '#' {
			continue
		}
		if line[0] == '[' {
			section = value
			continue
		}
		if line[0] != ' ' && line[0] != '\t' {
			key, value, _ = strings.Cut(value, "=")
			key = strings.ReplaceAll(strings.TrimSpace(key), "_", "-")
		}
		if slices.Contains([]string{"install-requires", "tests-require", "setup-requires"}, key) || section == "[options.extras_require]" {
			m.addRequirement(value, Dependency{})
		} else if strings.HasSuffix(key, "index-url") {
			m.addRegistry("", strings.TrimSpace(value))
		}
	}
	return nil
}
