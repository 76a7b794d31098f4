package matchers

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// vocabulary maps what remains of an assertion's name, without prefixes such as
// "assert", "to", "be" and "not", to a word. A leading "!" negates the word.
var vocabulary = sync.OnceValue(func() map[string]string {
	wordsBySynonym := map[string]string{}
	for word, synonyms := range map[string]string{
		"true":         "assert debugassert true ok truthy",
		"!true":        "false falsy",
		"equal":        "equal equals eq eql equalto strictequal deepequal deepequals containsexactlyelementsof deepstrictequal equalvalues exactly listequal dictequal tupleequal setequal sequenceequal multilineequal arrayequals arrayequal iterableequals erroris jsoneq value",
		"!equal":       "ne",
		"same":         "is be same sameas",
		"!same":        "not",
		"null":         "none nil null nullvalue undefined succeed",
		"!null":        "defined exist error err occurred throwanyexception",
		"empty":        "empty zero",
		"length":       "len length lengthof size",
		"contains":     "contain contains include includes containequal containsstring containsubstring containelement containskey item key",
		"in":           "in",
		"startswith":   "startswith prefix",
		"endswith":     "endswith suffix",
		"matches":      "match matches regex",
		"regexp":       "regexp",
		"instanceof":   "instance instanceof exactlyinstanceof type typeof a an",
		">":            "greater greaterthan above gt positive",
		">=":           "greaterequal greaterorequal greaterthanorequal greaterthanorequalto least gte",
		"<":            "less lessthan below lt negative",
		"<=":           "lessequal lessorequal lessthanorequal lessthanorequalto most lte",
		"near":         "closeto almostequal almostequals indelta inepsilon approximately allclose relativeeq absdiffeq approxeq",
		"throws":       "throw throws throwerror throwsexactly raises raisesregex panics rejects reject",
		"message":      "equalerror message",
		"messagepart":  "errorcontains messagecontaining",
		"property":     "property",
		"exactlist":    "containsexactly",
		"unordered":    "countequal elementsmatch containsexactlyinanyorder containsexactlyinanyorderelementsof containsinanyorder consistof members",
		"subset":       "matchobject partialdeepstrictequal subset",
		"eventually":   "eventually",
		"called":       "called",
		"calledonce":   "calledonce",
		"calledtimes":  "calledtimes",
		"calledwith":   "calledwith lastcalledwith anycall",
		"nthcall":      "nthcalledwith",
		"calledonlyas": "calledoncewith calledexactlyoncewith",
		"snapshot":     "matchsnapshot matchinlinesnapshot snapshot debugsnapshot",
	} {
		for synonym := range strings.FieldsSeq(synonyms) {
			wordsBySynonym[synonym] = word
		}
	}
	return wordsBySynonym
})

// IsKnownWord reports whether word is one that ParseName recognized.
func IsKnownWord(word string) bool {
	return vocabulary()[word] != "" || slices.Contains([]string{">", ">=", "<", "<=", "near", "messagepart", "exactlist", "unordered", "nthcall", "calledonlyas"}, word)
}

// ParseName returns the word that an assertion's name stands for, or else the
// name in lower case, and whether the name negates it.
func ParseName(name string) (word string, isNegated bool) {
	lowered := strings.ToLower(strings.TrimSuffix(strings.ReplaceAll(name, "_", ""), "!"))
	prefixes := []string{"debugassert", "assert", "to", "been", "be", "is", "has", "have", "with", "does", "not", "no"}
	for rest := lowered; ; {
		if found := cmp.Or(vocabulary()[rest], vocabulary()[strings.TrimSuffix(rest, "f")]); found != "" {
			word, isNegatedWord := strings.CutPrefix(found, "!")
			return word, isNegated != isNegatedWord
		}
		index := slices.IndexFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
		if index < 0 {
			return lowered, false
		}
		rest = rest[len(prefixes[index]):]
		isNegated = isNegated != (prefixes[index][0] == 'n')
	}
}

