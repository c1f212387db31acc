# `make large` installs what model=street-large needs: ONNX Runtime and the DINOv2-small backbone.
#
#   BACKBONE_DIR=dir    where to; the daemon's backbone-dir has the same default
#   PRECISION=float32   for a GPU; the default, int8, is faster on a processor

.PHONY: large

BACKBONE_DIR ?= $(or $(STEREOMRF_BACKBONE_DIR),$(or $(filter /%,$(XDG_DATA_HOME)),$(HOME)/.local/share)/stereomrf/backbones)
PRECISION ?= int8

large:
	@make/packages.sh large
	@PYTHON='$(PYTHON)' make/large/install.sh '$(BACKBONE_DIR)' '$(PRECISION)'

# The tests use a copy of their own.
.PHONY: tools-large
tools: tools-large
tools-large:
	@$(MAKE) --no-print-directory large BACKBONE_DIR='$(TOOLS)/backbones' PRECISION=int8
