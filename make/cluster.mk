# `make cluster [PORT=8080] [NATS_PORT=N]` runs NATS, a gateway and two workers on loopback. NATS
# picks a free port by default, since its package starts a service on the usual one.
# `make trials [TRIALS="kills cost"]` runs the trials; TRIALS=--help lists them.

.PHONY: cluster trials

cluster:
	@make/packages.sh build cluster
	@$(MAKE) $(PARALLEL) all
	@make/cluster.sh $(BUILD) $(or $(PORT),8080) $(or $(NATS_PORT),-1)

trials:
	@make/packages.sh build test
	@$(MAKE) $(PARALLEL) all >&2
	@$(TEST_ENVIRONMENT) PYTHONPATH=tests $(PYTHON) -m bench.trials --folder $(BUILD) $(TRIALS)
