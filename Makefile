PYTHON ?= python3
# rclpy has no build for a later Python yet.
TEST_PYTHON ?= python$(shell cat .python-version)
PINS := requirements/pins.txt
DEMO := .venv-demo
TEST := .venv-test

# The tests bring their own ROS: keep a sourced installation's libraries out.
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH RMW_IMPLEMENTATION

.PHONY: demo test lint speed pins

demo: $(DEMO)/ready
	$(DEMO)/bin/sep-tracking demo --out out/demo

test: lint
	$(TEST)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(TEST)/ready
	$(TEST)/bin/ruff check .
	$(TEST)/bin/ruff format --check .
	$(TEST)/bin/mypy
	$(TEST)/bin/lint-imports

speed: $(TEST)/ready
	$(TEST)/bin/python benchmarks/speed.py $(if $(ODAS),--odas "$(ODAS)")

# Needs uv. Run it after changing setup.py's requirements or requirements/test.txt.
pins:
	uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-annotate --custom-compile-command "make pins" \
		setup.py requirements/test.txt --output-file $(PINS)

$(DEMO)/ready: setup.py $(PINS)
	$(PYTHON) -m venv --clear $(DEMO)
	$(DEMO)/bin/pip install --quiet --constraint $(PINS) --editable .
	touch $@

$(TEST)/ready: .python-version setup.py $(PINS) requirements/test.txt test/interfaces/build.py $(wildcard test/interfaces/*/*.msg)
	$(TEST_PYTHON) -m venv --clear $(TEST)
	$(TEST)/bin/pip install --quiet --constraint $(PINS) --editable . --requirement requirements/test.txt
	$(TEST)/bin/python test/interfaces/build.py
	touch $@
