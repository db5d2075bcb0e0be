PYTHON ?= python3
DATA ?=
BENCH ?=

.PHONY: demo test lint bench

demo: .venv/installed
	.venv/bin/yoin demo

test: .venv/installed-dev
	.venv/bin/pytest -q -n 2

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv-bench/installed
	.venv-bench/bin/python benchmarks/run.py $(BENCH) $(if $(DATA),--data $(DATA))

.venv/bin/pip .venv-bench/bin/pip:
	$(PYTHON) -m venv $(@:/bin/pip=)

.venv/installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install -q -e '.[dev]'
	touch $@ .venv/installed

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt | .venv-bench/bin/pip
	.venv-bench/bin/pip install -q -e . -r benchmarks/requirements.txt
	touch $@
