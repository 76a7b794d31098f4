package judge

// Topic is the heading of a row in the verdict's summary table.
type Topic string

// The topics of the summary table.
const (
	TopicTests        Topic = "Tests"
	TopicCoverage     Topic = "Coverage"
	TopicDependencies Topic = "Dependencies"
	TopicShallow      Topic = "Less deeply analysed"
)

// Summary is one fact for the verdict's summary table, such as "3 added, 1
// assertion removed". The summaries of one topic share a row.
type Summary struct {
	Topic Topic `json:"topic"`
	// Text is one line of plain text, in which backticks mark code.
	Text string `json:"text"`
}
