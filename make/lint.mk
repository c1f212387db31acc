# Formatters, linters and type checkers. `make tools` installs those that Debian lacks.
#
#   FILES="files or folders"   checks or formats only these

.PHONY: lint lint-layout lint-format lint-c lint-python lint-javascript lint-shell format

FILES ?= $(wildcard .ci clients config core docker experiments host make proto server tests)
linted = $(sort $(shell find $(FILES) -name build -prune -o -type f -name '$(1)' -print))
C_FILES = $(call linted,*.[ch])
PYTHON_FILES = $(call linted,*.py)
SCRIPT_FILES = $(call linted,*.js) $(call linted,*.[cm]js)
WEB_FILES = $(strip $(SCRIPT_FILES) $(call linted,*.css))
SHELL_FILES = $(strip $(call linted,*.sh) $(call linted,run) $(call linted,p*inst) $(call linted,p*rm))
TYPED_PYTHON = $(filter tests/bench/%,$(PYTHON_FILES)) $(filter-out tests/%,$(PYTHON_FILES))

CONDA_BIN = $(TOOLS)/conda/bin
NODE_BIN = NODE_PATH=$(TOOLS)/node/node_modules $(TOOLS)/node/node_modules/.bin
PRETTIER = $(NODE_BIN)/prettier --log-level warn --print-width 100

# $(call each,command,files) does nothing where there are no files.
each = $(if $(strip $(2)),$(1) $(2))

# The analyser stops exploring a function after this many states; its default takes minutes more.
TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=20000

lint: lint-layout lint-format lint-python lint-javascript lint-shell lint-c

lint-layout:
	@$(PYTHON) make/check_layout.py

lint-format:
	@$(call each,clang-format --dry-run -Werror,$(C_FILES))
	@$(call each,$(CONDA_BIN)/ruff format -q --check,$(PYTHON_FILES))
	@$(call each,$(PRETTIER) --check,$(WEB_FILES))

lint-c: $(addprefix tidy/,$(filter %.c,$(C_FILES)))

# The example includes the headers by their installed names.
tidy/clients/library/example.c: CPPFLAGS += -Iclients/library

tidy/%:
	@clang-tidy --quiet $* -- $(SOURCE_FLAGS) $(CPPFLAGS) $(LIBRARY_FLAGS) $(TIDY_FLAGS) -fno-caret-diagnostics

lint-python:
	@$(call each,$(CONDA_BIN)/ruff check -q --output-format concise,$(PYTHON_FILES))
	@$(call each,$(CONDA_BIN)/mypy --config-file .ci/mypy.ini --no-error-summary,$(TYPED_PYTHON))

lint-javascript:
	@$(call each,$(NODE_BIN)/eslint --config .ci/eslint.config.cjs,$(SCRIPT_FILES))
	@$(if $(filter clients/web/%,$(SCRIPT_FILES)),$(NODE_BIN)/tsc -p clients/web/jsconfig.json)

lint-shell:
	@$(call each,shellcheck -x,$(SHELL_FILES))

format:
	@$(call each,clang-format -i,$(C_FILES))
	@$(call each,$(CONDA_BIN)/ruff check -q --select I --fix,$(PYTHON_FILES))
	@$(call each,$(CONDA_BIN)/ruff format -q,$(PYTHON_FILES))
	@$(call each,$(PRETTIER) --write,$(WEB_FILES))
