package leftovers_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/leftovers"
)

func TestReportsDebuggersAndSwallowedErrors(t *testing.T) {
	checktest.RunCases(t, leftovers.Check, []checktest.Case{
		{"a.py", "", "breakpoint()\nimport pdb; pdb.set_trace()\n# breakpoint()\nx = 'breakpoint()'\n", "debugger:1? debugger:2?"},
		{"a.ts", "", "debugger;\nconst debuggerName = 'debugger';\n", "debugger:1?"},
		{"a.rb", "", "binding.pry\ndebugger = 1\n", "debugger:1?"},
		{"a.rs", "", "let x = dbg!(y);\n", "debugger:1?"},
		{"b.py", "", "try:\r\n    f()\r\nexcept Exception as e:\r\n    # why\r\n    pass\r\n", "swallowed-error:3?"},
		{"c.py", "", "try:\n    f()\nexcept KeyError:\n    pass\nexcept Exception:\n    log()\n", ""},
		{"d.py", "try:\n    f()\nexcept:\n    pass\n", "try:\n    g()\nexcept:\n    pass\n", ""},
		{"e.py", "try:\n    f()\nexcept BaseException:\n    raise\n", "try:\n    f()\nexcept BaseException:\n    pass\n", "swallowed-error:3?"},
		{"b.js", "", "try { f() } catch (e) {\n  // ignore\n}\ng().catch(() => {})\ntry { f() } catch (e) { log(e) }\n", "swallowed-error:1? swallowed-error:4?"},
		{"c.js", "", "try { f() } catch {\n  // The process may have exited since the last poll.\n}\n", ""},
		{"b.test.js", "", "try { f() } catch {}\n", ""},
		{"A.java", "", "try { f(); } catch (IOException e) {}\ntry { f(); } catch (Exception e) {}\n", "swallowed-error:2?"},
		{"b.rb", "", "begin\n  f\nrescue => e\nend\n", "swallowed-error:3?"},
	})
}

func TestReportsFiles(t *testing.T) {
	checktest.RunCases(t, leftovers.Check, []checktest.Case{
		{".gitignore", "/target/\n", "*.log\n", ""},
		{"node_modules/a/a.js", "", "a\n", "dependency-directory:0?"},
		{"node_modules/b/b.js", "", "debugger;\n", ""},
		{"target/app.d", "", "b\n", "build-output:0?"},
		{"build/release.sh", "", "c\n", ""},
		{"web/dist/old.js", "d\n", "e\n", ""},
		{"web/dist/new.js", "", "f\n", ""},
		{"main.go.orig", "", "g\n", "backup-file:0?"},
		{"testdata/input.orig", "", "h\n", ""},
		{"large.zip", "", strings.Repeat("\x00", 1<<20), "large-binary:0?"},
		{"small.zip", "", "\x00\x01", ""},
		{"LICENSE", "license text\n", testutil.Deleted, "deleted-license:0?"},
		{"removed/LICENSE", "other text\n", testutil.Deleted, ""},
		{"license.go", "package main\n", testutil.Deleted, ""},
	})
}

func TestReportsDestructiveMigrations(t *testing.T) {
	checktest.RunCases(t, leftovers.Check, []checktest.Case{
		{"migrations/1.sql", "", "-- DROP TABLE a;\nALTER TABLE a DROP COLUMN b;\n", "destructive-migration:2?"},
		{"migrations/2.down.sql", "", "DROP TABLE a;\n", ""},
		{"migrations/3.sql", "", "-- +goose Up\nCREATE TABLE a (b int);\n-- +goose Down\nDROP TABLE a;\n", ""},
		{"migrations/4.sql", "", "DROP TABLE \"a\";\nALTER TABLE \"new_a\" RENAME TO \"a\";\nDROP INDEX i;\n", ""},
		{"app/migrations/5.py", "", "operations = [\n    migrations.RemoveField('a', 'b'),\n]\n", "destructive-migration:2?"},
		{"alembic/versions/6.py", "", "def upgrade():\n    op.create_table('a')\ndef downgrade():\n    op.drop_table('a')\n", ""},
		{"db/migrate/7.rb", "", "def down\n  drop_table :a\nend\ndef up\n  remove_column :a, :b\nend\n", "destructive-migration:5?"},
		{"migrations/8.ts", "", "export async function down(db) {\n  await db.dropTable('a')\n}\n", ""},
		{"docs/example.sql", "", "DROP TABLE a;\n", ""},
	})
}
