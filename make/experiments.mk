# `make experiments [EXPERIMENTS="labels terms"]` repeats both papers' experiments on KITTI, and prints
# the tables of docs/papers.md.

.PHONY: experiments

experiments:
	@make/packages.sh build test
	@$(MAKE) $(PARALLEL) all >&2
	@$(PYTHON) experiments/papers.py $(BUILD)/stereomrf $(DATA)/kitti $(EXPERIMENTS)
