package modelrecord

import (
	"cmp"
	"fmt"
)

// Ceilings bound the spend. A zero field stands for its default.
type Ceilings struct {
	Calls   int     `yaml:"calls" json:"calls,omitempty" jsonschema:"Model calls for one pull request. The default is 1000."`
	Tokens  int     `yaml:"tokens" json:"tokens,omitempty" jsonschema:"Input and output tokens for one pull request. The default is 5000000."`
	USD     float64 `yaml:"usd" json:"usd,omitempty" jsonschema:"US dollars for one pull request, where prices are known. The default is 20."`
	Minutes float64 `yaml:"minutes" json:"minutes,omitempty" jsonschema:"Minutes for the model's part of one run. The default is 30."`
}

// OrDefault returns the ceilings in effect, with the defaults filled in.
func (c Ceilings) OrDefault() Ceilings {
	return Ceilings{cmp.Or(c.Calls, 1000), cmp.Or(c.Tokens, 5_000_000), cmp.Or(c.USD, 20), cmp.Or(c.Minutes, 30)}
}

// fullRuns is how many runs of the longest kind one pull request may have.
const fullRuns = 8

// TotalMinutes is the ceiling on time over all the runs of a pull request.
func (c Ceilings) TotalMinutes() float64 { return fullRuns * c.Minutes }

// String formats the ceilings for a person. It omits a USD of 0, which is not enforced.
func (c Ceilings) String() string {
	dollars := ""
	if c.USD > 0 {
		dollars = fmt.Sprintf(", $%.2f", c.USD)
	}
	return fmt.Sprintf("%d calls, %d tokens%s and %g minutes a pull request, %g minutes a run", c.Calls, c.Tokens, dollars, c.TotalMinutes(), c.Minutes)
}
