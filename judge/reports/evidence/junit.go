package evidence

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/internal/text"
)

const (
	maxXMLDepth = 100
	// maxCount caps each parsed count, so that sums cannot overflow.
	maxCount = 1 << 30
)

// IsJUnit reports whether data is XML whose root element is <testsuites> or
// <testsuite>.
func IsJUnit(data []byte) bool {
	prefix := readPrefix(data)
	if !bytes.HasPrefix(prefix, []byte("<")) {
		return false
	}
	for decoder := newDecoder(prefix); ; {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if start, ok := token.(xml.StartElement); ok {
			return isSuite(start.Name.Local)
		}
	}
}

func isSuite(name string) bool { return name == "testsuites" || name == "testsuite" }

// newDecoder returns a decoder for data with the characters removed that XML forbids
// but test output contains, such as ANSI escapes. It ignores the declared charset,
// because the result depends only on ASCII markup.
func newDecoder(data []byte) *xml.Decoder {
	sanitized := strings.Map(func(r rune) rune {
		if r == '\r' {
			return '\n'
		}
		if (r < ' ' && r != '\n') || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, text.StripANSI(strings.NewReplacer("&#27;", "\x1b", "&#x1B;", "\x1b", "&#x1b;", "\x1b", "&#0;", " ").Replace(string(data))))
	decoder := xml.NewDecoder(strings.NewReader(sanitized))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return decoder
}

// junitElement is an open XML element, with the tests counted inside it so far.
type junitElement struct {
	xml.StartElement
	tests TestResults
	// failure is set if the element has a <failure> or <error> child.
	failure *Failure
	skipped bool
	// isFlaky is true if the element has a child that records a failed earlier attempt.
	isFlaky bool
	// testCases lists the closed <testcase> children.
	testCases []*junitElement
	// retriedCount is the number of failed attempts inside the element that a rerun replaced.
	retriedCount int
	// allowsDuplicateNames is true if two test cases of one name can be different tests.
	allowsDuplicateNames bool
}

// titledSuiteNames lists the suite names of the runners that name tests by free text, and
// never write a rerun as a second test case.
var titledSuiteNames = []string{"jest tests", "vitest tests", "mocha tests", "rspec"}

// ReadJUnit counts the tests in JUnit XML. It returns an error if data is truncated.
func ReadJUnit(data []byte) (TestResults, error) {
	if !IsJUnit(data) {
		return TestResults{}, errors.New("not JUnit XML: the root element must be <testsuites> or <testsuite>")
	}
	stack := []*junitElement{{}}
	for decoder := newDecoder(text.Decode(data)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return stack[0].countTests(), nil
		}
		if err != nil {
			return TestResults{}, fmt.Errorf("the JUnit XML is invalid or truncated: %w", err)
		}
		current := stack[len(stack)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(stack) > maxXMLDepth {
				return TestResults{}, fmt.Errorf("the XML nesting depth exceeds the limit of %d", maxXMLDepth)
			}
			e := &junitElement{StartElement: token}
			e.allowsDuplicateNames = current.allowsDuplicateNames || slices.Contains(titledSuiteNames, strings.ToLower(e.getAttribute("name"))) ||
				e.getAttribute("classname") == "test" // node --test
			switch token.Name.Local {
			case "flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun":
				current.isFlaky = true
			case "failure", "error":
				current.failure = cmp.Or(current.failure, &Failure{Message: getFirstLine(e.getAttribute("message"))})
			case "skipped":
				current.skipped = true
			}
			stack = append(stack, e)
		case xml.CharData:
			if name := current.Name.Local; name == "failure" || name == "error" {
				failure := stack[len(stack)-2].failure
				failure.Message = cmp.Or(failure.Message, getFirstLine(string(token)))
				failure.Detail = cmp.Or(failure.Detail, strings.TrimSpace(string(token)))
			}
		case xml.EndElement:
			stack = stack[:len(stack)-1]
			stack[len(stack)-1].addChild(current)
		}
	}
}

