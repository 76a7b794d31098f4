package syntax_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/syntax"
)

func BenchmarkParse(b *testing.B) {
	for _, sample := range samples {
		source := []byte(strings.Repeat(sample.source, 200))
		if syntax.DetectLanguage(sample.name) == syntax.Go {
			continue // go/parser rejects a repeated package clause
		}
		b.Run(sample.name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				if _, err := syntax.Parse(sample.name, source); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
