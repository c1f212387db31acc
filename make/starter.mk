# `make starter` trains config/models/starter.smrf again, in about 25 minutes of one core. It reads
# nothing but what it renders and config/models/depth-rendered.nets; the model's card has the method.

.PHONY: starter

STARTER = $(BUILD)/starter
RENDER_VARIED = $(BUILD)/stereomrf render --varied --width 768 --height 232
ADD_TO_STARTER = $(BUILD)/stereomrf train --from $(STARTER)/model.smrf --out $(STARTER)/model.smrf

# A model that is trained from nothing starts with street's stereo weights and the built-in nets. The
# label net uses none of them, and the later steps replace each.
starter: $(BUILD)/stereomrf $(BUILD)/libhint_nets.so $(BUILD)/hint-streets
	$(RENDER_VARIED) $(STARTER)/streets --count 900 --seed 1000
	$(RENDER_VARIED) $(STARTER)/some --count 150 --seed 1000
	$(RENDER_VARIED) $(STARTER)/unseen --count 36 --seed 2000
	$< train $(STARTER)/streets --learn net --steps 10000 --out $(STARTER)/model.smrf
	$(ADD_TO_STARTER) $(STARTER)/unseen --learn depth --depth-from config/models/depth-rendered.nets \
	    --depth-steps 0 --best-steps 0
	$(ADD_TO_STARTER) $(STARTER)/unseen --learn pcbp
	$(ADD_TO_STARTER) $(STARTER)/some --learn objects --objects-afresh
	$(PYTHON) make/hint_nets/fit.py $(BUILD)/libhint_nets.so $(STARTER)/model.smrf $(BUILD)/hint-streets \
	    config/models/starter.smrf --unseen $(STARTER)/unseen --seen $(STARTER)/unseen
