# The development commands. CONTRIBUTING.md describes them.
.PHONY: build test test-quick test-race lint vulncheck docs

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

# The packages with unit tests: all but those that test the built binary.
UNIT_PACKAGES = $(shell go list ./... | grep -v /loopward/test/)

# The packages whose goroutines share state. The race detector needs its own build of every dependency.
RACE_PACKAGES = ./internal/parallel ./internal/git ./judge ./judge/checks ./judge/checks/secrets ./judge/checks/testchanges \
	./reviewer ./pipeline ./internal/app/server/gitcache ./internal/app/server/queue

build:
	go build -o loopward ./cmd/loopward

test:
	go test ./...

test-quick:
	@go test -short $(UNIT_PACKAGES)

test-race:
	go test -race -short $(RACE_PACKAGES)

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@latest ./...

docs:
	go test ./test/docs -update
