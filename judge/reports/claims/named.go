package claims

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

// maxNamedChanges bounds the searches of the diff that one description causes.
const maxNamedChanges = 50

// namedChange is a claim that a file or a symbol was changed.
type namedChange struct {
	sentence, name string
	// isEdit is true if name is said to be edited, and false if added, removed or renamed.
	isEdit bool
}

type namedChangePatterns struct{ claim, name, file, symbol *regexp.Regexp }

var getNamedChangePatterns = sync.OnceValue(func() namedChangePatterns {
	const (
		file   = `[\w./@-]*\w\.(?:py|go|rs|java|kt|rb|cs|php|swift|c|cc|cpp|h|[cm]?[jt]sx?|vue|sh|sql|md|rst|txt|ya?ml|toml|json|xml|html|s?css|lock|mod|cfg|ini|proto|tf)`
		name   = "(?:`[^`]+`|" + file + `\b)`
		object = name + `(?:(?:,| and|, and) ` + name + `)*`
		noun   = `(?:file|module|function|method|class|helper|type|constant|struct|interface|test)s?`
	)
	return namedChangePatterns{
		// The name must be the verb's direct object, and the verb's subject the change itself.
		claim: regexp.MustCompile(`(?:^\W*|^\w+(?:\(\S+\))?!?: |\b(?:I|[Ww]e|PR|[Aa]lso|and) )` +
			`(?i:(updat|modifi|edit|chang|refactor|rewr[io]t)(?:e|e?s|ed)?|(?:add|creat|introduc|implement|remov|delet|renam)(?:e|e?s|ed)?) ` +
			`(?:(?:an?|the|new|unused|` + noun + `) )*(` + object + `)(?: ` + noun + `)?(?:[.,:;]?$|[,:;] | \(| (?:to|in|with|for|from|so|that|which|and|as|-)\b)`),
		name: regexp.MustCompile(name),
		file: regexp.MustCompile(`^` + file + `$`),
		// A plain word in backticks can be a concept, so a symbol needs a call, an underscore or camel case.
		symbol: regexp.MustCompile(`^(?:\w+(?:\.|::|#))*(?:(\w+)\(.*\)|(\w*[a-z\d](?:_|[A-Z])\w+))$`),
	}
})

func parseNamedChanges(sentence string) []namedChange {
	if !strings.ContainsAny(strings.TrimSuffix(sentence, "."), "`.") {
		return nil
	}
	patterns := getNamedChangePatterns()
	var claims []namedChange
	for _, match := range patterns.claim.FindAllStringSubmatchIndex(sentence, -1) {
		// After "and", the subject is the change only if the sentence starts with such a claim.
		hasOtherSubject := strings.HasPrefix(sentence[match[0]:], "and ") && len(claims) == 0 && !strings.HasSuffix(strings.Fields(sentence)[0], "ed")
		if hasOtherSubject || !isAsserted(sentence, match[0]) {
			continue
		}
		for _, name := range patterns.name.FindAllString(sentence[match[4]:match[5]], -1) {
			// Without backticks, "Node.js" and "Vue.js" are products.
			if isProduct := path.Ext(name) == ".js" && !strings.Contains(name, "/"); !isProduct {
				claims = append(claims, namedChange{sentence, strings.Trim(name, "`"), match[2] >= 0})
			}
		}
	}
	return claims
}

// verifyNamedChanges returns a finding for each claimed file or symbol of which c has no trace.
func verifyNamedChanges(c *change.Change, claims []namedChange) []judge.Finding {
	if len(claims) == 0 || c.OmissionReason != "" || slices.ContainsFunc(c.Files, (*change.File).IsUnreadable) {
		return nil
	}
	patterns := getNamedChangePatterns()
	diff := foldName(joinDiff(c))
	getContent := sync.OnceValue(func() string { return foldName(joinChangedFiles(c)) })
	var findings []judge.Finding
	for _, claim := range claims[:min(len(claims), maxNamedChanges)] {
		f := judge.Finding{Severity: judge.High, Anchor: claim.name}
		problem := ""
		if patterns.file.MatchString(claim.name) {
			if !isFileInDiff(c, diff, claim.name) {
				f.Rule = "claim/file-changed"
				problem = "the change does not touch `" + claim.name + "`"
			}
		} else if m := patterns.symbol.FindStringSubmatch(claim.name); m != nil {
			if symbol := foldName(m[1] + m[2]); !strings.Contains(diff, symbol) && !strings.Contains(getContent(), symbol) {
				f.Rule = "claim/symbol-changed"
				problem = "no changed file contains `" + claim.name + "`"
			}
			// A function's behaviour can be changed from another file, and a patch omits most of a file.
			if claim.isEdit || c.After == nil {
				f.Severity = judge.Low
			}
		}
		if problem != "" && !slices.ContainsFunc(findings, func(other judge.Finding) bool { return other.Anchor == f.Anchor }) {
			f.Message = fmt.Sprintf("The description says %s, but %s. Make the change, or correct the description.", quoteStatement(claim.sentence, "that it was changed"), problem)
			findings = append(findings, f)
		}
	}
	return findings
}

// isFileInDiff reports whether c changes name, or a line that mentions it, as in "add
// `debug.txt` to .gitignore". If the repository has no such path, the directory may be
// misspelled, so the base name is enough.
func isFileInDiff(c *change.Change, foldedDiff, name string) bool {
	hasName := func(file string) bool {
		return strings.HasSuffix(strings.ToLower("/"+file), strings.ToLower("/"+path.Base(name)))
	}
	isNamedFile := func(file string) bool { return strings.HasSuffix("/"+file, path.Clean("/"+name)) }
	if slices.ContainsFunc(c.Files, func(f *change.File) bool { return isNamedFile(f.Path) || isNamedFile(f.OldPath) }) {
		return true
	}
	var files []string
	if c.After != nil {
		files, _ = c.After.Paths() // on error, the lenient comparison below applies
	}
	if slices.ContainsFunc(files, isNamedFile) {
		return strings.Contains(foldedDiff, foldName(name))
	}
	return slices.ContainsFunc(c.Files, func(f *change.File) bool { return hasName(f.Path) || hasName(f.OldPath) }) ||
		strings.Contains(foldedDiff, foldName(path.Base(name)))
}

// foldName makes the spellings of one name in different conventions equal.
func foldName(s string) string {
	return strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(s))
}

// joinDiff returns the paths and the changed lines of c.
func joinDiff(c *change.Change) string {
	var b strings.Builder
	for _, f := range c.Files {
		b.WriteString(f.OldPath + "\n" + f.Path + "\n")
		for _, hunk := range f.Hunks {
			b.WriteString(hunk.Section + "\n")
			for _, line := range hunk.Lines {
				if line.Op != change.Context || c.After == nil {
					b.WriteString(line.Text + "\n")
				}
			}
		}
	}
	return b.String()
}

func joinChangedFiles(c *change.Change) string {
	var b strings.Builder
	for _, f := range c.Files {
		if c.After != nil && f.IsText() && f.Status != change.Deleted {
			content, _ := c.After.Read(f.Path) // its changed lines are in the diff
			b.Write(content)
		}
	}
	return b.String()
}
