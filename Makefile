# `make` builds build/stereomrfd and build/stereomrf. The other targets are in make/*.mk, and
# docs/development.md lists them.
#
#   BUILD=dir     where everything is written
#   SANITIZE=list a -fsanitize= list, such as address,undefined
#   WERROR=1      warnings are errors
#   TIERS=avx2    for tests: one instruction set, which is then used whatever the processor has
#   EMULATE_AVX512=1  for tests: the AVX-512 kernels run, slowly, on AVX2

BUILD ?= build
DATA ?= ../shared/data
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g1

MAKEFLAGS += --no-builtin-rules
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean libraries packages

# For a target that installs packages first and so must build in a make of its own.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

LIBRARIES := libmicrohttpd libuv jansson libpng libjpeg libisal libcrypto yaml-0.1 inih sqlite3 libcurl \
             libsodium expat libarchive libnats libtiff-4 libwebp

# Fused multiply-add would make results depend on the instruction set.
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -I. -ffp-contract=off -fno-math-errno \
               -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
# New releases of curl deprecate options in favour of ones that 7.81 lacks.
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))) \
                -DCURL_DISABLE_DEPRECATION
SANITIZE_FLAGS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(SOURCE_FLAGS) $(if $(WERROR),-Werror) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS) \
          -fPIC -fno-semantic-interposition -MMD -MP
LINK = $(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
CORE_LIBS = -lm -pthread
LIBS = $(shell pkg-config --libs $(LIBRARIES)) $(CORE_LIBS)

# Each *_kernel.c is compiled once a tier; core/simd/dispatch.c checks for these same features.
TIERS := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine 2>/dev/null)),neon,sse2 sse4 avx2 avx512)
TIER_neon := -DVEC_BYTES=16
TIER_sse2 := -DVEC_BYTES=16
TIER_sse4 := -DVEC_BYTES=16 -msse4.1
AVX2_FLAGS := -mavx2 -mfma -mbmi -mbmi2 -mpopcnt
TIER_avx2 := -DVEC_BYTES=32 $(AVX2_FLAGS)
TIER_avx512 := -DVEC_BYTES=64 $(AVX2_FLAGS) -mavx512f -mavx512bw -mavx512dq -mavx512vl \
               -mavx512vbmi -mavx512bitalg -mavx512vnni -mprefer-vector-width=512
ifdef EMULATE_AVX512
TIER_avx512 := -DVEC_BYTES=64 $(AVX2_FLAGS) -Wno-psabi -include tests/support/avx512_emulation.h
CPPFLAGS += -DSMRF_EMULATE_AVX512
endif
KERNEL_FLAGS ?= -O3
SOURCE_FLAGS += $(if $(word 2,$(TIERS)),,-DSMRF_ONLY_TIER=$(TIERS))

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %_kernel.c,$(1))) \
          $(foreach tier,$(TIERS),$(patsubst %.c,$(BUILD)/obj/%.$(tier).o,$(filter %_kernel.c,$(1))))

CORE := $(BUILD)/libcore.a
PROTO := $(BUILD)/libproto.a
HOST := $(BUILD)/libhost.a
SERVER := $(BUILD)/libserver.a
CLI := $(BUILD)/libcli.a

$(CORE): $(call objects,$(call sources,core))
$(PROTO): $(call objects,$(call sources,proto))
$(HOST): $(call objects,$(call sources,host))
$(SERVER): $(call objects,$(filter-out server/daemon/main.c,$(call sources,server)))
$(CLI): $(call objects,$(filter-out clients/cli/main.c,$(call sources,clients/cli)))

all: $(BUILD)/stereomrfd $(BUILD)/stereomrf

# Whole archives, so that a name which two files define is an error and not a silent choice.
whole = -Wl,--gc-sections,--whole-archive $(1) -Wl,--no-whole-archive

$(BUILD)/stereomrfd: $(BUILD)/obj/server/daemon/main.o $(SERVER) $(HOST) $(PROTO) $(CORE)
	$(LINK) -o $@ $(call whole,$^) $(LIBS)

$(BUILD)/stereomrf: $(BUILD)/obj/clients/cli/main.o $(CLI) $(HOST) $(PROTO) $(CORE)
	$(LINK) -o $@ $(call whole,$^) $(LIBS)

$(BUILD)/%.a:
	@mkdir -p $(@D) && rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/obj/core/%.o: LIBRARY_FLAGS =

# New releases of expat deprecate its position functions for ones that older releases lack.
$(BUILD)/obj/proto/calib/syntax/parse.o $(BUILD)/obj/proto/label_studio/config.o: \
    LIBRARY_FLAGS += -Wno-deprecated-declarations

$(BUILD)/obj/%.o: %.c | libraries
	@mkdir -p $(@D) && echo "cc $<"
	@$(COMPILE) $(LIBRARY_FLAGS) -c -o $@ $<

define tier_rule
$$(BUILD)/obj/%.$(1).o: %.c | libraries
	@mkdir -p $$(@D) && echo "cc $$< ($(1))"
	@$$(COMPILE) $$(KERNEL_FLAGS) $$(TIER_$(1)) -DSMRF_TIER_NAME=$(1) -c -o $$@ $$<
endef
$(foreach tier,$(TIERS),$(eval $(call tier_rule,$(tier))))

# An object depends on the files that its source embeds; see proto/bytes/embed.h.
$(foreach rule,$(shell grep -r --include='*.c' '^SMRF_EMBED.*"' clients core host proto server | \
                       sed -E 's/\.c:.*"(.*)".*/.o:\1/'),$(eval $(BUILD)/obj/$(rule)))

# The web page is embedded as one archive, with no trace of who built it or when.
PAGE_FILES := $(sort $(shell find clients/web -type f ! -name jsconfig.json))
$(BUILD)/web.tar: $(PAGE_FILES)
	@mkdir -p $(@D) && tar -cf $@ --format=ustar --mtime=@0 --owner=0 --group=0 --numeric-owner \
	    --mode=644 -C clients/web $(PAGE_FILES:clients/web/%=%)
$(BUILD)/obj/server/web/page.o: $(BUILD)/web.tar
$(BUILD)/obj/server/web/page.o: LIBRARY_FLAGS += -Wa,-I$(BUILD)

packages:
	@make/packages.sh build

libraries:
	@missing=$$(for tool in $(firstword $(CC)) pkg-config; do command -v $$tool >/dev/null || echo $$tool; done; \
	            for name in $(LIBRARIES); do pkg-config --exists $$name 2>/dev/null || echo $$name; done); \
	[ -z "$$missing" ] || { echo "Missing:" $$missing; \
	    echo "On Debian or Ubuntu, 'make packages' installs them; make/packages.txt has the list."; \
	    exit 1; } >&2

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard make/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
