GO      ?= go
VERSION := $(shell cat VERSION)

# The same variables as in .promu.yml.
STAMP   := github.com/prometheus/common/version
LDFLAGS := -s -w \
	-X $(STAMP).Version=$(VERSION) \
	-X $(STAMP).Revision=$(shell git rev-parse HEAD 2>/dev/null || echo unknown) \
	-X $(STAMP).Branch=$(shell git rev-parse --abbrev-ref HEAD 2>/dev/null || echo unknown)
BUILD   := CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)'

SCENARIO ?= healthy
LISTEN   ?= 127.0.0.1:10555

.PHONY: build demo demo-stack test test-system test-tools bench bench-fleet soak generate clean

build:
	$(BUILD) -o bin/ ./cmd/...

demo: build
	@echo "Simulated metrics: http://$(LISTEN)/metrics"
	bin/mlnx_exporter --demo --demo.scenario=$(SCENARIO) --web.listen-address=$(LISTEN)

demo-stack: test-tools
	$(GO) run -tags system ./test/stack/demo

# TESTFLAGS=-race needs a C compiler.
test:
	$(GO) test $(TESTFLAGS) ./...

test-system: test-tools
	$(GO) test $(TESTFLAGS) -tags system -p 1 -timeout 20m ./test/...

test-tools:
	test/tools.sh

# The benchmarks and the long soak. docs/performance.md has their figures.
bench: test-tools
	$(GO) test -tags system -timeout 1h -run '^$$' -bench Scrape -benchtime 1x -v ./test/lab

bench-fleet: test-tools
	$(GO) test -tags system -timeout 1h -run '^$$' -bench Fleet -benchtime 1x -v ./test/fleet

soak:
	$(GO) test -tags system -race -timeout 20m -count 1 -v ./test/soak -soak.for=10m

# Rewrites the files that are made from the source. `make test` fails while one is stale.
generate:
	$(GO) run ./mixin/render
	$(GO) test ./collector -run TestReference -update

clean:
	rm -rf bin dist
