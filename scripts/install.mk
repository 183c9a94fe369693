# SPDX-License-Identifier: GPL-2.0
# The top Makefile's targets for installing and packaging: see docs/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),,$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d

UNIT = $(DESTDIR)$(UNITDIR)/kinperf-export.service
UNIT_OPTIONS = $(DESTDIR)$(SYSCONFDIR)/default/kinperf-export
UDEV_RULE = $(DESTDIR)$(UDEVDIR)/60-kinperf.rules
SYSUSERS = $(DESTDIR)$(PREFIX)/lib/sysusers.d/kinperf.conf
MODULES_LOAD = $(DESTDIR)$(PREFIX)/lib/modules-load.d/kinperf.conf
COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/kinperf
INSTALLED_MODULE = $(DESTDIR)/lib/modules/$(RELEASE)/extra/kinperf.ko

# Only root's own installs change the running system's caches.
when_live = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),,$1)

.PHONY: install uninstall install-module uninstall-module deb

install:
	$(MAKE) -C user O=$(PROGRAMS) PREFIX=$(PREFIX) install
	install -D -m 644 user/system/60-kinperf.rules $(UDEV_RULE)
	install -D -m 644 user/system/sysusers.conf $(SYSUSERS)
	install -D -m 644 user/system/modules-load.conf $(MODULES_LOAD)
	install -D -m 644 user/system/completion.bash $(COMPLETION)
	install -D -m 644 user/systemd/kinperf-export.service $(UNIT)
	sed -i 's|/usr/bin/|$(BINDIR)/|; s|/etc/default/|$(SYSCONFDIR)/default/|' $(UNIT)
	test -e $(UNIT_OPTIONS) || install -D -m 644 user/systemd/kinperf-export.default $(UNIT_OPTIONS)
	$(call when_live,ldconfig)

# Options that the administrator has edited stay.
uninstall:
	$(MAKE) -C user O=$(PROGRAMS) PREFIX=$(PREFIX) uninstall
	rm -f $(UDEV_RULE) $(SYSUSERS) $(MODULES_LOAD) $(COMPLETION) $(UNIT)
	! cmp -s user/systemd/kinperf-export.default $(UNIT_OPTIONS) || rm $(UNIT_OPTIONS)
	$(call when_live,ldconfig)

install-module: module
	install -D -m 644 $(BUILD)/module/$(RELEASE)/module/kinperf.ko $(INSTALLED_MODULE)
	$(call when_live,depmod $(RELEASE))

uninstall-module:
	$(if $(RELEASE),,$(error no kernel headers in $(KDIR); name the kernel with RELEASE=))
	rm -f $(INSTALLED_MODULE)
	$(call when_live,depmod $(RELEASE))

deb:
	@scripts/deps deb
	@MAKEFLAGS= scripts/build-debs $(BUILD)/deb
