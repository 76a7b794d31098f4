package manifest

import "golang.org/x/mod/modfile"

func parseGoModule(m *Manifest, source string) error {
	file, err := modfile.Parse("go.mod", []byte(source), keepGoVersion)
	if err != nil {
		return err
	}
	if file.Module != nil {
		m.Name = file.Module.Mod.Path
	}
	for _, require := range file.Require {
		m.Dependencies = append(m.Dependencies, Dependency{Name: require.Mod.Path, Version: require.Mod.Version, IsIndirect: require.Indirect})
	}
	m.addGoReplacements(file.Replace)
	return nil
}

func parseGoWorkspace(m *Manifest, source string) error {
	file, err := modfile.ParseWork("go.work", []byte(source), keepGoVersion)
	if err != nil {
		return err
	}
	m.addGoReplacements(file.Replace)
	return nil
}

// keepGoVersion accepts a branch name or "latest", which the go command would resolve online.
func keepGoVersion(_, version string) (string, error) { return version, nil }

func (m *Manifest) addGoReplacements(replacements []*modfile.Replace) {
	for _, replace := range replacements {
		if replace.New.Path == replace.Old.Path {
			continue
		}
		isLocal := modfile.IsDirectoryPath(replace.New.Path)
		for i, dependency := range m.Dependencies {
			if dependency.Name == replace.Old.Path {
				m.Dependencies[i].IsLocal = isLocal
				m.Dependencies[i].IsUnlocked = true
			}
		}
		if !isLocal {
			m.Dependencies = append(m.Dependencies, Dependency{Name: replace.Old.Path, Source: replace.New.Path, IsIndirect: true, IsUnlocked: true})
		}
	}
}
