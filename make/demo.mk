# `make demo [LEFT= RIGHT= CALIB= OPTIONS=]`, and the README's picture.

.PHONY: demo demo-picture

demo:
	@make/packages.sh build demo
	@$(MAKE) $(PARALLEL) all
	@clients/demo.sh $(BUILD) $(BUILD)/demo

demo-picture: all
	@LEFT= RIGHT= CALIB= OPTIONS= clients/demo.sh $(BUILD) $(BUILD)/demo
	$(PYTHON) make/demo_picture.py $(BUILD)/demo docs/demo.png
