package stats

import (
	"cmp"
	_ "embed" // for the page's template
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

//go:embed page.html
var pageTemplate string

// maxBars keeps a chart readable. The table below the charts has every row.
const maxBars = 8

type chart struct {
	Title string
	// EmptyMessage is shown in place of a chart with no bars.
	EmptyMessage string
	Bars         []bar
}

type bar struct {
	Label, Value, Class string
	magnitude           float64
	// Percent is the bar's length as a percentage of the longest bar.
	Percent string
}

// WriteHTML writes a self-contained HTML page, with no scripts or external resources.
func (t *Summary) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"collapseToLine": collapseToLine, "describeOverride": describeOverride, "formatOutcome": Pull.formatOutcome, "formatNumber": formatNumber,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	charts := []chart{t.buildOutcomeChart(), t.buildRuleChart(), t.buildRoundChart(), t.buildDismissalChart()}
	if t.Spent.Calls > 0 {
		charts = append(charts, t.buildCostChart())
	}
	for _, c := range charts {
		maxMagnitude := 0.0
		for _, b := range c.Bars {
			maxMagnitude = max(maxMagnitude, b.magnitude)
		}
		for i, b := range c.Bars {
			c.Bars[i].Percent = fmt.Sprintf("%.1f", 100*b.magnitude/cmp.Or(maxMagnitude, 1))
		}
	}
	return page.Execute(w, struct {
		*Summary
		PullCountLabel string
		PassedCount    int
		Charts         []chart
	}{t, t.formatPullCount(), t.Outcomes[judge.Pass], charts})
}

func newCountBar(label string, n int) bar {
	return bar{Label: label, Value: formatNumber(n), magnitude: float64(n)}
}

func (t *Summary) buildOutcomeChart() chart {
	c := chart{Title: "Latest outcome"}
	for _, outcome := range judge.Outcomes {
		b := newCountBar(string(outcome), t.Outcomes[outcome])
		b.Class = string(outcome)
		c.Bars = append(c.Bars, b)
	}
	return c
}

func (t *Summary) buildRuleChart() chart {
	c := chart{Title: "Rules that fired", EmptyMessage: "No rule fired."}
	for _, total := range t.FiredRules[:min(len(t.FiredRules), maxBars)] {
		b := bar{Label: total.Rule, Value: total.formatCounts(), magnitude: float64(total.Stopped + total.Noted)}
		if total.Stopped == 0 {
			b.Class = "note"
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

func (t *Summary) buildRoundChart() chart {
	c := chart{Title: "Rounds taken", EmptyMessage: "No rounds."}
	var counts [maxBars + 1]int
	maxRounds := 0
	for _, p := range t.Pulls {
		rounds := min(max(p.Rounds, 0), maxBars)
		counts[rounds]++
		maxRounds = max(maxRounds, rounds)
	}
	for rounds := 1; rounds <= maxRounds; rounds++ {
		label := text.FormatCount(rounds, "round")
		if rounds == maxBars {
			label += " or more"
		}
		c.Bars = append(c.Bars, newCountBar(label, counts[rounds]))
	}
	return c
}

// buildCostChart charts tokens instead of cost if any price is unknown.
func (t *Summary) buildCostChart() chart {
	c := chart{Title: "Highest cost"}
	for _, p := range t.Pulls {
		b := bar{Label: p.Name + " " + p.Title, Value: p.Spent.Cost(), magnitude: p.Spent.CostUSD}
		if t.Spent.Unpriced > 0 || (t.Spent.CostUSD == 0 && t.Spent.Calls > 0) {
			c.Title = "Most tokens"
			b = newCountBar(b.Label, p.Spent.Tokens())
		}
		if p.Spent.Calls > 0 {
			c.Bars = append(c.Bars, b)
		}
	}
	slices.SortStableFunc(c.Bars, func(a, b bar) int { return cmp.Compare(b.magnitude, a.magnitude) })
	c.Bars = c.Bars[:min(len(c.Bars), maxBars)]
	return c
}

func (t *Summary) buildDismissalChart() chart {
	c := chart{Title: "Dismissals by rule", EmptyMessage: "No finding was dismissed."}
	for _, d := range t.DismissalsByRule {
		c.Bars = append(c.Bars, newCountBar(d.Rule, d.Count))
	}
	return c
}

// formatNumber writes a number with thousands separators.
func formatNumber(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", formatNumber(n/1000), n%1000)
}
