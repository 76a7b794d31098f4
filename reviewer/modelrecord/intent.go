package modelrecord

// Intent is the model's comparison of a description with the change.
type Intent struct {
	Goal     string      `json:"goal"`
	Criteria []Criterion `json:"criteria,omitempty"`
}

// CriterionStatus says whether the change meets a criterion.
type CriterionStatus string

// A criterion is Met only with a quotation that is really in the change.
const (
	Met     CriterionStatus = "met"
	Unmet   CriterionStatus = "unmet"
	Unclear CriterionStatus = "unclear"
)

// Criterion is one thing that a description or a linked issue asks for.
type Criterion struct {
	Text   string          `json:"text"`
	Status CriterionStatus `json:"status"`
	Path   string          `json:"path,omitempty"`
	Line   int             `json:"line,omitempty"`
	Quote  string          `json:"quote,omitempty"`
}

// StoredIntent is an Intent between runs.
type StoredIntent struct {
	Intent
	// Description is a hash of the text and the configuration, and Change of the code.
	Description string `json:"description"`
	Change      string `json:"change"`
}
