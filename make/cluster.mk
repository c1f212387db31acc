# `make cluster [PORT=8080] [NATS_PORT=N] [STORAGE=s3|folder]` runs NATS, a gateway and two worker
# nodes on loopback, and for s3, the default, SeaweedFS, which takes micromamba to install. NATS
# picks a free port by default, since its package starts a service on the usual one.
# `make trials [TRIALS="kills cost"]` runs the trials; TRIALS=--help lists them.

.PHONY: cluster trials seaweedfs

STORAGE ?= s3

seaweedfs:
	@command -v weed >/dev/null || [ -x $(TOOLS)/s3/bin/weed ] || \
	    micromamba create -q -y -p $(TOOLS)/s3 -f .ci/tools/s3.yml || \
	    { echo "SeaweedFS needs micromamba, or weed on the PATH; STORAGE=folder does without"; exit 1; } >&2

cluster: $(if $(filter s3,$(STORAGE)),seaweedfs)
	@make/packages.sh build cluster
	@$(MAKE) $(PARALLEL) all
	@PATH="$$PATH:$(TOOLS)/s3/bin" make/cluster.sh $(BUILD) $(or $(PORT),8080) $(or $(NATS_PORT),-1) $(STORAGE)

trials:
	@make/packages.sh build test
	@$(MAKE) $(PARALLEL) all >&2
	@$(TEST_ENVIRONMENT) PYTHONPATH=tests $(PYTHON) -m bench.trials --folder $(BUILD) $(TRIALS)
