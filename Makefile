# Every target makes the virtual environment that it needs. None needs root.
PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?=
BENCH_ARGS ?=

BIN := $(VENV)/bin
# Python compiles the few modules that get imported sooner than pip compiles them all. It must be
# allowed to keep them, or every command would compile Numba and SciPy again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --no-compile --quiet

.PHONY: help install install-test demo test lint bench

help:
	@echo "make install   install lut2hw in $(VENV)"
	@echo "make demo      train on scikit-learn's digits, then compile, verify, prove and count"
	@echo "make test      run the tests; LUT2HW_CORPUS adds those on real data"
	@echo "make lint      run ruff, mypy and the rules on imports"
	@echo "make bench     time every feature; BENCH_ARGS chooses cases, such as train or predict"

# What is run later, outside make, may not be allowed to keep bytecode.
install: $(VENV)/.installed
	-@$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' $(VENV)/lib lut2hw

install-test: $(VENV)/.installed-test

demo: $(VENV)/.installed
	$(BIN)/lut2hw run examples/digits.yaml

# The workers fill the cores, so pools of threads would only spin. Huge pages save the many child
# processes most of their page faults.
test: export OMP_NUM_THREADS := 1
test: export OPENBLAS_NUM_THREADS := 1
test: export GLIBC_TUNABLES := glibc.malloc.hugetlb=1
test: install-test
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal $(PYTEST_ARGS)

bench: install-test
	@$(BIN)/python -m benchmarks.breadth $(BENCH_ARGS)

lint: install-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The target is pip, which comes last, so that a half-made environment is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lut2hw needs Python 3.11 or later; name one with make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-test: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[test]'
	@touch $(VENV)/.installed $@
