# Unit tests (one program a tests/unit/**/*_test.c) and end-to-end tests (pytest, tests/e2e).

.PHONY: test test-unit test-e2e

UNIT_SOURCES := $(filter %_test.c,$(call sources,tests/unit))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
SUPPORT := $(BUILD)/libsupport.a

$(SUPPORT): $(call objects,$(call sources,tests/support) \
                           $(filter-out %_test.c,$(call sources,tests/unit)))

$(BUILD)/tests/unit/core/%_test: $(BUILD)/obj/tests/unit/core/%_test.o $(SUPPORT) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(CORE_LIBS)

$(BUILD)/tests/unit/%_test: $(BUILD)/obj/tests/unit/%_test.o $(SUPPORT) $(CLI) $(SERVER) $(PROTO) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

test-unit: $(UNIT_TESTS)
	@status=0; for test in $^; do SMRF_DATA=$(DATA) $$test || status=1; done; exit $$status

test-e2e: all
	SMRF_BUILD=$(BUILD) SMRF_DATA=$(DATA) $(PYTHON) -m pytest tests/e2e

test: test-unit test-e2e
