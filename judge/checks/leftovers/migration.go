package leftovers

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/internal/sourceline"
	"github.com/org/loopward/judge/checks/testchanges"
)

const sqlName = `["\x60\[]?([\w.]+)["\x60\]]?`

var (
	migrationExtensions = []string{".sql", ".py", ".rb", ".js", ".go", ".php", ".cs", ".java", ".kt", ".exs", ".rs", ".xml", ".yaml", ".yml"}
	destructivePattern  = manifest.CompileLazily(`(?i:\bdrop\s+(?:table|column|database|schema)\b|\btruncate\s+table\b|\bdelete\s+from\s+[\w."\x60]+\s*;|` +
		`\balter\s+table\s+\S+\s+drop\s+[\w"\x60]+\s*;)|\bTRUNCATE\s+["\x60\w]|` +
		`\b(?:drop_table|drop_columns?|remove_columns?|remove_reference|[dD]rop(?:Table|TableIfExists|Columns?)|RemoveField|DeleteModel|Schema::drop(?:IfExists)?)\b`)
	// directionPattern matches the start of a migration's forward part, or with group 1 that of its rollback.
	directionPattern = manifest.CompileLazily(`(?i)^\s*(?:--\s*(?:\+goose |\+migrate |migrate:|!)|<|(?:(?:export|public|protected|override|pub|async|const|def|self\.|void|function|func|fn|(?:module\.)?exports\.|\w+\.)\s*)*)` +
		`(?:(down|downs|downgrade|rollback|backwards?|reverse_sql)|up|ups|upgrade|change|changeSet|forwards?|operations)\b`)
	droppedTablePattern = manifest.CompileLazily(`(?i)\bdrop\s+table\s+(?:if\s+exists\s+)?` + sqlName)
	// scratchTablePattern matches a table that the migration creates as temporary, or replaces with a renamed copy.
	scratchTablePattern = manifest.CompileLazily(`(?i)\b(?:rename\s+to|create\s+temp(?:orary)?\s+table(?:\s+if\s+not\s+exists)?)\s+` + sqlName)
)

func isForwardMigration(name string) bool {
	base := strings.ToLower(path.Base(name))
	isMigration := paths.IsInDirectory(name, "migrations", "migration", "migrate", "post_migrate", "changelog", "changelogs", "evolutions") ||
		(paths.IsInDirectory(name, "alembic") && paths.IsInDirectory(name, "versions")) ||
		(paths.IsInDirectory(name, "drizzle") && strings.HasSuffix(base, ".sql")) || strings.HasSuffix(base, ".up.sql")
	isFlywayUndo := len(base) > 1 && base[0] == 'u' && base[1] >= '0' && base[1] <= '9'
	isRollback := isFlywayUndo || sourceline.ContainsAny("."+base, ".down.", "_down.", "-down.", ".undo.", "rollback")
	return isMigration && !isRollback && slices.Contains(migrationExtensions, detectLanguageKey(name)) && !testchanges.IsTest(name) && !paths.IsTestData(name)
}

// findDestructiveMigration reports the first destructive statement that the change adds to f.
func findDestructiveMigration(c *change.Change, f *change.File) judge.Result {
	if f.Status == change.Deleted || !f.IsText() || !isForwardMigration(f.Path) {
		return judge.Result{}
	}
	isExisting := content.NewExistingLineMatcher(f)
	candidates := slices.DeleteFunc(slices.Collect(f.Lines(change.Add)), func(line change.Line) bool {
		return isExisting(line) || sourceline.HasAnyPrefix(strings.TrimSpace(line.Text), "--", "#", "//", "/*", "*", "- ", "import ", "from ") || !destructivePattern().MatchString(line.Text)
	})
	if len(candidates) == 0 {
		return judge.Result{}
	}
	file := content.New(c, f)
	source, err := file.ReadAfter()
	if err != nil {
		return content.NewGapResult(checkName, f, err)
	}
	var rollbackLines map[int]bool
	if file.IsComplete() {
		rollbackLines = findRollbackLines(string(source))
	}
	scratchTables := map[string]bool{}
	for _, match := range scratchTablePattern().FindAllSubmatch(source, -1) {
		scratchTables[string(match[1])] = true
	}
	candidates = slices.DeleteFunc(candidates, func(line change.Line) bool {
		dropped := droppedTablePattern().FindStringSubmatch(line.Text)
		return rollbackLines[line.New] || strings.Contains(line.Text, "reverse_sql") || (dropped != nil && scratchTables[dropped[1]])
	})
	if len(candidates) == 0 {
		return judge.Result{}
	}
	message := "This migration deletes stored data, which a revert does not restore."
	if len(candidates) > 1 {
		message = fmt.Sprintf("This migration deletes stored data in %d statements, which a revert does not restore.", len(candidates))
	}
	return newResult(judge.Finding{
		Rule: ruleMigration, Severity: judge.Medium, Gate: judge.GatePolicy, Path: f.Path, Line: candidates[0].New, Anchor: f.ID(), Message: message,
	})
}

// findRollbackLines returns the numbers of the lines between a rollback's start and the next forward part.
func findRollbackLines(source string) map[int]bool {
	rollbackLines := map[int]bool{}
	isRollback := false
	for i, line := range strings.Split(source, "\n") {
		if match := directionPattern().FindStringSubmatch(line); match != nil {
			isRollback = match[1] != ""
		} else if strings.Contains(line, "migrations.") {
			isRollback = false // the next operation of a Django migration
		}
		rollbackLines[i+1] = isRollback
	}
	return rollbackLines
}
