# libFuzzer, under ASan and UBSan: one program for each tests/fuzz/NAME_fuzz.c. Its seeds are what
# tests/fuzz/NAME_seeds.py FOLDER writes, and tests/fuzz/NAME.dict gives it words; both are optional.
#
#   make fuzz-short   a seeded run of FUZZ_RUNS inputs or 10 s each, for CI
#   make fuzz         FUZZ_SECONDS each, on a corpus that is kept between runs
#   FUZZERS=names     only these

.PHONY: fuzz fuzz-short fuzz-programs

FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 10000
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_FLAGS = -timeout=60 -rss_limit_mb=2048 -max_len=8192 -print_final_stats=1

$(BUILD)/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(CLI) $(SERVER) $(HOST) $(PROTO) $(CORE)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz-programs:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g1' KERNEL_FLAGS= \
	    TIERS=$(firstword $(TIERS)) SANITIZE=fuzzer-no-link,address,undefined \
	    $(FUZZERS:%=$(FUZZ_BUILD)/%_fuzz)

# The arenas guard their allocations where gcc's macro is defined; clang 14 lacks it.
%/fuzz/obj/core/base/arena.o: CPPFLAGS += -D__SANITIZE_ADDRESS__=1

fuzz: FUZZ_FLAGS += -max_total_time=$(FUZZ_SECONDS)
fuzz-short: FUZZ_FLAGS += -seed=1 -runs=$(FUZZ_RUNS) -max_total_time=10
fuzz fuzz-short: fuzz-programs
	@status=0; for name in $(FUZZERS); do \
	    at=$(FUZZ_BUILD)/$@/$$name source=tests/fuzz/$$name; \
	    $(if $(filter fuzz-short,$@),rm -rf $$at;) mkdir -p $$at/corpus; \
	    if [ -e $${source}_seeds.py ]; then $(PYTHON) $${source}_seeds.py $$at/corpus || exit 1; fi; \
	    if $(FUZZ_BUILD)/$${name}_fuzz $(FUZZ_FLAGS) -artifact_prefix=$$at/ \
	        $$([ ! -e $$source.dict ] || echo -dict=$$source.dict) $$at/corpus >$$at/log 2>&1; \
	    then echo "$${name}_fuzz: 1 passed ($$(sed -n 's/.*executed_units: *//p' $$at/log) inputs)"; \
	    else tail -n 60 $$at/log; echo "$${name}_fuzz: 1 failed"; status=1; fi; \
	done; exit $$status
