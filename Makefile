FAULTS ?= 120
SEED ?= 1
FLEETS ?= 2
BENCH ?= *
ONLY ?=
# Tests spend much of their time waiting for other processes.
THREADS ?= $(shell echo $$((3 * $$(getconf _NPROCESSORS_ONLN))))
QUERIES_BUILD ?= cargo check --workspace
OPENCLAW_VERSION ?= 2026.6.33
OPENCLAW := $(CURDIR)/target/openclaw/$(OPENCLAW_VERSION)
AGENTS := $(CURDIR)/target/agents
AGENT_PACKAGES := @mariozechner/pi-coding-agent@0.73.1 @openai/codex@0.177.4 \
	@anthropic-ai/claude-code@2.1.358
GITHUB_SCHEMA := $(CURDIR)/target/github-schema
GITHUB_SCHEMA_PACKAGES := @octokit/openapi@24.0.0 @octokit/openapi-webhooks@12.1.0 \
	ajv@8.20.0 ajv-formats@3.0.1
GITHUB_RECORD := $(GITHUB_SCHEMA)/record.jsonl
NODE_TOOLS := node_modules/.package-lock.json
PYTHON_TOOLS := $(CURDIR)/target/python
PYTHON_FILES := $(wildcard orchestrator/benches/programs/*.py)
PYTHON_PACKAGES := orchestrator/benches/programs/requirements.txt

# Cargo builds `muster-runner`, which these start, only for the tests of its own package.
END_TO_END := --test e2e --test runner

# Runs `cargo test` with these arguments. Only a run that passes leaves a record of GitHub's traffic.
define test_and_record
mkdir -p "$(GITHUB_SCHEMA)" && rm -f "$(GITHUB_RECORD)" "$(GITHUB_RECORD).new"
MUSTER_TEST_GITHUB_RECORD="$(GITHUB_RECORD).new" RUST_TEST_THREADS=$(THREADS) \
	cargo test --locked --workspace $(1)
mv "$(GITHUB_RECORD).new" "$(GITHUB_RECORD)"
endef

SHELL_FILES := $(filter-out %.mjs,$(wildcard scripts/*)) $(wildcard crates/inspector/src/chromium/*.sh \
	orchestrator/tests/e2e/scripts/*.sh configs/demo/agent/*/*.sh \
	configs/solo/tasks/*/*/*.sh configs/fleet/scenarios/tasks/*/*/*.sh) .ci/run

.PHONY: demo test test-openclaw test-agents test-github-schema test-namespaces test-alerts test-install \
	test-model test-cache soak bench dist lint lint-macos lint-workflows queries reference prerequisites

demo: prerequisites
	cargo run --locked --bin muster -- demo --no-serve

# The tests of outside guards and of the dashboard run Node.
test: $(NODE_TOOLS) prerequisites
	@scripts/install-prerequisites git-lfs pgbouncer
	$(call test_and_record)

test-openclaw:
	@scripts/install-prerequisites node
	@scripts/install-from-npm "$(OPENCLAW)" openclaw@$(OPENCLAW_VERSION)
	MUSTER_TEST_OPENCLAW="$(OPENCLAW)" cargo test --locked --workspace --test openclaw

# Needs root, for a network that is only loopback: the agents may call out.
test-agents: prerequisites
	@scripts/install-prerequisites node iproute2
	@scripts/install-from-npm "$(AGENTS)" $(AGENT_PACKAGES)
	cargo test --locked --workspace $(END_TO_END) --no-run
	PATH="$(AGENTS)/node_modules/.bin:$$PATH" unshare --net sh -c 'ip link set lo up && \
		cargo test --frozen --workspace $(END_TO_END) recipes:: -- --ignored'

test-github-schema: $(GITHUB_RECORD)
	@scripts/install-prerequisites node
	npm install --prefix "$(GITHUB_SCHEMA)" --save-exact --ignore-scripts --no-audit --no-fund \
		--loglevel=error $(GITHUB_SCHEMA_PACKAGES)
	node orchestrator/tests/github-schema.mjs "$(GITHUB_SCHEMA)"

