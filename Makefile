# Each target sets up what it needs inside the checkout: uv in .tools, the project in .venv, agents in .clients.
UV := $(shell command -v uv >/dev/null 2>&1 && uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)
BIN := .venv/bin
INSTALL = $(UV) pip install --quiet --python .venv --constraints constraints.txt
TOOLS := $(filter .tools/%,$(UV))
# Many tests start a process, and each would compile the whole source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-llmlingua lint bench constraints

demo: .venv/.core
	@$(BIN)/headroom-probes demo

test: .venv/.test
	$(BIN)/pytest -q -n auto -m "not slow"

test-slow: .venv/.all .clients/.installed .clients/openhands/.installed
	$(BIN)/pytest -q -m slow --durations=10

# An environment of its own, since torch is gigabytes and Headroom would use it too. LiteLLM ships the vocabulary.
# Where the model cannot be fetched, the test skips and says why.
test-llmlingua: export HF_HOME ?= $(HOME)/.cache/huggingface
test-llmlingua: .venv/pyvenv.cfg | $(TOOLS)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .llmlingua
	$(UV) pip install --quiet --python .llmlingua --constraints constraints.txt --editable ".[llmlingua]" litellm --group test
	-.llmlingua/bin/hf download --quiet microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank
	.llmlingua/bin/pytest -q -rs tests/compressors/adapters/test_libraries.py -k llmlingua_

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

# make bench RECORDINGS="DIR ..." times any folders of Headroom recordings.
bench: .venv/.all
	$(BIN)/python scripts/bench_analyze.py $(RECORDINGS)

constraints: | $(TOOLS)
	$(UV) pip compile --quiet pyproject.toml --all-extras --group ci --universal --python-version 3.12 \
		--no-header --no-annotate --upgrade --output-file constraints.txt
	$(UV) pip compile --quiet tests/clients/requirements.in --universal --python-version 3.12 \
		--no-header --no-annotate --upgrade --output-file tests/clients/requirements.txt

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv

# pyenv's shims hide the versions that are not selected, so their folders go last on the path.
.venv/pyvenv.cfg: | $(TOOLS)
	@for folder in "$$(pyenv root 2>/dev/null)"/versions/3.1[2-9]*/bin; do PATH="$$PATH:$$folder"; done; \
		$(UV) venv --quiet --python ">=3.12" .venv

.venv/.core: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(TOOLS)
	$(INSTALL) --editable .
	@touch $@

.venv/.test: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(TOOLS)
	$(INSTALL) --editable . --group test
	@touch $@

.venv/.all: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(TOOLS)
	$(INSTALL) --editable ".[all]" --group ci
	@touch $@

# The tests start each client's own binary or script, so no install script has to run. Needs Node.js 20 or newer.
.clients/.installed: tests/clients/package.json
	mkdir -p .clients
	cp $< .clients/
	npm install --prefix .clients --engine-strict --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@

.clients/openhands/.installed: tests/clients/requirements.txt | .venv/pyvenv.cfg $(TOOLS)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --python $(@D) --requirements $<
	@touch $@
