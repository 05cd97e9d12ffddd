PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FRONTEND = designer/frontend

.PHONY: run test lint lint-python lint-designer format designer messages bench chaos constraints

run: $(VENV)/.run
	$(BIN)/signoff serve --demo $(ARGS)

# Without npm, the tests that need axe-core are skipped. Bytecode is kept even where the environment says not to:
# tests start many processes, and each would compile all of Signoff anew.
test: test-sqlite test-postgresql

test-%: $(VENV)/.dev $(if $(shell command -v npm),$(FRONTEND)/node_modules/.package-lock.json)
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal --database=$* $(ARGS)

lint: lint-python lint-designer

lint-python: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

lint-designer: $(FRONTEND)/node_modules/.package-lock.json
	npm --prefix $(FRONTEND) run --silent check

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The bundle is committed, so that installing needs no Node.
designer: $(FRONTEND)/node_modules/.package-lock.json
	npm --prefix $(FRONTEND) run --silent build

messages: $(VENV)/.dev
	$(BIN)/python -m scripts.messages $(ARGS)

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

chaos: $(VENV)/.dev
	$(BIN)/python -m tests.chaos $(ARGS)

# Pins what pyproject.toml asks for, in a new environment. Existing pins stay: delete a line to upgrade that package.
constraints:
	set -e; env=$$(mktemp -d); trap 'rm -rf "$$env"' EXIT; touch constraints.txt; \
	$(PYTHON) -m venv "$$env"; \
	"$$env/bin/pip" install --quiet -c constraints.txt -e '.[dev]'; \
	"$$env/bin/pip" freeze --exclude-editable > constraints.txt

$(FRONTEND)/node_modules/.package-lock.json: $(FRONTEND)/package-lock.json
	npm --prefix $(FRONTEND) ci --no-audit --no-fund

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Signoff needs Python 3.11 or newer: set PYTHON=")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.run
