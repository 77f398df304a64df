PYTHON ?= python3
# Tests of running servers start both databases themselves.
ON_BOTH = tests/services tests/api tests/web tests/models tests/reads tests/inputs/test_odd_values.py \
	--ignore tests/api/test_running_server.py

.PHONY: run test test-postgresql faults inputs speed check requirements

run: .venv/installed
	.venv/bin/python manage.py serve $(if $(PORT),--port $(PORT))

test: .venv/installed-dev
	.venv/bin/python -m pytest -n 2 --dist loadfile

test-postgresql: .venv/installed-dev
	.venv/bin/python -m tests.on_postgresql -n 2 --dist loadfile -m 'not sqlite_only' $(ON_BOTH)

faults: .venv/installed-dev
	BLIN_KILLS=200 .venv/bin/python -m pytest tests/faults -s

inputs: .venv/installed-dev
	BLIN_LONG_TESTS=1 .venv/bin/python -m pytest tests/inputs -s

speed: .venv/installed-dev
	.venv/bin/python -m benchmarks.speed $(OPTIONS)

check: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Pins what pyproject.toml asks for. Needs uv.
COMPILE = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
requirements:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -r requirements.txt
	.venv/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	.venv/bin/python -m pip install --quiet -r requirements-dev.txt
	touch $@