// getCondition returns the condition that word puts on subject.
func (l *Library) getCondition(word string, subject *term.Term, call *interpreter.Call) *term.Term {
	if l.Override != nil {
		if condition := l.Override(word, subject, call); condition != nil {
			return condition
		}
	}
	expected := call.Arg(0)
	switch word {
	case "true":
		return l.Truth(subject)
	case "equal":
		return l.IsEqual(subject, expected)
	case "same":
		return l.Language.Equal("===", subject, expected)
	case "null":
		return l.IsEqual(subject, term.Nil())
	case "empty":
		return l.Operate(word, subject)
	case "length":
		return l.IsEqual(l.Operate("len", subject), expected)
	case "contains", "startswith", "endswith", "matches":
		return l.Operate(word, subject, expected)
	case "in":
		return l.Operate("contains", expected, subject)
	case "regexp":
		return l.Operate("matches", expected, subject)
	case "instanceof":
		return l.Truth(l.Operate("isa", subject, expected))
	case ">", ">=", "<", "<=":
		return l.Operate(word, subject, cmp.Or(call.Option(0), term.NewNumber(0)))
	case "near":
		return getNearCondition(l.Snapshot(subject), l.Snapshot(expected), call)
	case "message":
		return l.IsEqual(l.Operate("str", subject), expected)
	case "messagepart":
		return l.Operate("contains", l.Operate("str", subject), expected)
	case "property":
		property := l.Index(subject, l.Snapshot(expected))
		return term.NegateIf(len(call.Args) < 2, l.IsEqual(property, call.Arg(1)))
	case "exactlist":
		return l.IsEqual(subject, l.NewList(call.Args...))
	case "unordered":
		return l.IsEqual(l.Operate("sorted", subject), l.Operate("sorted", expected))
	case "eventually":
		if condition := l.Truth(l.Apply(subject, interpreter.NewCall())); condition.Kind != term.Bool {
			return condition
		}
	}
	return l.GetPredicate(word, subject, call)
}

// GetPredicate returns a condition that only the assertion library can evaluate.
func (l *Library) GetPredicate(word string, subject *term.Term, call *interpreter.Call) *term.Term {
	args := l.SnapshotAll(call.AllArgs())
	value := l.Snapshot(subject)
	calledOnce := term.Predicate("calledtimes", value, term.NewNumber(1))
	switch {
	case word == "subset" && len(args) == 1 && args[0].Kind == term.Record:
		return term.Subset(value, args[0])
	case word == "nthcall":
		return term.And(l.GetPredicate("calledwith", subject, call.Shift()), term.Predicate(word, append([]*term.Term{value}, args...)...))
	case word == "calledonce":
		return calledOnce
	case word == "calledonlyas":
		return term.And(calledOnce, l.GetPredicate("calledwith", subject, call))
	case word == "calledtimes" && call.Arg(0).Key == term.NewNumber(0).Key:
		return term.Not(term.Predicate("called", value))
	case word == "calledwith":
		args = []*term.Term{term.New(term.List, "", args...)}
	}
	condition := term.Predicate(word, append([]*term.Term{value}, args...)...)
	l.Escape(condition, call.Args...)
	if interpreter.ClosureOf(subject) != nil {
		l.Escape(condition, subject)
	}
	return condition
}

// getNearCondition reads the many ways to pass a tolerance.
func getNearCondition(subject, expected *term.Term, call *interpreter.Call) *term.Term {
	fromDigits := func(defaultDigits float64) *term.Term {
		return term.NewNumber(math.Pow(10, -cmp.Or(call.Option(1, "places"), term.NewNumber(defaultDigits)).Number) / 2)
	}
	name := strings.ToLower(call.Name)
	absolute := call.Option(-1, "delta", "epsilon", "atol")
	relative := call.Option(-1, "max_relative", "rtol")
	switch given := call.Option(1); {
	case absolute != nil || relative != nil:
	case name == "tobecloseto":
		absolute = fromDigits(2)
	case strings.Contains(name, "almost"):
		absolute = fromDigits(7)
	case strings.HasPrefix(name, "inepsilon"):
		relative = given
	case given != nil && given.IsCall() && len(given.Args) > 0: // AssertJ's within(0.1)
		absolute = given.Args[len(given.Args)-1]
	default:
		absolute = given
	}
	if subject.Kind == term.Number {
		return term.Near(expected, subject, term.Tolerance(subject, absolute, relative))
	}
	return term.Near(subject, expected, term.Tolerance(expected, absolute, relative))
}
