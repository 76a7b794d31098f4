// Package betterleaks_test compares the secret scan with betterleaks' own scanner. It is a
// module of its own, so that loopward does not depend on what that scanner imports.
package betterleaks_test

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/betterleaks/betterleaks/v2/config"
	"github.com/betterleaks/betterleaks/v2/scan"

	"github.com/org/loopward/judge/checks/secrets"
)

// replacedRules are those for which loopward has rules of its own, with other matches.
var replacedRules = []string{"generic-credential-uri", "generic-password", "mongodb-connection-string", "gcp-service-account"}

// multilineRules match a block of which loopward masks only the key material, which a
// sample generated from the regex lacks.
var multilineRules = []string{"private-key", "gcp-application-default-credentials", "kubernetes-secret-yaml"}

// writeSample writes a random text that re matches, if its assertions hold.
func writeSample(out *strings.Builder, re *syntax.Regexp, random *rand.Rand) {
	switch re.Op {
	case syntax.OpLiteral:
		literal := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 {
			literal = strings.ToLower(literal)
		}
		out.WriteString(literal)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte(' ')
	case syntax.OpCharClass:
		var characters []rune
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := max(bounds[0], ' '); r <= min(bounds[1], '~'); r++ {
				characters = append(characters, r)
			}
		}
		if characters == nil {
			characters = re.Rune[:1]
		}
		out.WriteRune(characters[random.IntN(len(characters))])
	case syntax.OpAlternate:
		writeSample(out, re.Sub[random.IntN(len(re.Sub))], random)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		for range chooseRepeatCount(re, random) {
			writeSample(out, re.Sub[0], random)
		}
	default:
		for _, sub := range re.Sub {
			writeSample(out, sub, random)
		}
	}
}

// chooseRepeatCount makes values long and optional syntax short, as in real files.
func chooseRepeatCount(re *syntax.Regexp, random *rand.Rand) int {
	const valueLength = 32
	switch {
	case re.Op == syntax.OpPlus:
		return 1 + random.IntN(valueLength)
	case re.Op != syntax.OpRepeat || re.Min == 0:
		return random.IntN(2)
	case re.Max < 0:
		return max(re.Min, valueLength)
	}
	return max(re.Min, min(re.Max, valueLength))
}

func TestSecretsThatBetterleaksFindsAreMasked(t *testing.T) {
	const sampleCount = 12
	defaults, err := config.Default()
	if err != nil {
		t.Fatal(err)
	}
	reference, err := scan.New(defaults, scan.WithMaxDecodeDepth(5))
	if err != nil {
		t.Fatal(err)
	}
	wrappers := []func(string) string{
		func(s string) string { return s },
		func(s string) string { return "é := \"" + s + "\" // note" },
		func(s string) string { return "data: " + base64.StdEncoding.EncodeToString([]byte(s)) },
		func(s string) string { return "'" + hex.EncodeToString([]byte(s)) + "'" },
	}
	random := rand.New(rand.NewPCG(1, 2))
	scanner := secrets.New(nil)
	foundRules := map[string]bool{}
	findingCount := 0
	missCount := 0
	for _, rule := range defaults.Rules {
		if rule.Regex == "" || slices.Contains(replacedRules, rule.ID) || slices.Contains(multilineRules, rule.ID) {
			continue
		}
		tree, err := syntax.Parse(rule.Regex, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for i := range sampleCount {
			var sample strings.Builder
			writeSample(&sample, tree, random)
			text := wrappers[i%len(wrappers)](sample.String()) + "\n# " + rule.Keywords[0] + "\n"
			for _, finding := range reference.ScanString(text) {
				if finding.RuleID != rule.ID {
					continue
				}
				foundRules[rule.ID] = true
				findingCount++
				if masked := scanner.Mask(text); masked == text || strings.Contains(masked, finding.Match.Value) {
					missCount++
					t.Logf("%s: %q is not masked in %q", rule.ID, finding.Match.Value, sample.String())
				}
			}
		}
	}
	t.Logf("%d findings of %d rules", findingCount, len(foundRules))
	// loopward only estimates the token ratio, so a short random value can look like words.
	if maxMissCount := findingCount / 1000; missCount > maxMissCount {
		t.Errorf("%d secrets are not masked, expected at most %d", missCount, maxMissCount)
	}
	if len(foundRules) < len(defaults.Rules)*3/4 {
		t.Errorf("the samples cover only %d of %d rules", len(foundRules), len(defaults.Rules))
	}
}
