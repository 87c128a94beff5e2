VENV_DIR := .venv
CONSTRAINTS := constraints.txt
BIN := $(VENV_DIR)/bin
VENV := $(VENV_DIR)/.installed

FIGURES := $(sort $(wildcard configs/fig*.yaml))
EXAMPLES := $(filter-out $(FIGURES),$(sort $(wildcard configs/*.yaml)))
CLAIMS := $(sort $(wildcard configs/claims/claim*.yaml)) $(sort $(wildcard configs/claims/sensitivity*.yaml))
TUTORIAL := configs/tutorial/tutorial.yaml --plugin configs/tutorial/mine.py

# These two slow a current OpenBLAS, and so the peers. Only the benchmarks drop them.
BENCH := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m
# Nothing is compiled.
WHEELS_ONLY := --only-binary :all:
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint $(CONSTRAINTS) $(WHEELS_ONLY)

.PHONY: reproduce-paper claims examples check-results test lint check-install bench bench-accuracy bench-smoke venv FORCE

# Figures 1 to 6, into results/.
reproduce-paper: $(VENV)
	$(BIN)/vrm run $(FIGURES)

# The studies of the paper's claims, and results/README.md with their verdicts.
claims: $(VENV)
	$(BIN)/vrm run $(CLAIMS)
	$(BIN)/vrm summarize $(FIGURES) $(CLAIMS)

# The other configs.
examples: $(VENV)
	$(BIN)/vrm run $(EXAMPLES) $(TUTORIAL)

# Rerun every config and compare it with results/.
check-results: $(VENV)
	$(BIN)/vrm check $(FIGURES) $(EXAMPLES) $(CLAIMS) $(TUTORIAL)

test: $(VENV)
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Install a wheel outside the checkout, and run the main jobs from it.
check-install: $(VENV)
	bash .ci/check-install wheel --constraint $(abspath $(CONSTRAINTS))

# The tables of docs/performance.md.
bench: $(VENV_DIR)/.bench
	$(BENCH) benchmarks.speed
	$(BENCH) benchmarks.features
	$(BENCH) benchmarks.reading
	$(BENCH) benchmarks.studies

# The tables of docs/accuracy.md, docs/error-bars.md, docs/estimate.md, docs/report.md and docs/tables.md.
bench-accuracy: $(VENV_DIR)/.bench
	$(BENCH) benchmarks.accuracy
	$(BENCH) benchmarks.dependence
	$(BENCH) benchmarks.limits
	$(BENCH) benchmarks.inspection
	$(BENCH) benchmarks.questions

# Each benchmark at a toy size, to show that it still runs. The figures mean nothing.
SMOKED := accuracy dependence features inspection limits questions reading studies speed
bench-smoke: $(SMOKED:%=smoke-%)

# One core each, since starting workers would take longer than the work.
smoke-%: $(VENV)
	LOKY_MAX_CPU_COUNT=1 $(BENCH) benchmarks.$* --quick > /dev/null

venv: $(VENV)

$(VENV_DIR)/.bench: $(VENV)
	$(INSTALL) --editable ".[dev,bench]"
	touch $@

# Checked on every call. Its timestamp changes only when the environment is rebuilt.
$(VENV_DIR)/pyvenv.cfg: FORCE
	@bash .ci/create-venv $(VENV_DIR)

$(VENV): $(VENV_DIR)/pyvenv.cfg pyproject.toml $(CONSTRAINTS)
	$(INSTALL) --editable ".[dev]"
	touch $@
