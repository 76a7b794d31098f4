package docs_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
)

const cartTest = `from cart import total


def test_total_with_tax():
    assert total([40, 60], tax=0.2) == 120
`

func TestREADMEImageMatchesDemoOutput(t *testing.T) {
	r := testutil.NewBranch(t,
		testutil.Files{"cart.py": "def total(prices, tax):\n    return sum(prices) * (1 + tax)\n", "test_cart.py": cartTest},
		testutil.Files{
			"cart.py":      "def total(prices, tax):\n    return sum(prices) + tax\n",
			"test_cart.py": strings.Replace(cartTest, "== 120", "is not None", 1),
			"deploy.py":    "TOKEN = \"ghp_" + "R7k2Vq9XbN4mTz6Lw1Hs8Yc3Df5Gj0PaUe2i\"\n",
		})
	cmd := testutil.NewCommand(t, r.Dir, "review")
	cmd.Env = append(cmd.Env, "FORCE_COLOR=1")
	expectFile(t, "docs/review.svg", renderSVG("$ loopward review\n"+testutil.Run(t, cmd).Stdout))
}

// renderSVG draws a terminal that wraps at spaces. Only uncoloured lines are long.
func renderSVG(output string) string {
	const columns, lineHeight = 104, 19
	wrap := regexp.MustCompile(fmt.Sprintf(`(?m)^([^\x1b\n]{%d,%d}) ([^\n]{20,})$`, columns-20, columns))
	colours := strings.NewReplacer(
		"\x1b[1m", `<tspan font-weight="bold">`, "\x1b[2m", `<tspan fill="#8b949e">`, "\x1b[0m", "</tspan>",
		"\x1b[1;31m", `<tspan fill="#ff7b72" font-weight="bold">`, "\x1b[1;33m", `<tspan fill="#e3b341" font-weight="bold">`)
	lines := strings.Split(strings.TrimSpace(wrap.ReplaceAllString(output, "$1\n  $2")), "\n")

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="960" height="%d" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#e6edf3">`, (len(lines)+1)*lineHeight+8)
	svg.WriteString("\n" + `<rect width="100%" height="100%" rx="8" fill="#0d1117"/>` + "\n")
	for i, line := range lines {
		fmt.Fprintf(&svg, `<text x="16" y="%d" xml:space="preserve">%s</text>`+"\n", (i+1)*lineHeight+6, colours.Replace(html.EscapeString(line)))
	}
	return svg.String() + "</svg>\n"
}
