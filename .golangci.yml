version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, intrange, misspell, nolintlint, unconvert, wastedassign]
formatters:
  enable: [gofmt]
