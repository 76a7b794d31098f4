// Package checks is the registry of the deterministic checks.
package checks

import (
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/conflicts"
	"github.com/org/loopward/judge/checks/dependencies"
	"github.com/org/loopward/judge/checks/hiddenchars"
	"github.com/org/loopward/judge/checks/imports"
	"github.com/org/loopward/judge/checks/leftovers"
	"github.com/org/loopward/judge/checks/parseerrors"
	"github.com/org/loopward/judge/checks/policyfiles"
	"github.com/org/loopward/judge/checks/secrets"
	"github.com/org/loopward/judge/checks/stubs"
	"github.com/org/loopward/judge/checks/suppressions"
	"github.com/org/loopward/judge/checks/syntaxerrors"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/checks/workflows"
)

// All lists every check of a change. Run them with judge.RunChecks.
var All = []judge.Check{
	secrets.Check,
	testchanges.Check,
	stubs.Check,
	suppressions.Check,
	conflicts.Check,
	hiddenchars.Check,
	syntaxerrors.Check,
	parseerrors.Check,
	dependencies.Check,
	imports.Check,
	leftovers.Check,
	workflows.Check,
	policyfiles.Check,
}
