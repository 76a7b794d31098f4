// Package matchers gives meaning to calls into assertion libraries. Libraries
// differ in shape and agree on their words, so this file tells the shapes apart
// and vocabulary.go maps the words to conditions.
package matchers

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/builtins"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Library runs assertions for one interpreter.
type Library struct {
	*interpreter.Interpreter
	// Override, if set, returns a language's own condition for a word of the vocabulary, or nil.
	Override func(word string, subject *term.Term, call *interpreter.Call) *term.Term
}

// Call runs call if it is an assertion, and otherwise returns nil.
func (l *Library) Call(call *interpreter.Call) *term.Term {
	qualifier, _, _ := strings.Cut(strings.ToLower(call.QualifiedName()), ".")
	isImported := slices.Contains([]string{"assert", "require", "assertions", "strict"}, qualifier) && call.Origin != call.Name
	isLibrary := isImported || strings.HasPrefix(call.Origin, "pytest_check:")
	hasSubjectReceiver := call.Receiver != nil && !isLibrary && !interpreter.IsTestInstance(call.Receiver) && call.Receiver.Name != "TestCase"
	switch {
	case call.Is("expect", "Expect", "Ω") && (call.Receiver == nil || slices.Contains([]string{"NewWithT", "NewGomegaWithT"}, call.Receiver.Name)),
		call.Is("assertThat", "assert_that") && len(call.Args) < 2, call.IsQualified("expect.soft", "BDDAssertions.then"):
		return l.NewExpectation(call.Arg(0))
	case call.Is("assertThat", "assert_that"):
		l.Assert(l.applyMatcher(call.Arg(len(call.Args)-2), l.Snapshot(call.LastArg())))
	case call.Is("fail", "Fail", "FailNow", "Failf") && !hasSubjectReceiver:
		l.Fail()
	case hasSubjectReceiver && interpreter.StartsWithWord(call.Name, "assert", "expect", "andExpect") && call.Name[0] != 'E': // Go's Expect sets up a mock
		l.ExpectThat(call.Receiver, call.Name, false, call)
		return call.Receiver
	case isLibrary, interpreter.StartsWithWord(call.Name, "assert", "debug_assert") && len(call.Args) > 0:
		l.AssertOnFirstArgument(call)
	default:
		return nil
	}
	return term.NewBool(true)
}

// AssertOnFirstArgument runs an assertion whose first argument is its subject.
func (l *Library) AssertOnFirstArgument(call *interpreter.Call) {
	if checker := call.Arg(1); strings.Contains(checker.Origin, "quicktest:") {
		l.ExpectThat(call.Arg(0), checker.Name, false, call.Shift().Shift())
		return
	}
	l.ExpectThat(call.Arg(0), call.Name, false, call.Shift())
}

// ExpectThat asserts what the assertion called name says about subject.
func (l *Library) ExpectThat(subject *term.Term, name string, isNegated bool, call *interpreter.Call) {
	word, isNegatedWord := ParseName(name)
	isNegated = isNegated != isNegatedWord
	if word != "throws" {
		position := l.Position
		condition := l.getCondition(word, subject, call)
		l.Position = position
		l.Assert(term.NegateIf(isNegated, condition))
		for _, implied := range listRecordedCalls(term.FactOf(term.NegateIf(isNegated, condition))) {
			l.RequireImplicitly(implied)
		}
		return
	}
	attempt := interpreter.Attempt{Thrown: subject}
	if !subject.IsOp("thrown") {
		attempt = l.TryCall(subject)
	}
	// The error is described by a message, an instance or a type.
	switch description := l.Snapshot(call.Arg(0)); {
	case isNegated:
		l.Require(term.Equal(attempt.Thrown, term.Nil()))
	case description.Kind == term.String, description.IsOp("concat"):
		l.ExpectThrow(attempt, term.Nil(), description)
	case description.Kind == term.Call && len(description.Args) == 1 && interpreter.IsCapitalized(description.Name):
		l.ExpectThrow(attempt, term.Nil(), description.Args[0])
	default:
		l.ExpectThrow(attempt, description, nil)
	}
}

// NewExpectation returns the object of a fluent assertion, as in expect(x).not.toBe(y).
func (l *Library) NewExpectation(subject *term.Term) *term.Term {
	return l.newChain(subject, "", false)
}

