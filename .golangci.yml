version: "2"
run:
  build-tags: [system, guest]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    errcheck:
      exclude-functions:
        - (github.com/go-kit/log.Logger).Log
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
