package gate

import (
	"slices"

	"github.com/org/loopward/judge"
)

// scope is a Case with the lookup structures derived from it. It is read-only.
type scope struct {
	Case
	// pr is Case.Snapshot, or an empty snapshot if there is no pull request.
	pr          *Snapshot
	filesByPath map[string]judge.File
	// paths lists the changed files, including the old paths of renamed files.
	paths      []string
	owners     ownerRules
	authorizer authorizer
	commands   commandFormatter
}

func newScope(c Case) *scope {
	s := &scope{
		Case:        c,
		pr:          c.Snapshot,
		filesByPath: make(map[string]judge.File, len(c.Files)),
		owners:      parseOwnerRules(c.CodeOwners),
		commands:    commandFormatter{hasPullRequest: c.Snapshot != nil, head: c.Head},
	}
	if s.pr == nil {
		s.pr = &Snapshot{}
	}
	s.authorizer = authorizer{pr: s.pr, settings: c.Settings}
	for _, file := range c.Files {
		s.filesByPath[file.Path] = file
		s.paths = append(s.paths, listFilePaths(file)...)
	}
	return s
}

// isChangeCurrent reports whether Change is set and, if there is a pull
// request, Head is its head commit.
func (s *scope) isChangeCurrent() bool {
	return s.Change != "" && (s.Snapshot == nil || (s.Head != "" && s.Snapshot.Head == s.Head))
}

// listAllGateNames returns the gates in Settings, followed by gates that only
// a finding references.
func (s *scope) listAllGateNames() []string {
	names := s.Settings.listGateNames()
	for _, finding := range s.Findings {
		if finding.Gate != "" && !slices.Contains(names, finding.Gate) {
			names = append(names, finding.Gate)
		}
	}
	return names
}

// listFilePaths includes the old path of a renamed file, so that moving a file
// out of a gated directory raises the gate.
func listFilePaths(file judge.File) []string {
	if file.OldPath != "" && file.OldPath != file.Path {
		return []string{file.Path, file.OldPath}
	}
	return []string{file.Path}
}

// unreviewedFiles are the files that are neither reviewed nor excluded.
type unreviewedFiles struct {
	// deferred files are reviewed once the model may be called.
	deferred []judge.File
	// missing files make the review incomplete.
	missing []judge.File
}

// partitionUnreviewedFiles ignores File.Deferred unless modelSkipped is true.
func partitionUnreviewedFiles(files []judge.File, modelSkipped bool) unreviewedFiles {
	var unreviewed unreviewedFiles
	for _, file := range files {
		switch {
		case file.Status == judge.Reviewed || file.Status == judge.Excluded:
		case file.Deferred && modelSkipped:
			unreviewed.deferred = append(unreviewed.deferred, file)
		default:
			unreviewed.missing = append(unreviewed.missing, file)
		}
	}
	return unreviewed
}
