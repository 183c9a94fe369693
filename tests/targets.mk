# SPDX-License-Identifier: GPL-2.0
# The top Makefile's targets for guests, tests and lint.

LANE := 6.12
fetch = $(or $(shell tests/vm/fetch $1),$(error $1 is not available))

# What a guest of LANE runs

PROGRAM_DIRS ?= user tests/selftests tests/tool tests/bench
MODULE_DIRS := module tests/modules
KSELFTEST = $(call fetch,linux-source)/tools/testing/selftests
PROGRAM_ARGS = O=$(BUILD)/x86_64
LANE_BUILD := $(BUILD)/module/$(LANE)

ifneq ($(filter arm64%,$(LANE)),)
SYSROOT = $(call fetch,root-arm64)
PROGRAM_ARGS = O=$(BUILD)/arm64 CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' \
	AR=aarch64-linux-gnu-ar PKG_CONFIG='env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config'
KBUILD_ARGS := ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
else ifeq ($(LANE),7)
# These headers need Debian 13's compiler, and their programs its libc.
KBUILD_WRAPPER = bwrap --dev-bind / / --ro-bind $(call fetch,debian-13)/usr /usr
else ifeq ($(LANE),5.10)
KBUILD_WRAPPER = bwrap --dev-bind / / --ro-bind $(call fetch,debian-11)/usr /usr
else ifeq ($(LANE),clang)
KBUILD_ARGS := LLVM=-19
else ifeq ($(LANE),debug)
KBUILD_ARGS := GCOV_PROFILE=y
endif

.PHONY: programs client32 lane-module $(PROGRAM_DIRS:%=programs/%)

programs: $(PROGRAM_DIRS:%=programs/%)

$(PROGRAM_DIRS:%=programs/%): programs/%:
	$(MAKE) -C $* $(PROGRAM_ARGS) KSELFTEST=$(KSELFTEST) WERROR=-Werror

$(filter programs/tests/%,$(PROGRAM_DIRS:%=programs/%)): programs/user

# Apart from the programs, because only `make test` installs a compiler for it.
client32:
	scripts/deps client32
	$(MAKE) -C tests/selftests $(PROGRAM_ARGS) KSELFTEST=$(KSELFTEST) $@

lane-module: $(LANE_BUILD)/built

# kbuild takes seconds to find that it has nothing to do, hence the stamp.
$(LANE_BUILD)/built: VERSION $(MODULE_DIRS:%=%/Kbuild) $(shell find uapi $(MODULE_DIRS) -type f) \
		$(if $(filter lane-module,$(MAKECMDGOALS)),$(call fetch,kernel-$(LANE))/release)
	@mkdir -p $(@D) && touch $@.new
	+set -e; for dir in $(MODULE_DIRS); do \
		$(KBUILD_WRAPPER) scripts/build-module $(call fetch,kernel-$(LANE))/build $(@D) $$dir \
			KCFLAGS=-Werror $(KBUILD_ARGS); \
	done
	@mv $@.new $@

# Checks

.PHONY: lint format test test-ci test-all soak bench coverage demo

lint format:
	@scripts/deps guest lint
	@mkdir -p $(BUILD)
	@MAKEFLAGS= make -s -k -j$$(nproc) -f scripts/lint.mk $@ FILES='$(FILES)'

test test-ci test-all soak:
	@scripts/deps guest test $(if $(filter test-all,$@),deb install)
	@tests/vm/fetch servers >/dev/null
	@tests/run $@

bench:
	@tests/bench/run

coverage:
	@tests/coverage

# The tests' programs would only lengthen the first build.
demo:
	@PROGRAM_DIRS=user tests/vm/run --progress --memory 3072 --timeout 1800 -- tests/demo
