package claims

import "github.com/org/loopward/judge"

// Rules lists every rule that this package reports.
var Rules = []judge.Rule{
	{ID: "claim/tests-pass", Action: judge.ActionBlock, Description: "The description states that the tests pass, but a report shows that a test failed or that none ran."},
	{ID: "claim/tests-added", Action: judge.ActionBlock, Description: "The description states that tests were added, but the diff adds none."},
	{ID: "claim/fix-tested", Action: judge.ActionBlock, Description: "The description states that a test covers a fix, but every test also passes against the base's code."},
	{ID: "claim/file-changed", Action: judge.ActionBlock, Description: "The description states that a file was added, edited or removed, but the diff neither touches nor mentions it."},
	{ID: "claim/symbol-changed", Action: judge.ActionBlock, Description: "The description states that a symbol was added, removed or renamed, but no changed file contains it. It is a note for a symbol that is said to be edited."},
	{ID: "claim/unverified", Action: judge.ActionNote, Description: "The reports and the diff neither confirm nor contradict what the description states about the tests."},
}
