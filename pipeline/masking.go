package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/secrets"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/provider"
)

// outputMasker masks what leaves a run: the record, from which every output is rendered,
// the values passed to the request's callbacks, and the model's prompts. The verdict is
// decided on unmasked paths, so a crafted secret cannot hide a path from CODEOWNERS.
type outputMasker struct {
	masker judge.Masker
	// cache maps each text to its masked form, because every checkpoint masks the entire record.
	cache sync.Map
	// realNames maps the alias of each path or report that contains a secret to its name.
	realNames map[string]string
}

// newOutputMasker gives each of names that contains a secret an alias with a short digest,
// so that it is distinct from other such names and equal in every run.
func newOutputMasker(masker judge.Masker, names []string) *outputMasker {
	m := &outputMasker{masker: masker, realNames: map[string]string{}}
	for _, name := range names {
		masked := masker.Mask(name)
		if masked != name {
			digest := sha256.Sum256([]byte(name))
			masked = strings.Replace(masked, secrets.Redacted, fmt.Sprintf("[REDACTED-%x]", digest[:3]), 1)
			m.realNames[masked] = name
		}
		m.cache.Store(name, masked)
	}
	return m
}

// listLedgerKeys returns the names by which the ledger refers to the files and reports of in.
func listLedgerKeys(in *input) (names []string) {
	for _, file := range in.Change.Files {
		names = append(names, file.Path, file.OldPath)
	}
	return append(names, listReportOrigins(in)...)
}

func listReportOrigins(in *input) (names []string) {
	for _, source := range in.Reports {
		names = append(names, cmp.Or(source.Origin, source.Name))
	}
	return names
}

func (m *outputMasker) maskText(text string) string {
	cached, _ := m.cache.Load(text)
	masked, ok := cached.(string)
	if !ok {
		masked = m.masker.Mask(text)
		m.cache.Store(text, masked)
	}
	return masked
}

// maskValue returns a deep copy of value with all of its text masked.
func maskValue[T any](m *outputMasker, value T) T { return mapStrings(value, m.maskText) }

// restoreNames replaces the aliases in value, which an earlier run stored.
func restoreNames[T any](m *outputMasker, value T) T {
	if len(m.realNames) == 0 {
		return value
	}
	return mapStrings(value, func(text string) string {
		if path, ok := m.realNames[text]; ok {
			return path
		}
		return text
	})
}

// maskModels makes each model of r mask its requests.
func maskModels(r *reviewer.Reviewer, masker judge.Masker) {
	for _, model := range []*provider.Model{&r.Model, &r.Fallback, &r.Verifier} {
		if *model != nil {
			*model = maskingModel{*model, masker}
		}
	}
}

// maskingModel masks each request, whatever built it.
type maskingModel struct {
	provider.Model
	masker judge.Masker
}

func (m maskingModel) Complete(ctx context.Context, request provider.Request) (provider.Reply, error) {
	return m.Model.Complete(ctx, mapStrings(request, m.masker.Mask))
}
