package manifest

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// Index reads the manifests and lock files of a tree on demand. It is not safe for concurrent use.
type Index struct {
	tree        change.Tree
	manifests   map[string]*Manifest
	byEcosystem map[Ecosystem][]*Manifest
	locks       map[string]*Lock
	paths       []string
	err         error
}

// NewIndex returns the index of tree. A nil tree has no files.
func NewIndex(tree change.Tree) *Index {
	return &Index{tree: tree, manifests: map[string]*Manifest{}, byEcosystem: map[Ecosystem][]*Manifest{}, locks: map[string]*Lock{}}
}

// Err returns the last read error. If it is not nil, earlier results may be incomplete.
func (x *Index) Err() error { return x.err }

// ReadFile returns the text of the file at name, and whether it exists.
func (x *Index) ReadFile(name string) (source []byte, exists bool) {
	if x.tree == nil {
		return nil, false
	}
	raw, err := x.tree.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		x.err = err
	}
	return text.Decode(raw), err == nil
}

// ListPaths returns the sorted paths of all files. The caller must not modify them.
func (x *Index) ListPaths() []string {
	if x.paths == nil && x.tree != nil {
		var err error
		x.paths, err = x.tree.Paths()
		if err != nil {
			x.err = err
		}
	}
	return x.paths
}

// Load returns the manifest at name, or nil if there is none.
func (x *Index) Load(name string) *Manifest {
	m, isCached := x.manifests[name]
	if !isCached {
		if source, exists := x.ReadFile(name); exists {
			m, _ = Parse(name, source) // a manifest's syntax error is reported when it is introduced
		}
		x.manifests[name] = m
	}
	return m
}

// LoadAll returns every manifest of ecosystem.
func (x *Index) LoadAll(ecosystem Ecosystem) []*Manifest {
	manifests, isCached := x.byEcosystem[ecosystem]
	if isCached {
		return manifests
	}
	for _, name := range x.ListPaths() {
		if DetectEcosystem(name) == ecosystem && x.Load(name) != nil {
			manifests = append(manifests, x.Load(name))
		}
	}
	x.byEcosystem[ecosystem] = manifests
	return manifests
}

// Lock is the set of packages in a lock file.
type Lock struct {
	Path string
	// Names contains the normalised names.
	Names map[string]bool
}

// LoadLocks returns those lock files in directory that have one of formats.
func (x *Index) LoadLocks(directory string, formats []LockFormat) (locks []*Lock) {
	for _, format := range formats {
		name := path.Join(directory, format.FileName)
		if _, isCached := x.locks[name]; !isCached {
			x.locks[name] = x.readLock(name, format)
		}
		if lock := x.locks[name]; lock != nil {
			locks = append(locks, lock)
		}
	}
	return locks
}

func (x *Index) readLock(name string, format LockFormat) *Lock {
	source, exists := x.ReadFile(name)
	if !exists || format.listNames == nil {
		return nil
	}
	lock := &Lock{Path: name, Names: map[string]bool{}}
	for _, packageName := range format.listNames(string(source)) {
		lock.Names[format.Ecosystem.NormalizeName(packageName)] = true
	}
	return lock
}

// FindLocks returns the lock files beside m, or else those of the workspace that m is a member of.
func (x *Index) FindLocks(m *Manifest) []*Lock {
	for directory := range IterateAncestors(m.Path) {
		if directory == path.Dir(m.Path) || x.isMember(m, directory) {
			if locks := x.LoadLocks(directory, m.listLockFormats()); len(locks) > 0 {
				return locks
			}
		}
	}
	return nil
}

var workspaceFileNames = map[Ecosystem][]string{
	NPM: {"package.json", "pnpm-workspace.yaml"}, Python: {"pyproject.toml"}, Cargo: {"Cargo.toml"},
}

// isMember reports whether m is a member of a workspace in the directory root.
func (x *Index) isMember(m *Manifest, root string) (isMember bool) {
	relative := strings.TrimPrefix(path.Dir(m.Path), root+"/")
	for _, fileName := range workspaceFileNames[m.Ecosystem] {
		workspace := x.Load(path.Join(root, fileName))
		if workspace == nil {
			continue
		}
		for _, member := range workspace.Members {
			pattern, isNegated := strings.CutPrefix(member, "!")
			if matched, _ := doublestar.Match(path.Clean(pattern), relative); matched {
				isMember = !isNegated
			}
		}
	}
	return isMember
}

// DefinesPackage reports whether a manifest in the tree defines the package with the given name.
func (x *Index) DefinesPackage(ecosystem Ecosystem, name string) bool {
	name = ecosystem.NormalizeName(name)
	return slices.ContainsFunc(x.LoadAll(ecosystem), func(m *Manifest) bool { return ecosystem.NormalizeName(m.Name) == name })
}

// IterateAncestors yields the directories that contain name, from its own to ".".
func IterateAncestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name != path.Dir(name) {
			name = path.Dir(name)
			if !yield(name) {
				return
			}
		}
	}
}

// IsEmpty reports whether the index has no tree, as for a patch.
func (x *Index) IsEmpty() bool { return x.tree == nil }
