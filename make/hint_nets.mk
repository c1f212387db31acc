# `make hint-nets` fits config/models/hints.nets again; docs/refinement.md has the method.
#
#   HINT_MODEL=file    the model whose mistakes are corrected
#   UNSEEN="folders"   labelled frames that it was not trained on, which teach the most
#   SEEN="folders"     those that it was trained on
#   HINT_SEED=number   another one gives other nets

.PHONY: hint-nets

HINT_MODEL ?= config/models/street.smrf
HINT_SEED ?= 1
SEEN ?= $(DATA)/kitti/train $(DATA)/kitti/left-only

$(BUILD)/libhint_nets.so: $(call objects,$(wildcard make/hint_nets/*.c)) $(PROTO) $(CORE)
	@$(LINK) -shared -o $@ $^ $(LIBS)

$(BUILD)/hint-streets: | $(BUILD)/stereomrf
	$(BUILD)/stereomrf render $@ --count 8 --width 621 --height 188 --seed 300

hint-nets: $(BUILD)/libhint_nets.so $(BUILD)/hint-streets
	$(PYTHON) make/hint_nets/fit.py $< $(HINT_MODEL) $(BUILD)/hint-streets \
	    config/models/hints.nets --unseen $(UNSEEN) --seen $(SEEN) --seed $(HINT_SEED)
