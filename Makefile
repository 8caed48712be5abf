# Each target installs the tools and sources that it lacks into Chef's cache; see docs/images.md.

WASM_SPEC_DIR ?= ../shared/wasm-spec

# The start of the names of the targets to fuzz, and the time for each.
FUZZ = Fuzz
FUZZ_TIME = 1m

# Prints the path of a tool, after installing it if it is missing.
TOOL = go run ./internal/fetch/tool

# Built from source, as it refuses code for a later Go than the one that built it.
GOLANGCI_LINT = go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

TYPED_PYTHON = $(shell find symapi interp bench -name '*.py' ! -name '*_test.py' ! -name 'test_*.py' ! -path '*/testdata/*')

.PHONY: bench build cluster demo test conformance race cross-check fuzz release lint lint-go lint-python lint-lua

build:
	CGO_ENABLED=0 go build -o bin/chef ./cmd/chef

cluster:
	CGO_ENABLED=0 go build -o bin/chef-cluster ./cmd/chef-cluster

# TARGETS may name some of the systems, as in TARGETS=linux/amd64; see docs/install.md.
release:
	rm -rf bin/release
	go run ./internal/release bin/release $(TARGETS)

# The demo starts with no saved findings, so it shows only what the search finds. Status 1 means findings.
demo: build
	rm -rf bin/demo && mkdir bin/demo
	xlrd=$$(go run ./packages-under-test/roots xlrd) && \
	{ bin/chef test packages-under-test/xlrd_test.py --path "$$xlrd" --no-mutate --time 30s \
		--out bin/demo --json bin/demo/report.json || [ $$? -eq 1 ]; }
	go run ./packages-under-test/demo bin/demo/report.json

test:
	$(TOOL) zig python lua5.1 lua5.4 z3
	$(TOOL) temporal seaweedfs || echo "Leaving out the tests of chef-cluster that need Temporal and SeaweedFS."
	spec=$$(cd "$(WASM_SPEC_DIR)" 2>/dev/null && pwd) && $(TOOL) wast2json || \
		echo "Leaving out the WebAssembly specification's tests, which need wast2json, and their directory in WASM_SPEC_DIR."; \
	WASM_SPEC_DIR=$$spec go test -timeout 25m $(TEST_FLAGS) ./...

# The interpreters' own tests, whole; see docs/conformance.md.
conformance:
	cd interp/conformance && go test -all -timeout 1h

# The race detector needs a C compiler.
race:
	$(MAKE) test TEST_FLAGS='-race -timeout 4h'

# The long mode of every cross-check; see docs/testing.md.
cross-check:
	CHEF_LONG=1 $(MAKE) test TEST_FLAGS='-count 1 -timeout 12h'
	$(MAKE) fuzz

# Go fuzzes one target at a time.
fuzz:
	for file in $$(grep -rl --include '*_test.go' '^func $(FUZZ)' .); do \
		for target in $$(sed -n 's/^func \($(FUZZ)[A-Za-z]*\)(.*/\1/p' $$file); do \
			echo $$target; \
			go test $$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 100x || exit; \
		done; \
	done

# BENCH_FLAGS chooses sections, targets and times; see docs/benchmarks.md.
bench:
	go run ./bench $(BENCH_FLAGS)

lint: lint-go lint-python lint-lua

lint-go:
	unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "Run gofmt on: $$unformatted"; exit 1; }
	$(GOLANGCI_LINT) run

# mypy takes one file at a time, as the engines' drivers may share a module name.
lint-python:
	ruff=$$($(TOOL) ruff) && "$$ruff" check
	mypy=$$($(TOOL) mypy) && for file in $(TYPED_PYTHON); do "$$mypy" --strict $$file || exit; done

lint-lua:
	luacheck=$$($(TOOL) luacheck) && "$$luacheck" --quiet .
