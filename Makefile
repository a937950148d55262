# What these targets install goes under .cache, and comes last on PATH.
CACHE := $(CURDIR)/.cache
export PATH := $(PATH):$(CACHE)/kube/bin:$(CACHE)/tools/bin:$(CACHE)/prometheus/usr/bin

# Extra flags for `go test`, such as -race or -run.
TESTFLAGS ?=

# The benchmarks that `make bench` runs, as a regular expression, and extra flags for them.
BENCH ?= .
BENCHFLAGS ?=

# The oldest Kubernetes that operon supports.
OLDEST ?= 1.29

# The frameworks that `make jobs` runs.
JOBS ?= ray dask spark mpi

# What a release is called, and what it is built for.
VERSION ?= $(shell git describe --tags --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
IMAGE ?= operon:$(VERSION)
ARCH ?= $(shell go env GOARCH)

.PHONY: help build test test-oldest test-streamed test-kubelet race jobs bench lint demo generate image dist check-dist control-plane tools

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/operon
	go build -o bin/operon ./cmd/operon

# The test cache cannot see the sources of the binary that the end-to-end tests build, hence -count=1.
# Those tests mostly wait, so more of them run at once than there are cores.
test: control-plane ## Run the tests, those on a real API server too
	go test -count=1 -p 3 -parallel 4 -timeout 25m $(TESTFLAGS) ./...

# The simulator follows the current Kubernetes, so it is not compared with an old one.
test-oldest: ## Run the tests that need an API server on Kubernetes OLDEST
	@.ci/install kubernetes=$(OLDEST)
	KUBEBUILDER_ASSETS=$(CACHE)/kube-$(OLDEST)/bin go test -count=1 -timeout 25m -skip TestSimulatorAnswersAsARealServer $(TESTFLAGS) ./test/e2e ./test/docs

# This etcd is too old for the watch cache to stream a list, so the API server streams from etcd itself.
test-streamed: control-plane ## Run them on an API server that streams lists
	APISERVER_FLAGS=--watch-cache=false go test -count=1 -timeout 25m $(TESTFLAGS) ./test/e2e ./test/docs

test-kubelet: control-plane ## Follow docs/install.md with the image in real pods; needs root on Debian 12
	@.ci/install node kubectl helm
	@$(MAKE) --no-print-directory image IMAGE=example.com/operon:v1 VERSION=v1
	test/kubelet/run dist/operon-image.tar $(TESTFLAGS)

race: ## Run the engine's tests under the race detector
	go test -race -count=1 -timeout 20m ./engine/internal/...
	go test -race -count=1 -timeout 20m ./engine -chaos.seeds=40

jobs: control-plane ## Run pods as processes, and a real job on each of JOBS; needs root
	@.ci/frameworks $(JOBS)
	go test -tags jobs -count=1 -timeout 25m -run "(?i)$$(echo $(JOBS) | tr ' ' '|')" $(TESTFLAGS) ./test/jobs

bench: control-plane ## Run the benchmarks; docs/performance.md has their figures
	go test -run '^$$' -bench '$(BENCH)' -timeout 60m ./test/bench $(BENCHFLAGS)

lint: ## Run go vet and golangci-lint
	@.ci/install golangci-lint
	go vet -tags jobs ./...
	env golangci-lint run ./...

demo: ## Show the engine at work on the simulated cluster
	@go run ./examples/demo

generate: ## Rewrite the generated files of examples/install, after a change to a bundle
	go test -count=1 ./cmd/operon/internal/manifests -run TestExample -update

image: ## Build dist/operon-image.tar, named IMAGE, with no container engine
	@.ci/release image $(VERSION) $(ARCH) $(IMAGE)

dist: ## Build an archive in dist for each of PLATFORMS
	@.ci/release archives $(VERSION) $(PLATFORMS)

check-dist: ## Try the archive, the image and `go install` of the last commit, outside the checkout
	@.ci/check-dist

control-plane: ## Install etcd, kube-apiserver and kube-controller-manager, if they are missing
	@.ci/install control-plane

tools: ## Install the other programs that lint and the tests use, if they are missing
	@.ci/install golangci-lint kubectl helm python3 promtool
