# `make hint-nets` fits core/refine/scorer_weights.c again; docs/refinement.md has the method.

.PHONY: hint-nets

$(BUILD)/libhint_nets.so: $(BUILD)/obj/make/hint_nets/session.o $(PROTO) $(CORE)
	@$(LINK) -shared -o $@ $^ $(LIBS)

hint-nets: $(BUILD)/libhint_nets.so
	$(PYTHON) make/hint_nets/fit.py $< $(DATA)/kitti/train config/models/street.smrf \
	    core/refine/scorer_weights.c
	clang-format -i core/refine/scorer_weights.c
