package retrieval

import (
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/internal/source"
)

const (
	// A name of several words that is declared in at most this many files is
	// unambiguous. Any other name counts only in files that are linked by an import.
	maxUnambiguousDeclarations = 2
	// maxOtherImplementations is the same for other declarations of a changed name.
	maxOtherImplementations = 8

	maxUserFiles = 4
	// maxLinkChecks bounds the files that are read to find the users of one name.
	maxLinkChecks = 30
)

// ranker scores the files in which a symbol occurs.
type ranker struct {
	*Retriever
	ctx context.Context
}

func (r *ranker) getIndex(origin *source.File) *index {
	family := getFamily(origin.Path)
	return r.indexes.Get(family, func() *index { return buildIndex(r.ctx, r.set, family) })
}

// isLinked reports whether a name in the file at userPath, which has userContent,
// may refer to a declaration in the file at declarerPath. It stands in for import
// resolution in every language: an import spells the end of the module's path.
func isLinked(userPath, userContent, declarerPath string) bool {
	directory := path.Dir(declarerPath)
	module := path.Join(directory, source.Stem(declarerPath))
	extension := path.Ext(declarerPath)
	if extension == ".go" || slices.Contains([]string{"index", "__init__", "mod"}, path.Base(module)) {
		module = directory
	}
	name := path.Base(module)
	parent := path.Base(path.Dir(module))
	switch {
	case userPath == declarerPath:
		return true
	case directory == path.Dir(userPath) && slices.Contains([]string{".go", ".java", ".kt", ".cs", ".swift", ".tf"}, extension):
		return true // one package
	case slices.Contains([]string{".rb", ".swift", ".cs", ".ex"}, extension):
		return containsIdentifier(userContent, toTypeName(name)) // these name types, not files
	}
	for _, prefix := range []string{parent + "/", parent + ".", parent + "::", parent + `\`, parent + " import ", "./", "from .", "crate::", `"`} {
		_, after, found := strings.Cut(userContent, prefix+name)
		if found && after != "" && !isIdentifierByte(after[0]) && (prefix != `"` || strings.HasPrefix(after, extension)) {
			return true
		}
	}
	return false
}

// toTypeName returns CartItem for cart_item.
func toTypeName(name string) string {
	var typeName strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		typeName.WriteString(capitalizeWord(word))
	}
	return typeName.String()
}

func capitalizeWord(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// isCompoundName reports whether a name has several words, and so is unlikely to
// be a library's or a local variable's too.
func isCompoundName(name string) bool {
	return strings.Contains(strings.Trim(name, "_"), "_") || name[1:] != strings.ToLower(name[1:])
}

// measureProximity returns, from 0 to 1, the share of a's directories that b is also under.
func measureProximity(a, b string) float64 {
	partsA := strings.Split(a, "/")
	partsB := strings.Split(b, "/")
	shared := 0
	for shared < min(len(partsA), len(partsB))-1 && partsA[shared] == partsB[shared] {
		shared++
	}
	return float64(shared+1) / float64(len(partsA))
}

// keepBest returns the count best candidates, each discounted against the one before.
func keepBest(candidates []candidate, count int, discount float64) []candidate {
	sortByScore(candidates)
	candidates = candidates[:min(len(candidates), count)]
	for i := range candidates {
		candidates[i].score *= math.Pow(discount, float64(i))
	}
	return candidates
}

// importsOrigin reads a file to see whether it is linked to a changed one.
func (r *ranker) importsOrigin(name string, origin *source.File) bool {
	content, _ := r.set.Head.Read(name) // the index has read it before
	return isLinked(name, string(content), origin.Path)
}

func (r *ranker) findUsers(changed symbol) (users []candidate) {
	index := r.getIndex(changed.origin)
	entry := index.lookUp(changed.name)
	for _, fileIndex := range entry.mentions {
		name := index.paths[fileIndex]
		score := changed.weight * (0.7 + 0.3*measureProximity(changed.origin.Path, name))
		if source.IsTest(name) {
			score /= 2
		}
		users = append(users, candidate{name: changed.name, path: name, isUse: true, score: score})
	}
	users = keepBest(users, maxLinkChecks, 1)
	if len(entry.declarations) > maxOtherImplementations || !isCompoundName(changed.name) {
		users = slices.DeleteFunc(users, func(user candidate) bool { return !r.importsOrigin(user.path, changed.origin) })
	}
	return keepBest(users, maxUserFiles, 0.8)
}

// findOtherImplementations finds the interface, base class or siblings of a changed method.
func (r *ranker) findOtherImplementations(changed symbol) (others []candidate) {
	origin := changed.origin
	index := r.getIndex(origin)
	declarations := index.lookUp(changed.name).declarations
	isRare := len(declarations) <= maxOtherImplementations && isCompoundName(changed.name)
	content := string(origin.View().Content)
	for _, fileIndex := range declarations {
		name := index.paths[fileIndex]
		if name != origin.Path && !source.IsTest(name) && (isRare || path.Dir(name) == path.Dir(origin.Path) || isLinked(origin.Path, content, name)) {
			others = append(others, candidate{name: changed.name, path: name, score: changed.weight * (0.35 + 0.35*measureProximity(origin.Path, name))})
		}
	}
	return keepBest(others, 3, 0.7)
}

func (r *ranker) findDefinitions(referenced symbol) (definitions []candidate) {
	origin := referenced.origin
	index := r.getIndex(origin)
	entry := index.lookUp(referenced.name)
	// A name that the whole repository uses, such as a logger's, says little.
	weight := referenced.weight / (1 + math.Log10(max(1, float64(len(entry.mentions))/30)))
	isRare := len(entry.declarations) <= maxUnambiguousDeclarations && isCompoundName(referenced.name)
	content := string(origin.View().Content)
	for _, fileIndex := range entry.declarations[:min(len(entry.declarations), maxLinkChecks)] {
		name := index.paths[fileIndex]
		score := weight * (0.5 + 0.2*measureProximity(origin.Path, name))
		switch {
		case source.IsTest(name) && !source.IsTest(origin.Path):
		case isLinked(origin.Path, content, name):
			definitions = append(definitions, candidate{name: referenced.name, path: name, score: score + 0.3*weight})
		case isRare:
			definitions = append(definitions, candidate{name: referenced.name, path: name, score: score})
		}
	}
	// A generated client refers to a schema's CartItem as cartItem.
	for _, fileIndex := range index.lookUp(capitalizeWord(referenced.name)).declarations {
		if name := index.paths[fileIndex]; path.Ext(name) == ".prisma" {
			definitions = append(definitions, candidate{name: capitalizeWord(referenced.name), path: name, score: referenced.weight})
		}
	}
	return keepBest(definitions, 2, 0.4)
}
