# `make depth-nets` trains config/models/depth.nets from nothing, in about 35 minutes of one core.
# The same code and data give the same bytes.

.PHONY: depth-nets

DEPTH_DATA = $(DATA)/kitti/train $(DATA)/middlebury-2006 $(BUILD)/depth-streets
LEARN_DEPTH = $(BUILD)/stereomrf train $(DEPTH_DATA) --learn depth --from street

# First all four nets learn from the truth. Then those of stereo=fast go on, with the answers of
# stereo=best on the unlabelled pairs added.
depth-nets: $(BUILD)/stereomrf
	$< render $(BUILD)/depth-streets --count 12 --seed 100
	$(LEARN_DEPTH) --depth-from none --depth-steps 8000 --best-steps 12000 --depth-rate 0.018 \
	    --out $(BUILD)/untaught.nets
	$(LEARN_DEPTH) $(DATA)/kitti/unlabelled-pairs --depth-from $(BUILD)/untaught.nets \
	    --depth-steps 6000 --best-steps 0 --depth-rate 0.012 --out config/models/depth.nets
