# The first Python on the path that is new enough. Override with `make PYTHON=...`.
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
NEW_VENV = $(or $(PYTHON),$(error Python 3.11 or newer is needed; name it with PYTHON=PATH)) -m venv
VENV ?= .venv
PEERS ?= .venv-peers
FIRST ?= .venv-first
LOWEST ?= .venv-lowest
FIRST_RELEASE = af66386
BIN = $(VENV)/bin
NATIVE = engine/intake/native
FUZZ_SECONDS ?= 10
C_FLAGS = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Werror

.PHONY: demo test test-corpus test-lowest lint fuzz docs answers bench

demo: $(VENV)/.installed
	$(BIN)/tracelake analyze fixtures/slow_loader/before --run real_cpu
	$(BIN)/tracelake analyze fixtures/simulated_gpu --run simulated_gpu
	@echo 'To go on: . $(BIN)/activate, then follow docs/tutorial.md'

test: MARKS = not corpus
test-corpus: MARKS = corpus
test test-corpus: $(VENV)/.dev-installed
	$(BIN)/python -m compileall -q engine
	$(BIN)/python -m pytest -n 2 -m '$(MARKS)' $(ARGS)

# Every dependency at the lowest version that pyproject.toml allows.
test-lowest:
	$(NEW_VENV) --clear $(LOWEST)
	grep -oE '[a-z0-9]+>=[0-9.]+' pyproject.toml | grep -vE '^(pytest|setuptools)' | sed 's/>=/==/' > $(LOWEST)/pins.txt
	PIP_CONSTRAINT=$(LOWEST)/pins.txt $(MAKE) test VENV=$(LOWEST)

lint: $(VENV)/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict engine fixtures
	$(CC) $(C_FLAGS) -fsyntax-only $(NATIVE)/*.c \
		-isystem "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')"

fuzz:
	mkdir -p build
	$(CC) $(C_FLAGS) -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -I $(NATIVE) \
		tests/intake/fuzz_scanner.c $(NATIVE)/scan.c $(NATIVE)/pickle.c -lm -o build/fuzz_scanner
	build/fuzz_scanner $(FUZZ_SECONDS)

docs: $(VENV)/.installed
	$(BIN)/python -m tracelake.catalog
	$(BIN)/python -m tracelake.outputs.reference > docs/reference.md

answers: $(VENV)/.dev-installed
	$(BIN)/python -m tests.release.answers
	$(BIN)/python -m tests.release.interface

bench: $(VENV)/.dev-installed $(PEERS)/.installed $(FIRST)/.installed
	$(BIN)/python -m tests.benchmarks --peer-python $(PEERS)/bin/python \
		--first-release $(FIRST)/bin/python \
		$(if $(SEED),--seed-trace "$(SEED)") $(ARGS)

$(VENV)/.installed: pyproject.toml $(wildcard $(NATIVE)/*.[ch])
	test -x $(BIN)/pip || $(NEW_VENV) $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev-installed: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# HTA needs an older pandas than ours, so it lives apart. PyTorch brings torchfrtrace.
$(PEERS)/.installed:
	$(NEW_VENV) $(PEERS)
	$(PEERS)/bin/pip install --quiet --no-deps traceinsight==0.6.1
	$(PEERS)/bin/pip install --quiet --no-warn-conflicts \
		'pandas<3' numpy networkx plotly pydot pyyaml psutil torch==2.13.0 tabulate
	touch $@

$(FIRST)/.installed:
	$(NEW_VENV) $(FIRST)
	$(FIRST)/bin/pip install --quiet "git+file://$(CURDIR)@$$(git rev-parse $(FIRST_RELEASE))"
	touch $@
