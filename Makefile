PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint tested-versions.txt --editable

.PHONY: demo studio lab test gpu lint notebooks check-install

demo: .venv/.base
	$(BIN)/spotlight demo -o out/demo.png

studio: .venv/.dev
	$(BIN)/spotlight studio

lab: .venv/.lab
	$(BIN)/jupyter-lab notebooks

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

gpu: .venv/.dev
	$(BIN)/pytest -k 'cuda or six_gigabytes'
	$(BIN)/spotlight benchmark new-light new-photo sweep-of-lights --backbone zerocomp --backbone rgbx --device cuda

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

notebooks: .venv/.dev
	$(BIN)/jupyter-execute notebooks/*.ipynb

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml tested-versions.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.lab: pyproject.toml tested-versions.txt | $(BIN)/python
	$(INSTALL) '.[lab]'
	touch $@ .venv/.base

.venv/.dev: pyproject.toml tested-versions.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/.base
