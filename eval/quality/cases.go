package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/org/loopward/internal/text"
)

// reviewCase is one pull request.
type reviewCase struct {
	ID         string `json:"id"`
	Repository string `json:"repo"`
	Base       string `json:"base"`
	Head       string `json:"head"`
	// Comments is empty for an ordinary change, which is scored only on whether it is blocked.
	Comments []comment `json:"comments"`

	// alias names the case in an exchange, without revealing what kind it is.
	alias string
}

// comment is a defect that a review is expected to report.
type comment struct {
	Text     string `json:"comment"`
	Severity string `json:"severity"`
	Category string `json:"category"`
}

// readCases returns the cases of all the files, in the order of their ids' hashes.
func readCases(paths []string) (cases []reviewCase, err error) {
	repositoryPattern := regexp.MustCompile(`^\w[\w-]*/\.?\w[\w.-]*$`)
	commitPattern := regexp.MustCompile(`^[0-9a-f]{40}$`)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var fileCases []reviewCase
		if err := json.Unmarshal(text.Decode(data), &fileCases); err != nil {
			return nil, fmt.Errorf("%s is not a JSON list of cases: %w", path, err)
		}
		for i, c := range fileCases {
			if c.ID == "" || !repositoryPattern.MatchString(c.Repository) || !commitPattern.MatchString(c.Base) || !commitPattern.MatchString(c.Head) {
				return nil, fmt.Errorf("%s: entry %d needs an id, a repo as OWNER/NAME, and full commit hashes in base and head", path, i+1)
			}
		}
		cases = append(cases, fileCases...)
	}
	slices.SortStableFunc(cases, func(a, b reviewCase) int {
		hashA := sha256.Sum256([]byte(a.ID))
		hashB := sha256.Sum256([]byte(b.ID))
		return bytes.Compare(hashA[:], hashB[:])
	})
	for i := range cases {
		cases[i].alias = fmt.Sprintf("case-%02d", i+1)
	}
	return cases, nil
}
