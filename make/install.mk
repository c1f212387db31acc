# libstereomrf, `make install` and `make deb`.

.PHONY: library install uninstall deb

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)

VERSION := $(shell sed -n 's/^.define SMRF_VERSION "\(.*\)"/\1/p' core/stereomrf.h)
# Until 1.0, a minor release may change the structs.
SONAME := libstereomrf.so.$(basename $(VERSION))
PUBLIC_HEADERS := core/stereomrf.h clients/library/stereomrf_io.h

library: $(BUILD)/$(SONAME)

# The library exports the functions that the public headers declare, and no others.
$(BUILD)/exports.map: $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	@{ echo '{ global:'; grep -oh 'smrf_[a-z0-9_]*(' $^ | tr '(' ';'; echo 'local: *; };'; } >$@

$(BUILD)/$(SONAME): $(BUILD)/obj/clients/library/stereomrf_io.o $(HOST) $(PROTO) $(CORE) $(BUILD)/exports.map
	$(LINK) -shared -o $@ -Wl,-soname,$(SONAME),--version-script,$(BUILD)/exports.map \
	    -Wl,--gc-sections,--no-undefined $< -Wl,--whole-archive $(CORE) -Wl,--no-whole-archive \
	    $(HOST) $(PROTO) $(LIBS)

ROOT = $(DESTDIR)$(PREFIX)
CONFIG = $(DESTDIR)$(SYSCONFDIR)/stereomrf/stereomrfd.conf
# $(call fill,template,path)
fill = sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' \
           -e 's|@VERSION@|$(VERSION)|' $(1) | install -Dm 644 /dev/stdin $(2)
# Only an install into the running system, by root, renews the loader's cache.
LDCONFIG = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

install: all library
	install -Dt "$(ROOT)/bin" $(BUILD)/stereomrfd $(BUILD)/stereomrf
	install -Dm 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(SONAME)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libstereomrf.so"
	install -Dm 644 -t "$(ROOT)/include" $(PUBLIC_HEADERS)
	sed -i 's|"core/|"|' "$(ROOT)/include/stereomrf_io.h"
	$(call fill,config/stereomrf.pc.in,"$(DESTDIR)$(LIBDIR)/pkgconfig/stereomrf.pc")
	$(call fill,config/stereomrfd.service.in,"$(ROOT)/lib/systemd/system/stereomrfd.service")
	install -Dm 644 config/stereomrf.sysusers "$(ROOT)/lib/sysusers.d/stereomrf.conf"
	[ -e "$(CONFIG)" ] || install -Dm 644 config/stereomrfd.conf "$(CONFIG)"
	install -Dm 644 -t "$(ROOT)/share/stereomrf/models" config/models/*
	install -Dm 644 -t "$(ROOT)/share/stereomrf/classes" config/classes/*
	install -Dt "$(ROOT)/share/stereomrf" clients/smoke.sh
	install -Dm 644 -t "$(ROOT)/share/doc/stereomrf" $(wildcard *.md) clients/library/example.c
	install -Dm 644 -t "$(ROOT)/share/doc/stereomrf/docs" $(wildcard docs/*.*)
	$(LDCONFIG)

# The config and the daemon's data stay.
uninstall:
	rm -f "$(ROOT)"/bin/stereomrf "$(ROOT)"/bin/stereomrfd "$(ROOT)"/include/stereomrf.h \
	    "$(ROOT)"/include/stereomrf_io.h "$(ROOT)"/lib/systemd/system/stereomrfd.service \
	    "$(ROOT)"/lib/sysusers.d/stereomrf.conf "$(DESTDIR)$(LIBDIR)"/libstereomrf.so \
	    "$(DESTDIR)$(LIBDIR)/$(SONAME)" "$(DESTDIR)$(LIBDIR)"/pkgconfig/stereomrf.pc
	rm -rf "$(ROOT)/share/stereomrf" "$(ROOT)/share/doc/stereomrf"
	$(LDCONFIG)

deb:
	@make/packages.sh build deb
	@$(MAKE) $(PARALLEL) all library
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(abspath $(BUILD))/deb/debian/stereomrf PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH) SYSCONFDIR=/etc
	@make/deb.sh $(BUILD) $(VERSION)
