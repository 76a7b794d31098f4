package reviewer

import "github.com/org/loopward/judge"

// Rules lists the rules of the model's findings.
var Rules = []judge.Rule{{ID: "model/defect", Action: judge.ActionBlock, Description: "A defect that the language model reports, with a quotation of the code."}}
