package gate

import "fmt"

// Clearance is a token that Decide issues when it passes one change at one head.
// Its fields are unexported, so other packages cannot construct or deserialize
// one.
type Clearance struct {
	change, head string
}

// Check returns an error unless the clearance was issued for change and head.
// Callers must check it before they publish a pass.
func (c Clearance) Check(change, head string) error {
	switch {
	case c.change == "":
		return fmt.Errorf("no clearance was issued for change %q", change)
	case c.change != change || c.head != head:
		return fmt.Errorf("clearance for change %q at head %q does not match change %q at head %q", c.change, c.head, change, head)
	}
	return nil
}
