# `make model CAMVID=dir` trains the labels of both built-in models again; config/models has their
# cards. CAMVID is the CamVid folder of SegNet's tutorial. The stereo weights stay as they are.
#
#   model-large, model-fast   one of the two; the fast one learns from config/models/street-large.smrf

.PHONY: model model-data model-large model-fast

KITTI = $(DATA)/kitti/train $(DATA)/kitti/left-only
LABELLED = $(KITTI) $(BUILD)/model-camvid $(BUILD)/model-streets
UNLABELLED = $(DATA)/kitti/unlabelled-pairs $(DATA)/kitti/unlabelled-left
TRAIN = $(BUILD)/stereomrf train --backbone-dir '$(BACKBONE_DIR)'

# The paper's mixtures describe one camera's colours, so they are learned again from KITTI alone.
refit_mixtures = $(TRAIN) $(KITTI) --learn gmms --from $(1) --out $(1)

model:
	@$(MAKE) --no-print-directory -j1 model-large model-fast

model-data: $(BUILD)/stereomrf large
	$(if $(CAMVID),,$(error Give CAMVID=dir, the folder that holds CamVid's train/ and trainannot/))
	@make/packages.sh test
	$(PYTHON) make/camvid.py '$(CAMVID)' $(BUILD)/model-camvid
	$< render $(BUILD)/model-streets --count 12 --seed 100

model-large: model-data
	$(TRAIN) --learn net $(LABELLED) --backbone dinov2-small --steps 4000 --out config/models/street-large.smrf
	$(call refit_mixtures,config/models/street-large.smrf)

model-fast: model-data
	$(TRAIN) --learn net $(LABELLED) $(UNLABELLED) --teacher config/models/street-large.smrf --steps 24000 \
	    --out config/models/street.smrf
	$(call refit_mixtures,config/models/street.smrf)
