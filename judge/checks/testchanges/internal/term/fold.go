package term

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxItems bounds the lists and strings that folding may build.
const maxItems = 1000

// maxRangeItems is the length of the longest range of numbers that a loop unrolls.
const maxRangeItems = 64

// Apply applies a named operation, and folds it as far as its arguments allow.
func Apply(op string, args ...*Term) *Term {
	if len(args) > 0 {
		for _, fold := range []func(string, []*Term) *Term{foldLogic, foldRelation, foldNumbers, foldStrings, foldLists} {
			if folded := fold(op, args); folded != nil {
				return folded
			}
		}
	}
	return New(Op, op, args...)
}

// Field reads a member. It is the same term as an index by that name.
func Field(t *Term, name string) *Term { return Apply("index", t, NewString(name)) }

func allHaveKind(kind Kind, args []*Term) bool {
	return !slices.ContainsFunc(args, func(arg *Term) bool { return arg.Kind != kind })
}

func foldNumbers(op string, args []*Term) *Term {
	if op == "float" {
		return args[0]
	}
	if len(args) == 1 && args[0].Kind == List {
		switch op {
		case "sum":
			args = append([]*Term{NewNumber(0)}, args[0].Args...)
		case "prod":
			args = append([]*Term{NewNumber(1)}, args[0].Args...)
		case "min", "max":
			args = args[0].Args
		}
	}
	if len(args) == 0 || !allHaveKind(Number, args) {
		return nil
	}
	a := args[0].Number
	switch op {
	case "neg":
		return NewNumber(0 - a)
	case "abs":
		return NewNumber(math.Abs(a))
	case "int":
		return NewNumber(math.Trunc(a))
	case "floor":
		return NewNumber(math.Floor(a))
	case "ceil":
		return NewNumber(math.Ceil(a))
	case "sqrt":
		return NewNumber(math.Sqrt(a))
	case "factorial":
		return NewNumber(math.Round(math.Gamma(a + 1)))
	case "round":
		scale := 1.0
		if len(args) > 1 {
			scale = math.Pow(10, args[1].Number)
		}
		return NewNumber(math.RoundToEven(a*scale) / scale)
	case "range":
		return foldRange(args)
	}
	step := getArithmeticOperator(op)
	if step == nil {
		return nil
	}
	for _, arg := range args[1:] {
		a = step(a, arg.Number)
	}
	return NewNumber(a)
}

func getArithmeticOperator(op string) func(a, b float64) float64 {
	switch op {
	case "+", "sum":
		return func(a, b float64) float64 { return a + b }
	case "-":
		return func(a, b float64) float64 { return a - b }
	case "*", "prod":
		return func(a, b float64) float64 { return a * b }
	case "/":
		return func(a, b float64) float64 { return a / b }
	case "//":
		return func(a, b float64) float64 { return math.Floor(a / b) }
	case "%":
		return func(a, b float64) float64 { return a - b*math.Floor(a/b) }
	case "**":
		return math.Pow
	case "gcd":
		return gcd
	case "min":
		return math.Min
	case "max":
		return math.Max
	}
	return nil
}

func gcd(a, b float64) float64 {
	for math.Abs(b) >= 1 {
		remainder := math.Mod(a, b)
		a = b
		b = remainder
	}
	return math.Abs(a)
}

func foldRange(args []*Term) *Term {
	from := 0.0
	to := args[0].Number
	step := 1.0
	if len(args) > 1 {
		from = to
		to = args[1].Number
	}
	if len(args) > 2 {
		step = args[2].Number
	}
	count := math.Ceil((to - from) / step)
	if count > maxRangeItems || math.IsNaN(count) {
		return nil
	}
	var items []*Term
	for i := 0.0; i < count; i++ {
		items = append(items, NewNumber(from+i*step))
	}
	return New(List, "", items...)
}

func formatScalar(t *Term) (string, bool) {
	if t.Kind == Number {
		return strconv.FormatFloat(t.Number, 'g', -1, 64), true
	}
	return t.Name, t.Kind == String
}

