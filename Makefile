PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := agents abm scenarios estimation runs visualization cli
# The checkers need the folders under one package, as they are installed.
LINKED := build/linked

.PHONY: run install test lint benchmark

run: install
	$(BIN)/imitari run three_rules

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist loadgroup

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(LINKED)/imitari
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder $(LINKED)/imitari/$$folder; done
	MYPYPATH=$(LINKED) $(BIN)/mypy --explicit-package-bases $(FOLDERS:%=$(LINKED)/imitari/%)
	PYTHONPATH=$(LINKED) $(BIN)/lint-imports

benchmark: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/all.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ $(VENV)/.installed
