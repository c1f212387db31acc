# `make model` trains config/models/street.smrf again. Unchanged code and data give the same bytes.

.PHONY: model

model: $(BUILD)/stereomrf
	$< render $(BUILD)/model-streets --count 12 --seed 100
	$< train $(DATA)/kitti/train $(DATA)/kitti/left-only $(BUILD)/model-streets \
	    --out config/models/street.smrf