func foldStrings(op string, args []*Term) *Term {
	first := args[0]
	switch {
	case op == "concat", op == "+" && slices.ContainsFunc(args, func(arg *Term) bool { return arg.Kind == String || arg.IsOp("concat") }):
		return foldConcat(args)
	case op == "str" && len(args) == 1:
		if s, ok := formatScalar(first); ok {
			return NewString(s)
		}
		if first.IsOp("str") {
			return first
		}
	case op == "join" && len(args) == 2:
		if first.Kind == List {
			args = []*Term{args[1], first}
		}
		return foldJoin(args[0], args[1])
	}
	if first.Kind != String {
		return nil
	}
	switch s := first.Name; {
	case op == "format":
		return foldFormat(s, args[1:])
	case op == "*" && len(args) > 1 && args[1].Kind == Number && args[1].Number >= 0 && args[1].Number*float64(len(s)+1) <= maxItems:
		return NewString(strings.Repeat(s, int(args[1].Number)))
	case op == "lower":
		return NewString(strings.ToLower(s))
	case op == "upper":
		return NewString(strings.ToUpper(s))
	case op == "strip" && len(args) == 1:
		return NewString(strings.TrimSpace(s))
	case op == "replace" && len(args) == 3 && allHaveKind(String, args) && len(s)*len(args[2].Name) <= maxSize:
		return NewString(strings.ReplaceAll(s, args[1].Name, args[2].Name))
	case op == "count" && len(args) == 2 && args[1].Kind == String:
		return NewNumber(float64(strings.Count(s, args[1].Name)))
	case op == "capitalize" && s != "":
		_, first := utf8.DecodeRuneInString(s)
		return NewString(strings.ToUpper(s[:first]) + strings.ToLower(s[first:]))
	case (op == "ljust" || op == "rjust") && len(args) > 1 && args[1].Kind == Number && args[1].Number <= maxItems:
		fill := Apply("*", append(slices.Clip(args), NewString(" "))[2], NewNumber(max(0, args[1].Number-float64(utf8.RuneCountInString(s)))))
		if op == "ljust" {
			return foldConcat([]*Term{first, fill})
		}
		return foldConcat([]*Term{fill, first})
	case op == "lines" && len(args) == 1:
		return newStringList(strings.Split(strings.TrimSuffix(s, "\n"), "\n"))
	case op == "partition" && len(args) == 2 && args[1].Kind == String && strings.Contains(s, args[1].Name):
		before, after, _ := strings.Cut(s, args[1].Name)
		return newStringList([]string{before, args[1].Name, after})
	case op == "split" && len(args) == 1:
		return newStringList(strings.Fields(s))
	case op == "split" && len(args) == 2 && args[1].Kind == String:
		return newStringList(strings.Split(s, args[1].Name))
	}
	return nil
}

func newStringList(parts []string) *Term {
	items := make([]*Term, len(parts))
	for i, part := range parts {
		items[i] = NewString(part)
	}
	return New(List, "", items...)
}

func foldConcat(args []*Term) *Term {
	var parts []*Term
	for _, arg := range args {
		flat := []*Term{arg}
		if arg.IsOp("concat") {
			flat = arg.Args
		}
		for _, part := range flat {
			s, isScalar := formatScalar(part)
			switch last := len(parts) - 1; {
			case !isScalar:
				parts = append(parts, part)
			case last >= 0 && parts[last].Kind == String && len(parts[last].Name)+len(s) <= maxSize:
				parts[last] = NewString(parts[last].Name + s)
			case s != "":
				parts = append(parts, NewString(s))
			}
		}
	}
	switch {
	case len(parts) == 0:
		return NewString("")
	case len(parts) == 1:
		return Apply("str", parts[0])
	}
	return New(Op, "concat", parts...)
}

func foldJoin(separator, list *Term) *Term {
	if separator.Kind != String || !list.IsFixedList() {
		return nil
	}
	var parts []*Term
	for i, item := range list.Args {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	return foldConcat(parts)
}

// foldFormat fills the plain placeholders of printf and of brace formats.
func foldFormat(layout string, values []*Term) *Term {
	for _, verb := range []string{"%s", "%d", "%v"} {
		layout = strings.ReplaceAll(layout, verb, "{}")
	}
	pieces := strings.Split(layout, "{}")
	if len(pieces) != len(values)+1 {
		return nil
	}
	parts := []*Term{NewString(pieces[0])}
	for i, value := range values {
		parts = append(parts, value, NewString(pieces[i+1]))
	}
	return foldConcat(parts)
}
