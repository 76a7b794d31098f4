module github.com/org/loopward/test/betterleaks

go 1.27.0

require (
	github.com/betterleaks/betterleaks/v2 v2.0.3
	github.com/org/loopward v0.0.0
)

require (
	github.com/dlclark/regexp2 v1.11.5 // indirect
	github.com/expr-lang/expr v1.18.2 // indirect
	github.com/hashicorp/go-version v1.9.0 // indirect
	github.com/mattn/go-isatty v0.0.24 // indirect
	github.com/pelletier/go-toml/v2 v2.4.3 // indirect
	github.com/rrethy/ahocorasick v1.0.0 // indirect
	github.com/sourcegraph/go-diff v0.14.1 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/org/loopward => ../..
