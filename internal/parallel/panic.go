package parallel

import (
	"fmt"
	"runtime/debug"
)

// Panic is a recovered panic, with the stack of the goroutine that raised it.
type Panic struct {
	Value string
	Stack string
}

// String returns the panic's value.
func (p *Panic) String() string { return p.Value }

// CatchPanic calls work and returns its panic, or nil. A panic that Limit
// re-raised keeps its original stack.
func CatchPanic(work func()) (panicked *Panic) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Panic:
			panicked = value
		default:
			panicked = &Panic{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	work()
	return nil
}
