PYTHON ?= python3
DATA ?=
BENCH ?=
PAGES ?=
QUICK = tests/cli/test_forecast.py tests/cli/test_daily_job.py tests/io tests/persistence tests/simd tests/timeseries

.PHONY: demo test test-oldest lint docs pictures bench pretrain

demo: .venv/installed
	.venv/bin/yoin demo --report demo.html

test: .venv/installed-dev
	.venv/bin/pytest -q -n 2

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -q -n 2 $(QUICK)

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# The variable only hides the theme's banner about its own future. Any warning about the site fails the build.
docs: .venv/installed-dev
	NO_MKDOCS_2_WARNING=1 .venv/bin/mkdocs build --strict

# Runs the manual's pages and the examples, and keeps what they draw and print. PAGES may name some of them.
pictures: .venv/installed-dev
	.venv/bin/python docs/site/runs.py $(PAGES)

bench: .venv-bench/installed
	.venv-bench/bin/python benchmarks/run.py $(BENCH) $(if $(DATA),--data $(DATA))

pretrain: .venv/installed
	.venv/bin/python pretraining/pretrain.py

.venv/bin/pip .venv-bench/bin/pip .venv-oldest/bin/pip:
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

.venv-oldest/installed: pyproject.toml | .venv-oldest/bin/pip
	$(PYTHON) .ci/oldest.py > .venv-oldest/pins.txt
	.venv-oldest/bin/pip install -q -e . -r .venv-oldest/pins.txt hypothesis pytest pytest-xdist
	touch $@
