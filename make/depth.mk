# `make depth-nets` trains config/models/depth.nets from nothing, in about three hours of one core. Its
# first part, `make depth-rendered-nets`, uses only what this project renders. The same code and data
# give the same bytes.

.PHONY: depth-nets depth-rendered-nets

LEARN_DEPTH = $(BUILD)/stereomrf train --learn depth --from street
DEPTH_STREETS = $(BUILD)/depth-streets
DEPTH_TRUTH = $(DATA)/kitti/train $(DATA)/middlebury-2006 $(DEPTH_STREETS)-few
DEPTH_MORE_TRUTH = $(DEPTH_TRUTH) $(DEPTH_STREETS)-varied
DEPTH_UNLABELLED = $(DATA)/kitti/unlabelled-pairs

depth-rendered-nets: $(BUILD)/stereomrf
	$< render $(DEPTH_STREETS) --count 48 --seed 100
	$(LEARN_DEPTH) $(DEPTH_STREETS) --depth-from none --depth-rendered 0.75 --depth-rate 0.015 \
	    --depth-steps 4000 --best-steps 0 --out $(BUILD)/depth-1.nets
	$(LEARN_DEPTH) $(DEPTH_STREETS) --depth-from $(BUILD)/depth-1.nets --depth-rendered 0.75 \
	    --depth-rate 0.015 --depth-steps 0 --best-steps 8400 --edge-steps 6000 --seed 2 \
	    --out config/models/depth-rendered.nets

# The nets go on with real pairs' truth, those of stereo=fast and stereo=best in turn. The first also
# learn the answers of stereo=best on the unlabelled pairs.
depth-nets: depth-rendered-nets
	$(BUILD)/stereomrf render $(DEPTH_STREETS)-few --count 6 --seed 200
	$(LEARN_DEPTH) $(DEPTH_TRUTH) --depth-from config/models/depth-rendered.nets \
	    --depth-rendered 0.35 --depth-rate 0.012 --depth-steps 6000 --best-steps 0 --seed 3 \
	    --out $(BUILD)/depth-3.nets
	$(LEARN_DEPTH) $(DEPTH_TRUTH) --depth-from $(BUILD)/depth-3.nets --depth-rendered 0.4 \
	    --depth-rate 0.01 --depth-steps 0 --best-steps 24000 --seed 4 --out $(BUILD)/depth-4.nets
	$(LEARN_DEPTH) $(DEPTH_TRUTH) $(DEPTH_UNLABELLED) --depth-from $(BUILD)/depth-4.nets \
	    --depth-rendered 0.35 --depth-rate 0.007 --depth-steps 8000 --best-steps 0 --edge-steps 6000 \
	    --seed 5 --out $(BUILD)/depth-5.nets
	$(BUILD)/stereomrf render $(DEPTH_STREETS)-varied --varied --count 12 --seed 300
	$(LEARN_DEPTH) $(DEPTH_MORE_TRUTH) $(DEPTH_UNLABELLED) --depth-from $(BUILD)/depth-5.nets \
	    --depth-rendered 0.4 --depth-rate 0.008 --depth-steps 22000 --best-steps 0 --seed 6 \
	    --out $(BUILD)/depth-6.nets
	$(LEARN_DEPTH) $(DEPTH_MORE_TRUTH) --depth-from $(BUILD)/depth-6.nets --depth-rendered 0.4 \
	    --depth-rate 0.007 --depth-steps 0 --best-steps 48000 --edge-steps 12000 --seed 7 \
	    --out $(BUILD)/depth-7.nets
	$(LEARN_DEPTH) $(DEPTH_MORE_TRUTH) $(DEPTH_UNLABELLED) --depth-from $(BUILD)/depth-7.nets \
	    --depth-rendered 0.35 --depth-rate 0.004 --depth-steps 10000 --best-steps 0 --seed 8 \
	    --out $(BUILD)/depth-8.nets
	$(LEARN_DEPTH) $(DEPTH_MORE_TRUTH) --depth-from $(BUILD)/depth-8.nets --depth-rendered 0.5 \
	    --depth-rate 0.004 --depth-steps 0 --best-steps 30000 --edge-steps 6000 --seed 9 \
	    --out config/models/depth.nets
