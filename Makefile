VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST      ?= dist

GOLANGCI_VERSION := v2.15.0
PYTHON_LINTERS   := ruff==0.17.8 mypy==2.5.0

cache    := $(CURDIR)/.cache
golangci := $(cache)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
venv     := $(cache)/venv
flags    := -trimpath -ldflags '-s -w -X walmap/internal/cli.version=$(VERSION)'

named = $(shell find . -name '.?*' -prune -o -name '$(1)' -print)

# The tests in files with a build tag, as arguments for go test, so that untagged tests do not run a second time.
tagged-files = $(shell grep -lE '^//go:build.* $(1)' $(call named,*_test.go))
tagged-names = $(shell sed -nE 's/^func (Test[A-Za-z0-9_]*).*/\1/p' $(call tagged-files,$(1)) /dev/null | paste -sd'|' -)
tagged       = -run '^($(call tagged-names,$(1)))$$' $(sort $(dir $(call tagged-files,$(1))))

.PHONY: build demo test postgres lint interop soak bench install dist

build: ## bin/walmap
	CGO_ENABLED=0 go build $(flags) -o bin/walmap ./cmd/walmap

demo: build ## the shop example on throwaway servers; needs PostgreSQL's programs
	bin/walmap demo

test: postgres ## needs PostgreSQL's programs
	go test -timeout 20m ./...

# Says once, not in every package, how to install PostgreSQL if it is missing.
postgres:
	@go test -failfast ./internal/pgtest

interop: postgres ## against real Kafka, Apicurio and other clients; also needs Java 17, Maven, Python 3.11, micromamba, npm, Chromium and (except on Debian) promtool
	go test -tags interop -timeout 30m -p 1 $(call tagged,interop)

soak: postgres ## long runs under random faults; needs what interop does
	go test -tags interop,soak -timeout 3h -p 1 -count 1 -v $(call tagged,soak)

bench: build ## the figures of docs/performance.md; needs Linux, Java 17 and Maven; ARGS=-help lists the workloads
	@go run -tags interop ./internal/bench -walmap bin/walmap $(ARGS)

lint: $(golangci) $(venv)/installed
	go vet -tags interop,soak ./...
	$(golangci) run
	$(venv)/bin/ruff check
	$(venv)/bin/ruff format --check $(call named,*.py)
	$(venv)/bin/mypy --strict --cache-dir $(cache)/mypy $(call named,*.py)

$(golangci):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(venv)/installed: Makefile $(call named,requirements.txt)
	python3 -m venv $(venv)
	$(venv)/bin/pip install --quiet --disable-pip-version-check $(PYTHON_LINTERS) $(addprefix -r ,$(filter %.txt,$^))
	touch $@

install: ## into $GOBIN, or ~/go/bin
	CGO_ENABLED=0 go install $(flags) ./cmd/walmap

dist: ## an archive with a static binary for each of PLATFORMS, and their checksums
	mkdir -p $(DIST)
	rm -f $(DIST)/walmap_*.tar.gz
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; \
	  CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build $(flags) -o $(DIST)/walmap ./cmd/walmap; \
	  tar -czf $(DIST)/walmap_$(VERSION)_$${os}_$$arch.tar.gz -C $(DIST) walmap -C $(CURDIR) README.md CHANGELOG.md docs; \
	  rm $(DIST)/walmap; \
	done
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) walmap_*.tar.gz > SHA256SUMS
