// Package term holds the symbolic values that a test computes, and the logic
// on them. Whatever the test's own code determines is folded to a constant;
// whatever the code under test determines stays a term, such as add(2, 3).
package term

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind says what a term is.
type Kind uint8

// The kinds up to Record are data; the others stand for what is not known.
const (
	Null    Kind = iota
	Bool         // Number is 1 or 0
	Number       //
	String       // Name is the content
	List         // Args are the items
	Record       // Args are keys and values in turn; Name is the type
	Symbol       // a name that the tests do not define
	Call         // Name(Args...)
	Method       // Args[0].Name(Args[1:]...)
	Op           // an operation that this package knows
	Escaped      // Args[0], which unknown code may have changed since
	Handle       // an object of the interpreter, in Ref
)

// maxSize bounds the cost of walking a term. A larger term keeps only its key.
const maxSize = 20000

// Term is an immutable value. Terms with the same Key are the same value.
type Term struct {
	Kind Kind
	// These flags say whether the term contains an unknown, an Escaped or a Handle term.
	hasUnknown, hasEscaped, hasHandles bool
	size                               int32

	Name   string
	Number float64
	Args   []*Term
	Key    uint64
	// Origin says where a name came from, as "module:a.b". It is no part of
	// the key, so that another style of import gives the same term.
	Origin string
	Ref    any
}

// MixHash combines a running hash with n.
func MixHash(hash, n uint64) uint64 {
	hash = (hash ^ n) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29 + 1
}

// Hash returns the FNV-1a hash of s.
func Hash(s string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(s) {
		hash = (hash ^ uint64(s[i])) * 1099511628211
	}
	return hash
}

// New returns a term without folding it.
func New(kind Kind, name string, args ...*Term) *Term {
	t := &Term{Kind: kind, Name: name, Args: args, size: 1, hasUnknown: kind > Record, Key: MixHash(Hash(name), uint64(kind))}
	for _, arg := range args {
		t.Key = MixHash(t.Key, arg.Key)
		t.size = min(t.size+arg.size, maxSize+1)
		t.hasUnknown = t.hasUnknown || arg.hasUnknown
		t.hasEscaped = t.hasEscaped || arg.hasEscaped
		t.hasHandles = t.hasHandles || arg.hasHandles
	}
	if t.size > maxSize {
		return &Term{Kind: Symbol, Name: "…", Key: t.Key, size: 1, hasUnknown: true}
	}
	return t
}

// Nil returns the null value of every language.
func Nil() *Term { return &nullTerm }

var (
	nullTerm  = Term{Kind: Null, size: 1, Key: 1}
	trueTerm  = Term{Kind: Bool, Name: "true", Number: 1, size: 1, Key: 2}
	falseTerm = Term{Kind: Bool, Name: "false", size: 1, Key: 3}
)

// NewString returns a string.
func NewString(s string) *Term { return New(String, s) }

// NewSymbol returns the unknown value called name.
func NewSymbol(name string) *Term { return New(Symbol, name) }

// NewWithOrigin is New with an origin.
func NewWithOrigin(origin string, kind Kind, name string, args ...*Term) *Term {
	t := New(kind, name, args...)
	t.Origin = origin
	return t
}

// NewNumber returns a number.
func NewNumber(n float64) *Term {
	return &Term{Kind: Number, Number: n, size: 1, Key: MixHash(Hash("number"), MixHash(0, math.Float64bits(n)>>32)^math.Float64bits(n))}
}

// NewBool returns a boolean.
func NewBool(b bool) *Term {
	if b {
		return &trueTerm
	}
	return &falseTerm
}

// ParseNumber returns the number for a literal, or a symbol if a float64 cannot represent it.
func ParseNumber(source string) *Term {
	s := strings.ToLower(strings.ReplaceAll(source, "_", ""))
	if n, err := strconv.ParseInt(strings.TrimRight(s, "ln"), 0, 54); err == nil {
		return NewNumber(float64(n))
	}
	if suffix := strings.IndexAny(s, "iufdl"); suffix > 0 {
		s = s[:suffix]
	}
	if n, err := strconv.ParseFloat(s, 64); err == nil && (math.Abs(n) < 1<<53 || strings.ContainsAny(s, ".e")) {
		return NewNumber(n)
	}
	return NewSymbol(source) // a float64 would make neighbouring integers equal
}

// NewHandle wraps an object of the interpreter.
func NewHandle(name string, ref any) *Term {
	t := New(Handle, name)
	t.Ref = ref
	t.hasHandles = true
	return t
}

// MarkEscaped marks data that unknown code may mutate. It keeps its key, because
// most code only reads what it is given.
func MarkEscaped(t *Term) *Term {
	if t.Kind > Record {
		return t
	}
	return &Term{Kind: Escaped, Args: []*Term{t}, Key: t.Key, size: t.size + 1, hasUnknown: true, hasEscaped: true, hasHandles: t.hasHandles}
}

