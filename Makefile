# SPDX-License-Identifier: GPL-2.0
# `make` builds the module, the library and the tool, into build/.
# docs/install.md and docs/testing.md describe the other targets.

MAKEFLAGS += --no-print-directory
BUILD := $(CURDIR)/build
PROGRAMS := $(BUILD)/$(shell uname -m)
KDIR ?= /lib/modules/$(shell uname -r)/build
RELEASE = $(shell cut -s -d'"' -f2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null)

.PHONY: all module user clean

all: module user

module:
	+@scripts/build-module $(KDIR) $(BUILD)/module/$(RELEASE) module

user:
	$(MAKE) -C user O=$(PROGRAMS)

clean:
	rm -rf $(BUILD)

include scripts/install.mk tests/targets.mk
