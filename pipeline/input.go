package pipeline

import (
	"sync"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/reviewer"
)

// input is a Request with the values derived from it. Steps do not modify it.
type input struct {
	Request
	// model is the policy's model settings with the operator's model applied.
	model reviewer.Settings
	reads *readMonitor
	past  *pastLedgers
}

func newInput(request Request) *input {
	reads := &readMonitor{}
	request.Change = reads.monitorChange(*request.Change)
	return &input{Request: request, model: request.Models.Settings(request.Policy), reads: reads, past: &pastLedgers{recall: request.Recall}}
}

// pastLedgers caches the ledgers of other recent work. Loading them costs a
// request, so only a model review does it, and later steps reuse the result.
type pastLedgers struct {
	recall func() []ledger.Ledger
	once   sync.Once
	loaded []ledger.Ledger
}

func (p *pastLedgers) loadLedgers() []ledger.Ledger {
	if p.recall != nil {
		p.once.Do(func() { p.loaded = p.recall() })
	}
	return p.loaded
}
