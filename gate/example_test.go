package gate_test

import (
	"fmt"
	"time"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// A change to a migration waits until a maintainer pastes the line shown.
func ExampleDecide() {
	const head = "9fceb02d0ae598e95dc970b74767f19372d61af8"
	pr := &gate.Snapshot{Number: 7, Author: gate.User{Login: "author"}, Base: "main", Head: head}
	c := gate.Case{
		Change: "the id of the change", Head: head, Snapshot: pr,
		Files:    []judge.File{{Path: "db/001.sql", Status: judge.Reviewed}},
		Settings: gate.Settings{Gates: map[string]gate.Rule{"schema": {Paths: []string{"db/**"}}}},
	}
	first := gate.Decide(c)
	reason := first.Reasons[0]
	fmt.Println(first.Outcome, reason.Text, reason.Next, reason.Command)

	pr.Comments = []gate.Comment{{ID: 1, By: gate.User{Login: "maintainer"}, At: time.Unix(1_800_000_000, 0), Commands: command.Parse(reason.Command)}}
	pr.Permissions = map[string]gate.Permission{"maintainer": gate.Maintain}
	c.Memory = first.Memory
	second := gate.Decide(c)
	fmt.Println(second.Outcome, second.Clearance.Check(c.Change, head))

	// Output:
	// needs-human The change touches `db/001.sql`. This repository requires a person's approval for that (the `schema` gate). Author: this needs no fix from you. A reviewer with write permission: to accept this, approve this pull request, or comment /loopward approve schema 9fceb02d0ae598e95dc970b74767f19372d61af8
	// pass <nil>
}