// WithOrigin returns the term with an origin.
func (t *Term) WithOrigin(origin string) *Term {
	named := *t
	named.Origin = origin
	return &named
}

// NewRecord makes a record from keys and values in turn. A later key wins.
func NewRecord(name string, pairs ...*Term) *Term {
	order := make([]int, 0, 32)
	for i := 0; i+1 < len(pairs); i += 2 {
		order = append(order, i)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(pairs[a].Key, pairs[b].Key), b-a) })
	order = slices.CompactFunc(order, func(a, b int) bool { return pairs[a].Key == pairs[b].Key })
	slices.SortFunc(order, func(a, b int) int { return compareTerms(pairs[a], pairs[b]) })
	args := make([]*Term, 0, 2*len(order))
	for _, i := range order {
		args = append(args, pairs[i], pairs[i+1])
	}
	return New(Record, name, args...)
}

func compareTerms(a, b *Term) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Number, b.Number), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
}

// Get returns a record's value for a key, or nil.
func (t *Term) Get(key *Term) *Term {
	for i := 0; t.Kind == Record && i < len(t.Args); i += 2 {
		if t.Args[i].Key == key.Key {
			return t.Args[i+1]
		}
	}
	return nil
}

// IsConstant reports whether the term contains only constants.
func (t *Term) IsConstant() bool { return !t.hasUnknown }

// HasHandles reports whether the term contains a Handle.
func (t *Term) HasHandles() bool { return t.hasHandles }

// IsTrue reports whether the term is the constant true.
func (t *Term) IsTrue() bool { return t.Kind == Bool && t.Number == 1 }

// IsFalse reports whether the term is the constant false.
func (t *Term) IsFalse() bool { return t.Kind == Bool && t.Number == 0 }

// IsOp reports whether the term is one of the named operations.
func (t *Term) IsOp(names ...string) bool { return t.Kind == Op && slices.Contains(names, t.Name) }

// IsFixedList reports whether the term is a list whose length is known.
func (t *Term) IsFixedList() bool {
	return t.Kind == List && !slices.ContainsFunc(t.Args, func(item *Term) bool { return item.IsOp("when", "spread") })
}

// All yields the term and every term within it.
func (t *Term) All() iter.Seq[*Term] { return func(yield func(*Term) bool) { t.walk(yield) } }

func (t *Term) walk(yield func(*Term) bool) bool {
	return yield(t) && !slices.ContainsFunc(t.Args, func(arg *Term) bool { return !arg.walk(yield) })
}

// ContainsFunc reports whether some term within t, or t itself, satisfies predicate.
func (t *Term) ContainsFunc(predicate func(*Term) bool) bool {
	return !t.walk(func(part *Term) bool { return !predicate(part) })
}

// Contains reports whether a term is t or a part of it.
func (t *Term) Contains(part *Term) bool {
	return t.ContainsFunc(func(other *Term) bool { return other.Key == part.Key })
}

// Rewrite replaces each part for which replace returns a term, and folds what
// that makes known.
func (t *Term) Rewrite(replace func(*Term) *Term) *Term {
	if other := replace(t); other != nil {
		return other
	}
	var args []*Term
	for i, arg := range t.Args {
		if other := arg.Rewrite(replace); other != arg {
			if args == nil {
				args = slices.Clone(t.Args)
			}
			args[i] = other
		}
	}
	switch {
	case args == nil:
		return t
	case t.Kind == Op:
		return Apply(t.Name, args...)
	case t.Kind == Escaped:
		return MarkEscaped(args[0])
	}
	return NewWithOrigin(t.Origin, t.Kind, t.Name, args...)
}

// AssumeUnmodified returns the term on the assumption that unknown code did not mutate its Escaped data.
func (t *Term) AssumeUnmodified() *Term {
	return t.Rewrite(func(part *Term) *Term {
		switch {
		case !part.hasEscaped:
			return part
		case part.Kind == Escaped:
			return part.Args[0].AssumeUnmodified()
		}
		return nil
	})
}

// Size returns the number of terms within t, including t.
func (t *Term) Size() int { return int(t.size) }

// IsCall reports whether t is a call to code outside the tests and the standard library.
func (t *Term) IsCall() bool { return t.Kind == Call || t.Kind == Method }

// IsStandardCall reports whether t is a call into the standard library.
func (t *Term) IsStandardCall() bool { return t.Kind == Op && strings.HasSuffix(t.Name, "()") }

// OutermostCall returns the first term within t for which IsCall is true, or nil.
func (t *Term) OutermostCall() *Term {
	for part := range t.All() {
		if part.IsCall() {
			return part
		}
	}
	return nil
}
