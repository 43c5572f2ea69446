PYTHON ?= python3
BIN := .venv/bin

# Set-up writes to stderr and reads nothing, so that `echo Hello | make run` is as clean as `echo Hello | baton`.
QUIETLY := </dev/null >&2
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
UV := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode

# uv is several times quicker, but does not read pip's settings, so pip takes over where uv fails, as behind a mirror.
install = { { $(PIP) uv && $(UV) --constraint constraints.txt --editable ".[$(1)]"; } 2>/dev/null || $(PIP) --constraint constraints.txt --editable ".[$(1)]"; } $(QUIETLY)
EVERYTHING := dev,local,postgres

.PHONY: run init test lint wheel-check lock

run: .venv/.run-installed
	@$(BIN)/baton start

init: .venv/.run-installed
	@$(BIN)/baton init

test: .venv/.dev-installed
	@$(BIN)/python -m compileall -q adapters bot storage # many tests start Baton as a process
	@$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/.dev-installed
	@$(BIN)/pytest tests/install/check_wheel.py

# The versions that `make`, CI and the image install. It keeps those that are pinned already.
lock: | $(BIN)/pip
	@$(PIP) uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt

.venv/.run-installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Baton into .venv. This takes a minute or two." >&2
	@$(call install,local)
	@touch $@

.venv/.dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Baton and its development tools into .venv. This takes a minute or two." >&2
	@$(call install,$(EVERYTHING))
	@touch $@ .venv/.run-installed

# The target is pip, since a failed attempt leaves a python behind, and an environment made by uv has no pip.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null 2>/dev/null || { \
		echo "Baton needs Python 3.11 or newer, and $(PYTHON) is older or missing. Name another: make PYTHON=python3.12" >&2; \
		exit 1; }
	@{ $(BIN)/python -m ensurepip --default-pip || $(PYTHON) -m venv .venv; } </dev/null >/dev/null 2>&1 || { \
		echo "Cannot create .venv. Check that this folder is writable and that Python has its venv module" \
			"(on Debian and Ubuntu: sudo apt install python3-venv)." >&2; \
		exit 1; }
