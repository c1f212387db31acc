# `make depth-nets` trains config/models/depth.nets from nothing, in about 35 minutes of one core.
# The same code and data give the same bytes.

.PHONY: depth-nets

DEPTH_DATA = $(DATA)/kitti/train $(DATA)/middlebury-2006 $(BUILD)/depth-streets
LEARN_DEPTH = $(BUILD)/stereomrf train $(DEPTH_DATA) --learn depth --from street

# First all four nets learn from the truth. Then they go on, and those of stereo=fast also learn
# the answers of stereo=best on the unlabelled pairs.
depth-nets: $(BUILD)/stereomrf
	$< render $(BUILD)/depth-streets --count 12 --seed 100
	$(LEARN_DEPTH) --depth-from none --depth-steps 11000 --best-steps 12000 --depth-rate 0.015 \
	    --out $(BUILD)/untaught.nets
	$(LEARN_DEPTH) $(DATA)/kitti/unlabelled-pairs --depth-from $(BUILD)/untaught.nets \
	    --depth-steps 1400 --best-steps 1400 --depth-rate 0.005 --out config/models/depth.nets