func (e *junitElement) addChild(child *junitElement) {
	child.tests = child.countTests()
	e.retriedCount += child.retriedCount
	if child.Name.Local == "testcase" {
		e.testCases = append(e.testCases, child)
	} else {
		e.tests.Add(child.tests)
	}
}

// sumTestCases adds up e.testCases. Failed attempts that are followed by a passed test case
// of the same name count as one flaky test.
func (e *junitElement) sumTestCases() (tests TestResults) {
	lastAttempts := map[string]*junitElement{}
	for _, testCase := range e.testCases {
		lastAttempts[testCase.getIdentity()] = testCase
	}
	for _, testCase := range e.testCases {
		last := lastAttempts[testCase.getIdentity()]
		if testCase.tests.Failed == 0 || testCase.allowsDuplicateNames || last.tests.Passed == 0 || last.tests.Failed > 0 {
			tests.Add(testCase.tests)
			continue
		}
		e.retriedCount++
		if last.tests.Flaky == 0 {
			last.tests.addFlakyTest(last.getTestName())
		}
	}
	return tests
}

func (e *junitElement) getIdentity() string {
	return e.getTestName() + "\x00" + e.getAttribute("file") + "\x00" + e.getAttribute("line")
}

func (e *junitElement) getTestName() string {
	name := e.getAttribute("name")
	if class := e.getAttribute("classname"); class != "" && !strings.HasPrefix(name, class) {
		return class + "." + name
	}
	return name
}

// countTests returns the test counts of a closed element, including its descendants.
func (e *junitElement) countTests() TestResults {
	tests := e.tests
	tests.Add(e.sumTestCases())
	name := e.getTestName()
	switch {
	case e.Name.Local == "testcase":
		status := strings.ToLower(e.getAttribute("status"))
		switch {
		case e.failure != nil || strings.HasPrefix(status, "fail") || status == "error":
			tests.Add(newFailedTest(name, e.failure))
			tests.Failures[len(tests.Failures)-1].Detail += "\n" + e.getAttribute("file") + ":" + cmp.Or(e.getAttribute("line"), "1")
		case e.skipped || status == "notrun" || status == "skipped" || status == "disabled":
			tests.Skipped++
		case name == "":
			tests.Unfinished = true // pytest writes a nameless testcase when it is interrupted
		default:
			tests.Passed++
			if e.isFlaky {
				tests.addFlakyTest(name)
			}
		}
	case isSuite(e.Name.Local):
		if e.failure != nil {
			tests.Add(newFailedTest(name, e.failure))
			tests.HasUnnamedFailure = true
		}
		// A suite that failed to start has no testcase elements, so use its count attributes.
		declared := e.getCountAttribute("failures") + e.getCountAttribute("errors")
		if tests.Failed+tests.Passed+tests.Skipped == 0 {
			tests.Skipped = e.getCountAttribute("skipped") + e.getCountAttribute("disabled")
			tests.Passed = max(0, e.getCountAttribute("tests")-declared-tests.Skipped)
		}
		if tests.Failed == 0 {
			tests.Failed = max(0, declared-e.retriedCount)
		}
	}
	return tests
}

func newFailedTest(name string, cause *Failure) TestResults {
	failure := Failure{Name: cmp.Or(strings.TrimSpace(name), "without a name")}
	if cause != nil {
		failure.Message = cause.Message
		failure.Detail = cause.Detail
	}
	return TestResults{Failed: 1, Failures: []Failure{failure}}
}

func (e *junitElement) getAttribute(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e *junitElement) getCountAttribute(name string) int { return parseCount(e.getAttribute(name)) }

// parseCount reads a count, with or without thousands separators.
func parseCount(s string) int {
	n, _ := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(s), ",", ""))
	return min(max(n, 0), maxCount)
}

func getFirstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return strings.TrimSpace(line)
}