# Needs root.
test-namespaces:
	@scripts/install-prerequisites iproute2 faketime
	unshare --mount cargo test --locked --workspace $(END_TO_END) -- namespaces:: soak:: --ignored

# Where there is no promtool on PATH, install-prerequisites may unpack one under target/.
test-alerts: PROMTOOL = PATH="$$PATH:$(CURDIR)/target/promtool/usr/bin" promtool
test-alerts:
	@scripts/install-prerequisites promtool
	$(PROMTOOL) check rules dashboards/alerts.yml
	$(PROMTOOL) test rules dashboards/alerts.test.yml

test-install:
	@scripts/install-prerequisites node
	scripts/test-install

test-model: prerequisites
	cargo build --locked --bin muster
	scripts/test-model target/debug/muster "$(URL)" "$(MODEL)"

test-cache: prerequisites
	@scripts/install-prerequisites node
	@scripts/install-from-npm "$(AGENTS)" $(AGENT_PACKAGES)
	cargo build --locked --bin muster
	PATH="$(AGENTS)/node_modules/.bin:$$PATH" scripts/test-cache target/debug/muster "$(URL)" "$(MODEL)"

# Needs root, to mount a disk that can fill.
soak:
	@scripts/install-prerequisites faketime
	MUSTER_SOAK_FAULTS=$(FAULTS) MUSTER_SOAK_SEED=$(SEED) MUSTER_SOAK_FLEETS=$(FLEETS) \
		unshare --mount cargo test --locked --workspace $(END_TO_END) soak:: -- --ignored --nocapture

bench: $(NODE_TOOLS) $(PYTHON_TOOLS)/installed prerequisites
	cargo build --locked --release --workspace --bins --bench "*"
	MUSTER_BENCH_INSPECT_AI="$(PYTHON_TOOLS)/bin/inspect" \
		cargo bench --locked --workspace --no-fail-fast --bench "$(BENCH)" -- $(ONLY)

dist:
	@scripts/dist target/dist

# `--all-targets` leaves out the test targets that `make test` does not run.
lint: $(NODE_TOOLS) $(PYTHON_TOOLS)/installed
	@scripts/install-prerequisites shellcheck
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --workspace --test corpus --test openclaw -- -D warnings
	shellcheck --external-sources $(SHELL_FILES)
	npm run --silent lint
	"$(PYTHON_TOOLS)/bin/ruff" check --no-cache $(PYTHON_FILES)
	"$(PYTHON_TOOLS)/bin/ruff" format --no-cache --check $(PYTHON_FILES)
	"$(PYTHON_TOOLS)/bin/mypy" --strict --cache-dir "$(PYTHON_TOOLS)/cache" $(PYTHON_FILES)

# Needs micromamba.
lint-macos:
	scripts/lint-macos target/macos --package muster --package muster-runner

lint-workflows:
	actionlint .github/workflows/*.yml configs/github-actions.yml

queries: prerequisites
	scripts/with-postgres scripts/prepare-queries $(QUERIES_BUILD)

# Rewrites the config's schema, and the manual's page of keys from that.
reference:
	@scripts/install-prerequisites node
	mkdir -p target && cargo run --locked --quiet --bin muster -- schema >target/muster.schema.json
	mv target/muster.schema.json configs/muster.schema.json
	node scripts/reference.mjs

prerequisites:
	@scripts/install-prerequisites

# `make test` leaves it up to date.
$(GITHUB_RECORD): $(shell find orchestrator/src orchestrator/tests -type f) | $(NODE_TOOLS) prerequisites
	@scripts/install-prerequisites git-lfs
	$(call test_and_record,$(END_TO_END) github::)

$(NODE_TOOLS): package-lock.json
	@scripts/install-prerequisites node
	npm ci --no-audit --no-fund --silent

$(PYTHON_TOOLS)/installed: $(PYTHON_PACKAGES)
	python3 -m venv --clear "$(PYTHON_TOOLS)"
	"$(PYTHON_TOOLS)/bin/pip" install --quiet --disable-pip-version-check --requirement $<
	touch "$@"
