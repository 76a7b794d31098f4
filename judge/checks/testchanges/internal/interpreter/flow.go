package interpreter

import (
	"slices"

	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// RegionKind says which jump leaves a Region.
type RegionKind uint8

// The kinds of regions.
const (
	InBranch    RegionKind = iota // runs on a condition
	InTest                        // left by a skip
	InFunction                    // left by return
	InLoop                        // left by break
	InIteration                   // left by continue
	InTry                         // left by throw
	InBlock                       // left by nothing
)

// Region is a stretch of running code. Both sides of an unknown condition are
// run in turn, so a jump unwinds nothing: it ends its branch, and the rest of
// its target runs on the condition that the jump was not taken.
type Region struct {
	Kind RegionKind
	// Frame is the region of the function that this code belongs to.
	Frame     *Region
	serial    int
	condition *term.Term
	// jumpGuards holds the negated conditions of earlier jumps out of the region.
	jumpGuards []*term.Term
	isDone     bool
	// endsTest marks a branch that fails or skips the test, so that leaving it hides nothing.
	endsTest bool
	// expectsThrow marks a try whose body is meant to throw.
	expectsThrow bool
	// isCallback marks a function that unknown code calls.
	isCallback bool
	returns    []conditionalValue
	deferred   []func()
	yield      func(*term.Term) *term.Term
}

type conditionalValue struct{ condition, value *term.Term }

func (r *Region) listGuards() []*term.Term {
	if r.condition == nil {
		return r.jumpGuards
	}
	return append([]*term.Term{r.condition}, r.jumpGuards...)
}

func (r *Region) mergeReturns() *term.Term {
	merged := term.Nil()
	for _, result := range slices.Backward(r.returns) {
		merged = term.Choice(result.condition, result.value, merged)
	}
	return merged
}

// Flow is the stack of running regions, from which path conditions follow.
type Flow struct {
	steps   *stepCounter
	regions []*Region
	// lastSerial numbers scopes, cells and regions in the order of their creation.
	lastSerial int
}

func (f *Flow) nextSerial() int {
	f.lastSerial++
	return f.lastSerial
}

func (f *Flow) getInnermostRegion() *Region { return f.regions[len(f.regions)-1] }

// Within runs body in region.
func (f *Flow) Within(region *Region, body func()) {
	region.serial = f.nextSerial()
	if region.Kind == InFunction {
		region.Frame = region
	} else if region.Frame == nil && len(f.regions) > 0 {
		region.Frame = f.getInnermostRegion().Frame
	}
	f.regions = append(f.regions, region)
	body()
	f.regions = f.regions[:len(f.regions)-1]
}

// HasJumped reports whether a jump has ended the running code.
func (f *Flow) HasJumped() bool { return f.getInnermostRegion().isDone }

// Branch runs body on condition.
func (f *Flow) Branch(condition *term.Term, body func()) {
	condition = f.simplify(condition)
	if condition.IsTrue() {
		body()
	} else if !condition.IsFalse() {
		f.Within(&Region{Kind: InBranch, condition: condition}, body)
	}
}

// simplify folds a condition that the enclosing branches decide.
func (f *Flow) simplify(condition *term.Term) *term.Term {
	if condition.Kind == term.Bool {
		return condition
	}
	enclosing := f.branchCondition(0)
	if enclosing.IsTrue() {
		return condition
	}
	switch both := term.And(enclosing, condition); {
	case both.IsFalse():
		return both
	case both.Key == enclosing.Key:
		return term.NewBool(true)
	}
	return condition
}

// branchCondition returns the condition of the branches that were entered after serial.
func (f *Flow) branchCondition(serial int) *term.Term {
	var conditions []*term.Term
	for _, region := range f.regions {
		if region.condition != nil && region.serial > serial {
			conditions = append(conditions, region.condition)
		}
	}
	return f.conjoin(conditions)
}

// pathCondition returns the condition on which the running code is reached from the region at index start.
func (f *Flow) pathCondition(start int) *term.Term {
	var guards []*term.Term
	for _, region := range f.regions[start:] {
		guards = append(guards, region.listGuards()...)
	}
	return f.conjoin(guards)
}

func (f *Flow) conjoin(conditions []*term.Term) *term.Term {
	for _, condition := range conditions {
		f.steps.Spend(1 + len(condition.Args))
	}
	return term.And(conditions...)
}

// ReachCondition returns the condition on which the running code is reached,
// assuming that unknown loops and callbacks run.
func (f *Flow) ReachCondition() *term.Term {
	var guards []*term.Term
	for _, region := range f.regions {
		guards = append(guards, region.listGuards()...)
	}
	return f.conjoin(slices.DeleteFunc(guards, func(guard *term.Term) bool { return guard.IsOp("executes") }))
}

// findInnermost returns the index of the innermost region of kind, or -1. If
// frame is not nil, only that function's regions count.
func (f *Flow) findInnermost(kind RegionKind, frame *Region) int {
	for i, region := range slices.Backward(f.regions) {
		if region.Kind == kind && (frame == nil || region.Frame == frame) {
			return i
		}
	}
	return -1
}

// exitRegion leaves the innermost region of kind. result is a function's return value, or nil.
func (f *Flow) exitRegion(kind RegionKind, frame *Region, result *term.Term) {
	index := f.findInnermost(kind, frame)
	if index < 0 {
		return
	}
	target := f.regions[index]
	condition := f.pathCondition(index + 1)
	if result != nil {
		target.returns = append(target.returns, conditionalValue{condition, result})
	}
	for _, region := range slices.Backward(f.regions[index:]) {
		if frame != nil && region.Frame != frame {
			continue
		}
		region.isDone = true
		if region != target && len(region.listGuards()) > 0 {
			if !region.endsTest {
				target.jumpGuards = append(target.jumpGuards, term.Not(condition))
			}
			return
		}
	}
}

func (f *Flow) markBranchEndsTest() {
	if index := f.findInnermost(InBranch, nil); index >= 0 {
		f.regions[index].endsTest = true
	}
}

func (f *Flow) countJumpGuards() int {
	count := 0
	for _, region := range f.regions {
		count += len(region.jumpGuards)
	}
	return count
}

// DeferInTest runs cleanup when the running test's function returns.
func (f *Flow) DeferInTest(cleanup func()) {
	for _, region := range f.regions[max(0, f.findInnermost(InTest, nil)):] {
		if region.Kind == InFunction {
			region.deferred = append(region.deferred, cleanup)
			return
		}
	}
}

// mergeAssignment returns the value of a variable that was created at serial, after value is assigned to it.
func (f *Flow) mergeAssignment(serial int, old, value *term.Term) *term.Term {
	if old == nil {
		return value
	}
	condition := f.branchCondition(serial)
	if value.Kind == term.Number && condition.ContainsFunc(func(t *term.Term) bool { return t.IsOp("executes") }) {
		return term.New(term.Op, "count", condition, value) // it may be assigned any number of times
	}
	return term.Choice(condition, value, old)
}

// resolveChoice picks the side of a conditional value that the enclosing branches decide.
func (f *Flow) resolveChoice(value *term.Term) *term.Term {
	for value.IsOp("choice") {
		switch condition := f.simplify(value.Args[0]); {
		case condition.IsTrue():
			value = value.Args[1]
		case condition.IsFalse():
			value = value.Args[2]
		default:
			return value
		}
	}
	return value
}
