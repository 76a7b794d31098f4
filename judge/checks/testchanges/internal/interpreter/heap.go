package interpreter

import (
	"slices"

	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Cell is a mutable list, map or object that the test created.
type Cell struct {
	Value  *term.Term
	Class  *Class
	serial int
	// isTestInstance marks the object on which a runner calls a test. Unknown code does not change it.
	isTestInstance bool
	// isBeingRead guards against a cell that contains itself.
	isBeingRead bool
}

// Data returns what the test itself stored in the cell, even if it has escaped.
func (c *Cell) Data() *term.Term {
	if c.Value.Kind == term.Escaped {
		return c.Value.Args[0]
	}
	return c.Value
}

// CellOf returns the cell that t refers to, or nil.
func CellOf(t *term.Term) *Cell {
	cell, _ := t.Ref.(*Cell)
	return cell
}

// Contents returns the value of a cell, or else t. Nested cells stay cells.
func Contents(t *term.Term) *term.Term {
	if cell := CellOf(t); cell != nil {
		return cell.Value
	}
	return t
}

// ListItems returns the items of a list, or else t as the only item.
func ListItems(t *term.Term) []*term.Term {
	if list := Contents(t); list.Kind == term.List {
		return list.Args
	}
	return []*term.Term{t}
}

// IsTestInstance reports whether t is the object on which a runner calls a test.
func IsTestInstance(t *term.Term) bool { return CellOf(t) != nil && CellOf(t).isTestInstance }

// Lazy is a generator, an iterator or a coroutine: code that runs only when it is consumed.
type Lazy struct {
	// Run passes each yielded value to yield, and returns the result.
	Run         func(yield func(*term.Term) *term.Term) *term.Term
	YieldsItems bool
	isConsumed  bool
}

// NewIterator returns a lazy sequence of the values that run yields.
func NewIterator(run func(yield func(*term.Term) *term.Term)) *term.Term {
	return term.NewHandle("iterator", &Lazy{YieldsItems: true, Run: func(yield func(*term.Term) *term.Term) *term.Term {
		run(yield)
		return term.Nil()
	}})
}

// Heap creates and mutates cells and variables, and logs how to undo each mutation.
type Heap struct {
	flow    *Flow
	undoLog []func()
}

func (h *Heap) rollBack() {
	for _, undo := range slices.Backward(h.undoLog) {
		undo()
	}
	h.undoLog = nil
}

// NewCell returns a reference to a new cell.
func (h *Heap) NewCell(value *term.Term) *term.Term {
	return term.NewHandle("cell", &Cell{Value: value, serial: h.flow.nextSerial()})
}

// NewList returns a reference to a new list.
func (h *Heap) NewList(items ...*term.Term) *term.Term {
	return h.NewCell(term.New(term.List, "", items...))
}

// NewInstance returns a new object of class.
func (h *Heap) NewInstance(class *Class, fields *term.Term) *term.Term {
	instance := h.NewCell(fields)
	CellOf(instance).Class = class
	return instance
}

// NewTestInstance returns the object on which a runner calls the tests of class.
func (h *Heap) NewTestInstance(class *Class) *term.Term {
	instance := h.NewInstance(class, term.NewRecord(class.Name))
	CellOf(instance).isTestInstance = true
	return instance
}

// Update replaces the value of cell until the test ends.
func (h *Heap) Update(cell *Cell, value *term.Term) {
	old := cell.Value
	h.undoLog = append(h.undoLog, func() { cell.Value = old })
	h.flow.steps.Spend(len(value.Args) / 16)
	cell.Value = value
	if old.Kind == term.Escaped {
		cell.Value = term.MarkEscaped(value)
	}
}

// IsConditional reports whether the running code is in a branch that was entered after cell was created.
func (h *Heap) IsConditional(cell *Cell) bool { return !h.flow.branchCondition(cell.serial).IsTrue() }

func (h *Heap) storeInCell(cell *Cell, key, value *term.Term) {
	data := cell.Data()
	switch index := int(key.Number); {
	case data.IsFixedList() && key.Kind == term.Number && index >= 0 && index < len(data.Args):
		items := slices.Clone(data.Args)
		items[index] = h.flow.mergeAssignment(cell.serial, items[index], value)
		h.Update(cell, term.New(term.List, "", items...))
	case data.Kind == term.List && key.Key == term.NewString("length").Key:
		h.Update(cell, term.Apply("slice", data, term.Nil(), value))
	case data.Kind == term.Record:
		h.flow.steps.Spend(len(data.Args) / 2)
		h.Update(cell, term.NewRecord(data.Name, append(slices.Clip(data.Args), key, h.flow.mergeAssignment(cell.serial, data.Get(key), value))...))
	}
	if !key.IsConstant() || (data.Kind == term.List && !data.IsFixedList()) || h.flow.branchCondition(cell.serial).IsOp("executes") {
		h.Update(cell, term.MarkEscaped(cell.Value))
	}
}

// Scope holds the names of a block, a function, a class or a file.
type Scope struct {
	Parent *Scope
	Names  map[string]*term.Term
	// Order lists Names in the order of their declaration.
	Order  []string
	Module *Module
	Frame  *Region
	Class  *Class
	// IsBlock is false for the scope of a function, a class or a file.
	IsBlock bool
	serial  int
}

// NewScope returns a scope within parent, which may be nil.
func (h *Heap) NewScope(parent *Scope) *Scope {
	scope := &Scope{Parent: parent, serial: h.flow.nextSerial()}
	if parent != nil {
		scope.Module = parent.Module
		scope.Frame = parent.Frame
	}
	return scope
}

func (h *Heap) newBlockScope(parent *Scope) *Scope {
	scope := h.NewScope(parent)
	scope.IsBlock = true
	return scope
}

// Declare sets name in scope until the test ends.
func (h *Heap) Declare(scope *Scope, name string, value *term.Term) {
	old, existed := scope.Names[name]
	if scope.Names == nil {
		scope.Names = map[string]*term.Term{}
	}
	if !existed {
		scope.Order = append(scope.Order, name)
	}
	scope.Names[name] = value
	h.undoLog = append(h.undoLog, func() {
		scope.Names[name] = old
		if !existed {
			delete(scope.Names, name)
			scope.Order = scope.Order[:len(scope.Order)-1]
		}
	})
}

// Assign sets name in scope, on the condition of the branches that were entered since the scope's creation.
func (h *Heap) Assign(scope *Scope, name string, value *term.Term) {
	h.Declare(scope, name, h.flow.mergeAssignment(scope.serial, scope.Names[name], value))
}
