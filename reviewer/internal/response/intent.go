package response

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/modelrecord"
)

const maxCriteria = 12

var criterionStatuses = []modelrecord.CriterionStatus{modelrecord.Met, modelrecord.Unmet, modelrecord.Unclear}

// IntentSchema returns the schema of the object that ParseIntent reads.
func IntentSchema() prompt.Schema {
	criterion := prompt.ObjectOf(
		prompt.String.Named("text"), prompt.EnumOf(criterionStatuses...).Named("status"), prompt.String.Named("path"), prompt.String.Named("quote"),
	)
	return prompt.ObjectOf(prompt.String.Named("goal"), prompt.ArrayOf(criterion).Named("criteria"))
}

// ParseIntent reads the goal and the criteria, neither masked nor checked against the code.
func ParseIntent(reply string) (modelrecord.Intent, error) {
	criteria, err := parseList(reply, "criteria")
	if err != nil {
		return modelrecord.Intent{}, err
	}
	intent := modelrecord.Intent{Goal: criteria.containers[0].getString("goal")}
	for i, item := range criteria.items[:min(len(criteria.items), maxCriteria)] {
		criterion := modelrecord.Criterion{
			Text: item.getString("text"), Status: modelrecord.CriterionStatus(item.getKeyword("status")), Path: item.getString("path"), Quote: item.getString("quote"),
		}
		if strings.TrimSpace(criterion.Text) == "" || !slices.Contains(criterionStatuses, criterion.Status) {
			return modelrecord.Intent{}, fmt.Errorf("criterion %d needs a text, and a status: met, unmet or unclear", i+1)
		}
		intent.Criteria = append(intent.Criteria, criterion)
	}
	return intent, nil
}
