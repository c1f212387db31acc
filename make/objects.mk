# `make object-net` trains config/models/objects.net from nothing, in about 6 minutes of one core.
# KITTI's pairs are named twice, so that they count double.

.PHONY: object-net

LEARN_OBJECTS = $(BUILD)/stereomrf train $(DATA)/kitti/train $(DATA)/kitti/train \
                $(DATA)/kitti/left-only $(BUILD)/object-streets --learn objects

object-net: $(BUILD)/stereomrf
	$< render $(BUILD)/object-streets --varied --width 768 --height 232 --count 150 --seed 1000
	$(LEARN_OBJECTS) --from street --objects-afresh --object-steps 11000 --out $(BUILD)/objects.smrf
	$(LEARN_OBJECTS) --from $(BUILD)/objects.smrf --object-steps 9000 --out config/models/objects.net
