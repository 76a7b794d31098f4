package response

import (
	"reflect"
	"strings"
	"testing"

	"github.com/org/loopward/reviewer/internal/source"
)

func TestOnlyAPlainAnswerMeansNothingFound(t *testing.T) {
	const defect = `{"path":"a","line":1,"severity":"high","quote":"x","message":"m"}`
	for reply, expected := range map[string]bool{
		`{"findings":[]}`: true,
		"\ufeff{ \"findings\" : [ ], \"addressed\": [] }\r\n":      true,
		`{"verdict":"Clean","summary":"No issues.","findings":[]}`: true,
		"I can't find any issues.\n" + `{"findings":[]}`:           true,
		"Maybe " + defect + "\n</think>\n" + `{"findings":[]}`:     true,
		"```\nno defects.\n```":                                    true,

		`{"findings":[],"summary":"No critical issues.","approved":true,"has_defects":false}`: true,
		"<thinking>Which severity? Line 4 is fine.</thinking>" + `{"findings":[]}`:            true,

		`{"findings":[],"summary":"Critical: it divides by zero."}`:     false,
		`{"findings":[],"approved":false}`:                              false,
		`{"findings":[],"defects_found":2}`:                             false,
		`{"findings":[]} No style issues. However, it divides by zero.`: false,
		`{"findings":[]} See calc.go:4.`:                                false,
		`{"findings":[]}{"error":"too long"}`:                           false,
		`{"findings":[]}{"Findings":[{"path":"a"}]}`:                    false,

		`{"findings":[],"tool":"read"}`:             false,
		`{"findings":[],"calls":[{"tool":"read"}]}`: false,
		``:                                  false,
		`[]`:                                false,
		`{"findings":null}`:                 false,
		`{"findings":"none"}`:               false,
		`{"findings":{}}`:                   false,
		`{"result":{"findings":[]}}`:        false,
		`{"findings":[],"error":"timeout"}`: false,
		`{"findings":[],"verdict":"fail"}`:  false,
		`{"findings":[],"issues":["zero"]}`: false,
		`{"findings":[],"summary":"I could not review this."}`:  false,
		`{"findings":[` + defect + `],"findings":[]}`:           false,
		`{"findings":[]}` + defect:                              false,
		`{"findings":[{"quote":"x = {"findings":[]}`:            false,
		`{'findings':[{'severity':'high'}]} {"findings":[]}`:    false,
		"I am unable to review this.\n" + `{"findings":[]}`:     false,
		strings.Repeat("It may fail. ", 40) + `{"findings":[]}`: false,
		`<think>{"findings":[]}`:                                false,
		"END":                                                   false,
		"NO DEFECTS, except that line 4 divides by zero":        false,
		"NO DEFECTS\nDEFECT high a:1":                           false,
		"- DEFECT high a:1\nQUOTE x\nWHY m\nEND":                false,
	} {
		report, err := ParseLineReport(reply, "")
		if got := err == nil && len(report.Claims) == 0; got != expected {
			t.Errorf("%q: clean is %v (%v), expected %v", reply, got, err, expected)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"findings":[{"path":"a","line":1,"severity":"high","quote":"x","message":"m"}]}`)
	f.Add("<think>{</think>```json\n{\"findings\":[],\"tool\":\"read\"}\n```")
	f.Add("DEFECT high a b:c.go:12\nQUOTE x\nWHY m\nEND")
	f.Fuzz(func(t *testing.T, reply string) {
		ParsePartialClaims(reply)
		ParseTextToolCalls(reply)
		report, err := ParseLineReport(reply, "")
		statesNoDefects := strings.Contains(strings.ToUpper(source.StripWhitespace(reply)), "NODEFECTS") || strings.Contains(source.StripWhitespace(reply), `"findings":[]`)
		if err == nil && len(report.Claims) == 0 && !statesNoDefects {
			t.Errorf("%q was read as clean", reply)
		}
	})
}

func TestEachDefectLineStartsAClaim(t *testing.T) {
	report, err := ParseLineReport("DEFECT low a:1\nQUOTE x\nWHY m\n**Defect:** High b:2\n- Quote: y\n- Why: n\nEND", "")
	if err != nil || len(report.Claims) != 2 || !reflect.DeepEqual(report.Claims[1], Claim{Path: "b", Line: 2, Severity: "high", Quote: "y\n", Message: "n "}) {
		t.Errorf("%+v, %v", report.Claims, err)
	}
}

func TestConfidenceIsAFractionOrUnknown(t *testing.T) {
	for raw, expected := range map[string]float64{`0.8`: 0.8, `80`: 0.8, `"80%"`: 0.8, `1`: 1, `0`: 0.01, `-1`: 0, `500`: 0, `"NaN"`: 0, `"high"`: 0, `null`: 0} {
		verdicts, err := ParseVerdicts(`{"verdicts":[{"confidence":` + raw + `}]}`)
		if err != nil || verdicts[0].Confidence != expected {
			t.Errorf("%s: got %+v and %v, expected %g", raw, verdicts, err, expected)
		}
	}
}
