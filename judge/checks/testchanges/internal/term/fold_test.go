package term_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Tests call a function of the same name with any arguments: Rust's concat takes none.
// "choice" and "near" are left out, as only their constructors make them.
func TestAnOperationTakesAnyArguments(t *testing.T) {
	list := term.New(term.List, "", term.NewNumber(1), term.NewString("a"))
	values := []*term.Term{term.Nil(), term.NewBool(true), term.NewNumber(0), term.NewNumber(2), term.NewString("a b"), term.NewSymbol("x"),
		list, term.New(term.List, ""), term.New(term.List, "", list), term.NewRecord("", term.NewString("a"), term.NewNumber(1))}
	var try func(op string, args []*term.Term)
	try = func(op string, args []*term.Term) {
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("%s with %d arguments: %v", op, len(args), cause)
			}
		}()
		if term.Apply(op, args...) == nil {
			t.Errorf("%s with %d arguments gives nothing", op, len(args))
		}
		for _, value := range values {
			if len(args) < 3 {
				try(op, append(slices.Clip(args), value))
			}
		}
	}
	for op := range strings.FieldsSeq(`! % && * ** + - / // < <= == === > >= || abs all any bool capitalize ceil concat
		contains count drop empty endswith factorial float floor format gcd index int isa items join keys len lines list ljust lower
		matches max min neg partition prod range replace reversed rjust round set slice sorted split sqrt startswith str strip
		sum take upper values zip`) {
		try(op, nil)
	}
}

func TestAddingListsKeepsThemAll(t *testing.T) {
	one := term.New(term.List, "", term.NewNumber(1))
	if got := term.Apply("+", one, one, one); got.Kind != term.List || len(got.Args) != 3 {
		t.Errorf("got %d items", len(got.Args))
	}
}
