package demo

import (
	"strings"
	"sync/atomic"

	"github.com/org/loopward/reviewer/provider"
)

const shopSource = `def total(prices):
    if any(p < 0 for p in prices):
        raise ValueError("negative price")
    return sum(prices)
`

const testSource = `import pytest
from shop import total


def test_total():
    assert total([40, 2]) == 42


def test_negative_price():
    with pytest.raises(ValueError):
        total([-1])
`

const discountSource = `

def discounted(prices, percent):
    return total(prices) * (100 - percent) // 100
`

const tautologicalTestSource = `def test_discounted():
    assert True
`

// fakeToken has the format of a GitHub token. It is concatenated so that secret scanners do
// not flag this file.
var fakeToken = strings.Join([]string{"ghp", "Dm0Kq7Vx2Lb9Tn4Rw6Zs1Hc8Yf3Gj5PeUa0o"}, "_")

var baseFiles = map[string]string{"shop.py": shopSource, "test_shop.py": testSource}

// demoSteps are the review rounds of one branch. Each step's files overwrite the previous versions.
var demoSteps = []struct {
	description string
	files       map[string]string
	approve     bool
}{
	{
		description: "An agent adds discounts, leaks a token, skips a test and adds a test that proves nothing.\n" +
			"      The model's first reply is prose, so it is asked again. It finds nothing, but the checks do.",
		files: map[string]string{
			"shop.py":          shopSource + discountSource,
			"test_discount.py": tautologicalTestSource,
			"settings.py":      "GITHUB_TOKEN = \"" + fakeToken + "\"\n",
			"test_shop.py":     strings.Replace(testSource, "def test_neg", "@pytest.mark.skip\ndef test_neg", 1),
		},
	},
	{
		description: "The agent moves the token out. Only that edit goes to the model. The skipped test is\n" +
			"      not a defect in itself, so it raises a gate that a maintainer must approve.",
		files: map[string]string{"settings.py": "import os\n\nGITHUB_TOKEN = os.environ[\"GITHUB_TOKEN\"]\n"},
	},
	{description: "A maintainer approves the gate, on the record. That takes no model call.", approve: true},
}

// newScriptedModel returns a model whose first response is invalid JSON and whose later
// responses contain no findings.
func newScriptedModel() provider.Scripted {
	var calls atomic.Int32
	return func(provider.Request) (string, error) {
		if calls.Add(1) == 1 {
			return "Looks good to me, ship it!", nil
		}
		return `{"findings": []}`, nil
	}
}
