PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTHONHASHSEED ?= 0
PYTEST := env PYTHONHASHSEED=$(PYTHONHASHSEED) $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
# Compiling these at installation, as pip would, takes longer than all the rest, and the server starts without them.
COMPILED_ON_USE := /(faker|mypy|networkx|pip|playwright|plotly|scipy|sklearn|sympy|tests|torch|torchgen|transformers)/
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-site install lint

run: install
	@exec $(BIN)/clinsynth serve --demo --port $(PORT)

test: install
	$(PYTEST) -m 'not whole_site'

test-site: install
	$(BIN)/python -m tests.department $(PYTEST) -m 'whole_site or database and not browser'

install: $(INSTALLED)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

$(INSTALLED): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "ClinSynth needs Python 3.11 or later. Name one: make run PYTHON=python3.12" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.txt --editable '.[department,test]'
	-$(BIN)/python -m compileall -qq -j 0 -x '$(COMPILED_ON_USE)' .venv/lib apps clinsynth_web
	touch $@
