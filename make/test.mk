# Unit tests (one program a tests/unit/**/*_test.c) and end-to-end tests (pytest, tests/e2e).
#
#   TESTS=args    for pytest, such as "-k jobs"
#   EMULATOR=cmd  runs the unit tests of a cross build

.PHONY: test test-programs test-unit test-core test-e2e tools

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stereomrf/tools
TEST_ENVIRONMENT = SMRF_BUILD=$(BUILD) SMRF_DATA=$(DATA) SMRF_TOOLS=$(TOOLS)

UNIT_SOURCES := $(filter %_test.c,$(call sources,tests/unit))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
CORE_TESTS := $(filter $(BUILD)/tests/unit/core/%,$(UNIT_TESTS))

# An emulator takes many minutes over these. `make digest` runs the same nets and the same trainer.
ifdef EMULATOR
CORE_TESTS := $(filter-out %/refiner_test %/depth/train_test %/label/train_test,$(CORE_TESTS))
endif

# Helpers under tests/unit/core, like the core's tests, need libc alone and can be cross-compiled.
HELPERS := $(call sources,tests/support) $(filter-out %_test.c,$(call sources,tests/unit))
CORE_HELPERS := $(filter tests/support/check.c tests/unit/core/%,$(HELPERS))
CORE_SUPPORT := $(BUILD)/libcoresupport.a
SUPPORT := $(BUILD)/libsupport.a
$(CORE_SUPPORT): $(call objects,$(CORE_HELPERS))
$(SUPPORT): $(call objects,$(HELPERS))

$(BUILD)/obj/tests/unit/core/%.o $(BUILD)/obj/tests/support/check.o: LIBRARY_FLAGS =

$(BUILD)/tests/unit/core/%_test: $(BUILD)/obj/tests/unit/core/%_test.o $(CORE_SUPPORT) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(CORE_LIBS)

$(BUILD)/tests/unit/%_test: $(BUILD)/obj/tests/unit/%_test.o $(SUPPORT) $(CLI) $(SERVER) $(HOST) $(PROTO) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

test-programs: all library $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
test-core: $(CORE_TESTS)
test-unit test-core:
	@status=0; for test in $^; do $(TEST_ENVIRONMENT) $(EMULATOR) $$test || status=1; done; exit $$status

test-e2e: all
	$(TEST_ENVIRONMENT) $(PYTHON) -m pytest tests/e2e $(TESTS)

test:
	@make/packages.sh build test
	@$(MAKE) $(PARALLEL) test-programs
	@$(MAKE) --no-print-directory -j1 test-unit test-e2e

tools:
	@.ci/tools/install.sh $(TOOLS)
