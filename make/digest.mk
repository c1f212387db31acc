# `make digest` writes checksums of the core's results, which CI compares between processors.

.PHONY: digest

$(BUILD)/obj/tests/tiers/digest.o: LIBRARY_FLAGS =

$(BUILD)/digest: $(BUILD)/obj/tests/tiers/digest.o $(CORE)
	@$(LINK) -o $@ $^ $(CORE_LIBS)

digest: $(BUILD)/digest
	@$(EMULATOR) $< >$(BUILD)/digest.txt
