# `make bench [BENCH="stages targets"]`; BENCH=--help lists the sections and flags.

.PHONY: bench

bench:
	@make/packages.sh build test bench
	@$(MAKE) $(PARALLEL) all >&2
	@$(TEST_ENVIRONMENT) PYTHONPATH=tests:clients/python $(PYTHON) -m bench $(BENCH)
