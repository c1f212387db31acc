# `make hint-nets` fits core/refine/scorer_weights.c again; docs/refinement.md has the method.
#
#   HINT_MODEL=file    the model whose mistakes are corrected
#   UNSEEN="folders"   labelled frames that it was not trained on, which teach the most
#   SEEN="folders"     those that it was trained on

.PHONY: hint-nets

HINT_MODEL ?= config/models/street.smrf
SEEN ?= $(DATA)/kitti/train $(DATA)/kitti/left-only

$(BUILD)/libhint_nets.so: $(BUILD)/obj/make/hint_nets/session.o $(PROTO) $(CORE)
	@$(LINK) -shared -o $@ $^ $(LIBS)

$(BUILD)/hint-streets: | $(BUILD)/stereomrf
	$(BUILD)/stereomrf render $@ --count 8 --width 621 --height 188 --seed 300

hint-nets: $(BUILD)/libhint_nets.so $(BUILD)/hint-streets
	$(PYTHON) make/hint_nets/fit.py $< $(HINT_MODEL) $(BUILD)/hint-streets \
	    core/refine/scorer_weights.c --unseen $(UNSEEN) --seen $(SEEN)
	clang-format -i core/refine/scorer_weights.c
