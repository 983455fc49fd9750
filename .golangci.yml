version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
