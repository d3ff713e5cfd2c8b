# Each target sets up what it needs under .cache. Only test-lab needs root.
PYTHON ?= python3
VENV ?= .cache/venv
BIN := $(abspath $(VENV))/bin
LINK := .cache/collections/ansible_collections/quorate/cluster

export PATH := $(BIN):$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.cache/collections

.PHONY: setup lint test

setup: $(VENV)/installed $(LINK)

$(VENV)/installed: requirements.txt requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

$(LINK):
	mkdir -p $(@D)
	ln -sfn ../../../.. $@

lint: setup
	ruff check .
	ruff format --check .
	mypy -p ansible_collections.quorate.cluster.plugins

test: setup
	pytest -n 2
