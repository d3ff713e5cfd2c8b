# Each target sets up what it needs under .cache. Only test-lab needs root.
PYTHON ?= python3
VENV ?= .cache/venv
LINK := .cache/collections/ansible_collections/quorate/cluster
INSTALL := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check
ACTIVATE := PATH="$$(cd $(VENV)/bin && pwd):$$PATH" ANSIBLE_COLLECTIONS_PATH="$$PWD/.cache/collections" LC_ALL=C.UTF-8

.PHONY: setup demo lint test test-lab bench

setup: $(VENV)/has-tools $(LINK)

$(VENV)/has-ansible: requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'ansible-core>=2.16' -r requirements.txt
	touch $@

$(VENV)/has-tools: $(VENV)/has-ansible requirements-dev.txt
	$(INSTALL) -r requirements-dev.txt
	touch $@

$(LINK):
	mkdir -p $(@D)
	ln -sfn ../../../.. $@

demo: $(VENV)/has-ansible
	@$(VENV)/bin/python demo/run.py

lint: setup
	$(ACTIVATE) ruff check .
	$(ACTIVATE) ruff format --check .
	$(ACTIVATE) mypy -p ansible_collections.quorate.cluster.plugins
	$(ACTIVATE) ansible-lint </dev/null

test: setup
	$(ACTIVATE) pytest -n 2 --dist worksteal

test-lab: setup
	tests/lab/install.sh
	$(ACTIVATE) pytest -n 2 --dist loadfile tests/lab

bench: setup
	for script in tests/benchmarks/[a-z]*.py; do echo "== $$script"; $(ACTIVATE) python $$script || exit; done
