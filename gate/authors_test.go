package gate_test

import (
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

func TestAuthorsRaiseGate(t *testing.T) {
	settings := gate.Settings{Gates: map[string]gate.Rule{"agents": {Authors: []string{"*[bot]", "@Helper-*"}}}}
	for author, expected := range map[gate.User]judge.Outcome{
		{Login: "coder", Bot: true}: judge.NeedsHuman,
		{Login: "coder[bot]"}:       judge.NeedsHuman,
		{Login: "helper-1"}:         judge.NeedsHuman,
		{Login: "robot"}:            judge.Pass,
	} {
		c := gate.Case{Change: "c", Head: "h", Settings: settings, Snapshot: &gate.Snapshot{Head: "h", Author: author}}
		if actual := gate.Decide(c).Outcome; actual != expected {
			t.Errorf("%+v: got %s, expected %s", author, actual, expected)
		}
	}
}
