version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/scripts/lint/rules.go
    # The layers of docs/architecture.md.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["${base-path}/internal/text/**", "${base-path}/internal/parallel/**", "${base-path}/internal/glob/**", "${base-path}/internal/retry/**", "${base-path}/internal/syntax/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/syntax
          deny: &module
            - {pkg: github.com/org/loopward, desc: a package imports only from lower layers}
        change:
          list-mode: lax
          files: ["${base-path}/change/**", "${base-path}/internal/git/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/change
            - github.com/org/loopward/internal/git$
          deny: *module
        judge:
          list-mode: lax
          files: ["${base-path}/judge/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/internal/syntax
            - github.com/org/loopward/change$
            - github.com/org/loopward/judge
          deny: *module
        reviewer:
          list-mode: lax
          files: ["${base-path}/reviewer/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/internal/syntax
            - github.com/org/loopward/change$
            - github.com/org/loopward/judge$
            - github.com/org/loopward/reviewer
          deny: *module
        gate:
          list-mode: lax
          files: ["${base-path}/gate/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/change$
            - github.com/org/loopward/judge$
            - github.com/org/loopward/gate
          deny: *module
        policy:
          list-mode: lax
          files: ["${base-path}/policy/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/change$
            - github.com/org/loopward/judge
            - github.com/org/loopward/gate
            - github.com/org/loopward/reviewer
          deny: *module
        audit:
          list-mode: lax
          files: ["${base-path}/audit/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/change$
            - github.com/org/loopward/judge$
            - github.com/org/loopward/judge/convergence
            - github.com/org/loopward/judge/intent
            - github.com/org/loopward/judge/reports$
            - github.com/org/loopward/gate
            - github.com/org/loopward/reviewer/modelrecord
            - github.com/org/loopward/audit
          deny: *module
        pipeline:
          list-mode: lax
          files: ["${base-path}/pipeline/**", "!$test"]
          allow:
            - github.com/org/loopward/internal/text
            - github.com/org/loopward/internal/parallel
            - github.com/org/loopward/internal/glob
            - github.com/org/loopward/internal/retry
            - github.com/org/loopward/change$
            - github.com/org/loopward/judge
            - github.com/org/loopward/gate
            - github.com/org/loopward/reviewer
            - github.com/org/loopward/policy
            - github.com/org/loopward/audit
            - github.com/org/loopward/internal/recordstore
          deny: *module
        pure:
          list-mode: lax
          files: ["${base-path}/gate/**", "${base-path}/judge/*.go", "${base-path}/judge/convergence/**", "${base-path}/judge/intent/**", "!$test"]
          deny:
            - {pkg: os, desc: a verdict must be recomputable offline}
            - {pkg: net, desc: a verdict must be recomputable offline}
        entry-points:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/app/**", "!${base-path}/internal/testutil/**", "!$test"]
          deny:
            - {pkg: github.com/org/loopward/internal/app, desc: only cmd and other entry points import an entry point}
        testutil:
          list-mode: lax
          files: ["${base-path}/cmd/**", "${base-path}/internal/**", "!${base-path}/internal/testutil/**", "!$test"]
          deny:
            - {pkg: github.com/org/loopward/internal/testutil, desc: testutil is only for tests}
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Only the Events API dropped this field. The endpoints that are faked still send it.
      - {path: internal/testutil/fakegithub/, linters: [staticcheck], text: AuthorAssociation is deprecated}

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  build-tags: [release]
