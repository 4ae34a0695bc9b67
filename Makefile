PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Many tests start Python, which would otherwise compile sentlab each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo docs test test-all test-wheel test-git install

demo: $(INSTALLED)
	$(BIN)/python cli.py demo

docs: $(INSTALLED)
	$(BIN)/python -m manual reference
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --quiet
	@echo "Open build/site/index.html. To search the site too, run $(BIN)/mkdocs serve."

test: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -n 2 --dist loadfile -m 'not (integration or mirror or install or slow)'

# Three processes on two cores, since these tests often wait.
test-all: test
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m 'integration or mirror or slow'

test-wheel test-git: test-%: $(INSTALLED)
	$(BIN)/pytest -m install -k from_$* tests/test_install.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 14) else "sentlab needs Python 3.11 to 3.13; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv; this takes a few minutes, once."
	$(BIN)/python -m pip install -qq --constraint constraints.txt --editable ".[dev]"
	touch $@
