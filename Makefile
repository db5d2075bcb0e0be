PYTHON ?= python3
DATA ?=
BENCH ?=
PAGES ?=
QUICK = tests/cli/test_forecast.py tests/cli/test_daily_job.py tests/io tests/persistence tests/simd tests/timeseries

# Emulation is slow, so these are the tests of what differs: vector code everywhere, and files on Windows.
EMULATED_arm = tests/simd/test_lanes.py tests/persistence/test_model_files.py \
	tests/generec/test_products.py::test_a_product_of_any_size_touches_only_its_own_places \
	tests/reservoir/test_reservoir.py::test_dense_weights_and_many_inputs_match_the_twin \
	tests/linear/test_ridge.py::test_gram_kernel_matches_its_twin \
	tests/cli/test_forecast.py::test_the_demo_beats_seasonal_naive_and_draws
EMULATED_windows = $(EMULATED_arm) tests/io/test_containers.py tests/io/test_csv_out.py tests/io/test_public_files.py \
	tests/cli/test_windows_habits.py tests/cli/test_daily_job.py tests/cli/test_forecast.py::test_standard_input

.PHONY: demo test test-oldest test-windows test-arm lint docs pictures bench pretrain

demo: .venv/installed
	.venv/bin/yoin demo --report demo.html

test: .venv/installed-dev
	.venv/bin/pytest -q -n 2

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -q -n 2 $(QUICK)

test-windows test-arm: test-%: .venv-%/emulated
	.ci/$*/python -m pytest -q $(EMULATED_$*)
	.ci/$*/python -m yoin demo --out .venv-$*/demo.csv --plot .venv-$*/demo.png --report .venv-$*/demo.html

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

.venv-%/emulated: pyproject.toml .ci/%/install | .venv/bin/pip
	.ci/$*/install
	touch $@
