version: "2"

run:
  timeout: 15m
  build-tags: [jobs, kubelet]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    revive:
      rules:
        - name: blank-imports
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test's helper may well be called with one value only.
      - path: _test\.go
        linters: [unparam]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
