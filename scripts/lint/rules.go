//go:build ruleguard

// Package lint defines the style rules that gocritic's ruleguard check runs.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func reportMutationInHeader(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ } else { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
	).
		Where(!m["init"].Text.Matches(`^[\w, ]+ :=`)).
		At(m["init"]).
		Report(`move this statement out of the header: only a declaration belongs there`)
}

func reportUnparenthesisedAnd(m dsl.Matcher) {
	m.Match(`$_ && $_ || $_`, `$_ || $_ && $_`).
		Report(`put parentheses around && inside ||`)
}
