# `make test-oldest` builds with the compiler and the libraries of Ubuntu 22.04, and runs the tests
# that lean on those libraries. It needs gcc-11 and micromamba.

.PHONY: test-oldest oldest-libraries

OLDEST = $(TOOLS)/oldest
OLDEST_BUILD := $(BUILD)/oldest
OLDEST_TESTS ?= test_access.py or test_http.py or (test_jobs.py and local) or test_upload.py \
                or test_bucket.py or test_image_formats.py or test_export.py

# conda-forge has neither jansson 2.13 nor libnats 3.2, so the system's are linked, and the
# functions that they have gained since must go unused.
TOO_NEW := json_object_(getn|setn|deln|iter_key_len)|js_(Streams|StreamNames|Consumers|ConsumerNames)
TOO_NEW := $(TOO_NEW)|js_(UpdateConsumer|DirectGetMsg)|jsRePublish_|natsMsg_NakWithDelay
TOO_NEW := $(TOO_NEW)|natsOptions_Set(CustomInboxPrefix|IgnoreDiscoveredServers)
TOO_NEW := $(TOO_NEW)|natsSubscription_(FetchRequest|GetConsumerInfo|GetID|GetSubject)

# The environment brings another project's libjpeg and iconv, which must not hide the system's.
UNWANTED := include/j*.h include/iconv.h lib/libjpeg.so lib/libjpeg.a lib/pkgconfig/libjpeg.pc

oldest-libraries:
	@cmp -s .ci/tools/oldest.yml $(OLDEST)/installed.yml || { rm -rf $(OLDEST) && \
	    micromamba create -q -y -p $(OLDEST) -f .ci/tools/oldest.yml && \
	    cp .ci/tools/oldest.yml $(OLDEST)/installed.yml; }
	@rm -f $(addprefix $(OLDEST)/,$(UNWANTED))

test-oldest: oldest-libraries
	@PKG_CONFIG_PATH=$(OLDEST)/lib/pkgconfig $(MAKE) --no-print-directory BUILD=$(OLDEST_BUILD) \
	    CC=gcc-11 CFLAGS='-O1 -Wno-maybe-uninitialized' KERNEL_FLAGS= LDFLAGS=-Wl,-rpath,$(OLDEST)/lib \
	    TESTS='-k "$(OLDEST_TESTS)" -m "not plain_build"' test-e2e
	@! nm -Du $(OLDEST_BUILD)/stereomrf $(OLDEST_BUILD)/stereomrfd | grep -E '$(TOO_NEW)' || \
	    { echo "Ubuntu 22.04's libraries lack the functions above"; exit 1; } >&2