// newChain returns a fluent assertion whose latest member is word.
func (l *Library) newChain(subject *term.Term, word string, isNegated bool) *term.Term {
	getMember := func(name string) *term.Term {
		switch {
		case name == "not":
			return l.newChain(subject, name, !isNegated)
		case name == "resolves":
			return l.newChain(l.Force(subject), name, isNegated)
		case name == "rejects":
			return l.newChain(l.TryCall(subject).Thrown, name, isNegated)
		case word == "":
		case name == "true" || name == "false": // Chai asserts when these are read
			l.ExpectThat(subject, "toBe", isNegated, interpreter.NewCall(term.NewBool(name == "true")))
		case slices.Contains([]string{"null", "undefined", "ok", "empty", "exist", "called", "calledOnce", "calledTwice", "NaN"}, name):
			l.ExpectThat(subject, name, isNegated, interpreter.NewCall())
		}
		return l.newChain(subject, name, isNegated)
	}
	callMember := func(call *interpreter.Call) *term.Term {
		withSubject := append([]*term.Term{subject}, call.Args...)
		switch word {
		case "as", "describedAs", "withFailMessage", "overridingErrorMessage", "usingRecursiveComparison", "asString", "and":
		case "extracting", "first", "element", "get":
			return l.NewExpectation(term.New(term.Method, word, l.SnapshotAll(withSubject)...))
		case "ignoringFields", "ignoringFieldsOfTypes", "ignoringCollectionOrder", "comparingOnlyFields":
			return l.NewExpectation(term.New(term.Op, "loosely", l.SnapshotAll(withSubject)...))
		case "satisfies":
			l.Apply(call.Arg(0), interpreter.NewCall(subject))
		case "allSatisfy":
			l.Force(builtins.Iterate(l.Interpreter, "each", subject, call.Arg(0)))
		case "To", "Should", "ToNot", "NotTo", "ShouldNot":
			l.Assert(term.NegateIf(strings.Contains(word, "Not"), l.applyMatcher(subject, l.Snapshot(call.Arg(0)))))
		default:
			call.Name = word
			l.ExpectThat(subject, word, isNegated, call)
		}
		return l.NewExpectation(subject)
	}
	return (&interpreter.Native{GetMember: getMember, Call: callMember}).Term()
}

// applyMatcher returns the condition that a Hamcrest or Gomega matcher stands for.
func (l *Library) applyMatcher(subject, matcher *term.Term) *term.Term {
	call := interpreter.CallOf(matcher)
	word, isNegated := ParseName(call.Name)
	switch {
	case !matcher.IsCall(), interpreter.IsCapitalized(call.Name) && !IsKnownWord(word) && !interpreter.StartsWithWord(call.Name, "Be", "Have", "Match", "Contain", "Satisfy"):
		return l.IsEqual(subject, matcher)
	case call.Is("contains"): // Hamcrest's is the whole list
		word = "exactlist"
	case call.Is("is", "not", "Not") && len(call.Args) == 1:
		return term.NegateIf(isNegated, l.applyMatcher(subject, call.Args[0]))
	}
	return term.NegateIf(isNegated, l.getCondition(word, subject, call))
}

// listRecordedCalls returns what an equality on Jest's mock.calls says about the calls themselves.
func listRecordedCalls(fact term.Fact) []*term.Term {
	isField := func(t *term.Term, name string) bool { return t.IsOp("index") && t.Args[1].Name == name }
	record := fact.Subject
	calls := fact.Expected.AssumeUnmodified()
	if !fact.IsEquality() || !record.IsOp("index") || !calls.IsFixedList() {
		return nil
	}
	isOneCall := record.Args[1].Kind == term.Number
	if isOneCall {
		record = record.Args[0]
		calls = term.New(term.List, "", calls)
	}
	if !isField(record, "calls") || !isField(record.Args[0], "mock") {
		return nil
	}
	mock := record.Args[0].Args[0]
	var conditions []*term.Term
	if !isOneCall {
		conditions = append(conditions, term.Predicate("calledtimes", mock, term.NewNumber(float64(len(calls.Args)))))
	}
	for _, args := range calls.Args {
		conditions = append(conditions, term.Predicate("calledwith", mock, args))
	}
	return conditions
}
