version: "2"

run:
  build-tags: [interop, soak]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [walmap]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling]

  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks: [all, -ST1000, -ST1005, -QF1008] # messages may begin with PostgreSQL or Kafka
    usetesting:
      context-background: false # clean-ups run after t.Context ends
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: dot-imports
        - name: early-return
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods, disableChecksOnConstants]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code

    # Imports point one way: capture, schemas, registry, mapping, internal, cmd. Findings and faults serve them all.
    depguard:
      rules:
        vocabulary:
          list-mode: strict
          files: ["${config-path}/internal/finding/*.go", "${config-path}/internal/fault/*.go", "${config-path}/capture/change/*.go", "!$test"]
          allow: [$gostd, walmap/capture/change, walmap/internal/finding, github.com/agnivade/levenshtein]
        capture:
          list-mode: lax
          files: ["${config-path}/capture/**", "!$test"]
          allow: [walmap/capture, walmap/internal/finding, walmap/internal/fault]
          deny:
            - {pkg: walmap/, desc: capture comes first}
            - {pkg: github.com/twmb, desc: capture knows no Kafka or Avro}
            - {pkg: github.com/hamba, desc: capture knows no Avro}
        schemas:
          list-mode: lax
          files: ["${config-path}/schemas/**", "!$test"]
          allow: [walmap/schemas, walmap/capture/change, walmap/internal/finding, walmap/internal/fault, walmap/internal/projectfile]
          deny:
            - {pkg: walmap/, desc: schemas comes before registry and mapping}
            - {pkg: github.com/jackc, desc: contracts know no PostgreSQL}
        registry:
          list-mode: lax
          files: ["${config-path}/registry/**", "!$test"]
          allow: [walmap/registry, walmap/schemas, walmap/internal/finding, walmap/internal/fault]
          deny:
            - {pkg: walmap/, desc: registry comes before mapping}
        mapping:
          list-mode: lax
          files: ["${config-path}/mapping/**", "!$test"]
          allow: [walmap/mapping, walmap/registry, walmap/schemas, walmap/capture/change, walmap/internal/finding, walmap/internal/fault]
          deny:
            - {pkg: walmap/, desc: "mapping sees only capture/change of capture, and comes before internal"}
            - {pkg: github.com/twmb/franz-go/pkg/kgo, desc: mapping does no I/O}
        engine:
          files: ["${config-path}/internal/state/**", "${config-path}/internal/engine/**", "!$test"]
          deny:
            - {pkg: walmap/capture$, desc: the engine knows no PostgreSQL}
            - {pkg: walmap/internal/publish, desc: the engine knows no Kafka}
            - {pkg: walmap/internal/pipeline, desc: the pipeline drives the engine}
        commands:
          files: ["${config-path}/internal/**", "!${config-path}/internal/cli/**", "!${config-path}/internal/clitest/**", "!$test"]
          deny:
            - {pkg: walmap/internal/cli, desc: commands come last}
            - {pkg: github.com/spf13/cobra, desc: flags belong in internal/cli}
