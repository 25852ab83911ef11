PYTHON ?= python3
PORT ?= 8443
BIN := .venv/bin
SERVE := $(BIN)/gangcheck serve --port $(PORT) --cert certs/dev/tls.crt --key certs/dev/tls.key
CURL := curl -sS --cacert certs/dev/ca.crt -H 'Content-Type: application/json' https://127.0.0.1:$(PORT)
FUZZ_SECONDS ?= 60

SOURCES := setup.cfg setup.py $(shell find webhook -name '*.py')
# Many tests wait on a control plane, so workers outnumber cores. tests/conftest.py starts the longest files first.
WORKERS ?= 6
PYTEST := pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder

.PHONY: run demo test test-compiled live wheel check bench soak fuzz generated clean

run: .venv/.installed certs/dev/tls.crt
	@echo "Try this in another terminal:"
	@echo "  $(CURL)/validate --data-binary @examples/review-bad.json"
	exec $(SERVE)

demo: .venv/.installed certs/dev/tls.crt
	@$(BIN)/python examples/demo.py

# The tests start hundreds of processes, and without cached bytecode each would compile the package anew.
test test-compiled: export PYTHONDONTWRITEBYTECODE :=

test: check
	$(BIN)/$(PYTEST) --ignore tests/test_image.py

# The package is imported before pytest puts this folder on the path. The packaging tests make their own builds.
test-compiled: .tools/compiled/.installed
	GANGCHECK_COMPILED=1 .tools/compiled/bin/$(PYTEST) -o pythonpath= -p webhook --ignore tests/test_packaging.py

# The real schedulers and operators, from the folder GANGCHECK_LIVE_BIN. See docs/live-tests.md, or ARGS=--help.
live: .venv/.dev
	@$(BIN)/python -m tests.live $(ARGS)

wheel: dist/.built

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/.dev .tools/compiled/.installed
	$(BIN)/python -m bench $(PARTS)

soak: .venv/.dev .tools/compiled/.installed
	$(BIN)/python -m bench soak

fuzz: .venv/.dev
	$(BIN)/pip install --quiet -e '.[fuzz]'
	for target in quantity taskgroups review fix; do $(BIN)/python -m tests.fuzz $$target $(FUZZ_SECONDS) || exit 1; done

generated: .venv/.dev
	$(BIN)/python -m tests.support.generated

clean:
	rm -rf .venv .tools build dist certs/dev *.egg-info

.venv/.installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@

# mypyc is pinned, since each release generates other code. Building from the sdist leaves nothing compiled here.
dist/.built: $(SOURCES)
	rm -rf dist
	$(PYTHON) -m venv build/venv
	build/venv/bin/pip install --quiet --disable-pip-version-check build msgspec 'mypy==2.5.*' 'setuptools>=71' types-PyYAML
	build/venv/bin/python -m build --quiet --no-isolation --sdist
	GANGCHECK_COMPILE=1 build/venv/bin/pip wheel --quiet --no-cache-dir --no-build-isolation --no-deps -w dist dist/*.tar.gz
	touch $@

.tools/compiled/.installed: dist/.built
	$(PYTHON) -m venv .tools/compiled
	.tools/compiled/bin/pip install --quiet --disable-pip-version-check "$$(echo dist/*.whl)[dev]"
	.tools/compiled/bin/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps dist/*.whl
	touch $@

certs/dev/tls.crt: | .venv/.installed
	$(BIN)/gangcheck certs certs/dev
