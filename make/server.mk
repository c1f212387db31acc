# PLACEHOLDER until the list in server/modules.c is complete: every module defined under server/.
MODULES = $(shell grep -rhoP '^const smrf_module_t \K\w+' server | sort)
$(BUILD)/obj/server/modules.o: CPPFLAGS += '-DMODULES=$(foreach m,$(MODULES),X($(m)))'
$(BUILD)/obj/server/modules.o: $(call sources,server)
