package provider

import "context"

const scriptedName = "scripted (not a real model)"

// Scripted is a stand-in whose replies come from a function, for the demo and
// for tests. No spec opens it, and its name says what it is in every output.
type Scripted func(Request) (string, error)

// Name says that no real model took part.
func (Scripted) Name() string { return scriptedName }

// Complete returns the script's reply, at no cost.
func (s Scripted) Complete(_ context.Context, request Request) (Reply, error) {
	answer, err := s(request)
	return Reply{Text: answer, CostUSD: new(0.0)}, err
}
