# Each target sets up what it needs under .cache. Only test-lab and test-stock need root.
PYTHON ?= python3
VENV ?= .cache/venv
CHECKERS ?= .cache/checkers
LINK := .cache/collections/ansible_collections/quorate/cluster
PIP := -m pip --quiet --disable-pip-version-check
INSTALL := $(VENV)/bin/python $(PIP) install
ACTIVATE := PATH="$$(cd $(VENV)/bin && pwd):$$PATH" ANSIBLE_COLLECTIONS_PATH="$$PWD/.cache/collections" LC_ALL=C.UTF-8

# CORE=2.16 or CORE=newest runs the tests' playbooks on that ansible-core, which is installed with CORE_PYTHON.
CORE_PYTHON ?= $(PYTHON)
ifdef CORE
CORE_READY := .cache/core-$(CORE)/ready
ACTIVATE += ANSIBLE_BIN="$$PWD/.cache/core-$(CORE)/bin"
endif

# POSTGRESQL_BIN=/path/bin runs the lab's stories on that PostgreSQL.
export POSTGRESQL_BIN

.PHONY: setup demo specs lint sanity test test-lab test-stock bench

setup: $(VENV)/has-tools $(LINK)

$(VENV)/has-ansible: requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'ansible-core>=2.16' -r requirements.txt
	touch $@

$(VENV)/has-tools: $(VENV)/has-ansible requirements-dev.txt
	$(INSTALL) -r requirements-dev.txt
	touch $@

# The README's installation is tested in a new environment, from these files.
$(VENV)/has-wheels: $(VENV)/has-ansible
	$(VENV)/bin/python $(PIP) download --dest $(VENV)/wheels ansible-core -r requirements.txt
	touch $@

$(CHECKERS)/ready: tests/sanity/requirements.txt requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP) install -r $<
	touch $@

.cache/core-%/ready: requirements.txt
	$(CORE_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP) install '$(if $(filter newest,$*),ansible-core,ansible-core==$*.*)' -r $<
	$(@D)/bin/python -m pip freeze | grep ansible-core
	touch $@

$(LINK):
	mkdir -p $(@D)
	ln -sfn ../../../.. $@

demo: $(VENV)/has-ansible
	@$(VENV)/bin/python demo/run.py

# The roles' argument specs, from the table of variables.
specs: setup
	$(ACTIVATE) PYTHONPATH=tests:.cache/collections python -m support.argument_specs

lint: setup $(CHECKERS)/ready
	$(ACTIVATE) ruff check .
	$(ACTIVATE) ruff format --check .
	$(ACTIVATE) mypy -p ansible_collections.quorate.cluster.plugins
	$(ACTIVATE) PYTHONPATH=.cache/collections lint-imports --no-cache
	$(ACTIVATE) ANSIBLE_HOME="$$PWD/.cache/ansible" ansible-lint </dev/null
	LC_ALL=C.UTF-8 $(CHECKERS)/bin/python tests/sanity/run.py

sanity: $(CHECKERS)/ready
	LC_ALL=C.UTF-8 $(CHECKERS)/bin/python tests/sanity/run.py all

test: setup $(VENV)/has-wheels $(CORE_READY)
	$(ACTIVATE) pytest -n 3 --dist worksteal tests/playbooks tests/release tests/unit

# The lab mostly waits, so it runs three files at once.
test-lab: setup $(CORE_READY)
	tests/lab/install.sh
	$(ACTIVATE) pytest -n 3 --dist loadfile --no-loadscope-reorder tests/lab

# Each stock host wants a core, so this runs alone.
test-stock: setup $(CORE_READY)
	tests/stock/install.sh
	$(ACTIVATE) pytest --durations=0 tests/stock

bench: setup
	for script in tests/benchmarks/[a-z]*.py; do echo "== $$script"; $(ACTIVATE) python $$script || exit; done
