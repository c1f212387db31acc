# `make model` trains config/models/street.smrf again. Unchanged code and data give the same bytes.

.PHONY: model

model: $(BUILD)/stereomrf
	$< train $(DATA)/kitti/train $(DATA)/kitti/left-only --out config/models/street.smrf
