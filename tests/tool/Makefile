# SPDX-License-Identifier: GPL-2.0
# Builds the workloads that the tool's tests run, into O/tool-tests.
# `make check-sanitized` runs tests in a guest on a tool and library built with ASan and UBSan,
# and `make check-sanitized-turns` those that need --icount.

O ?= $(abspath ../../build/$(shell uname -m))
CFLAGS ?= -O2 -g
CLANG ?= clang

OWN_FLAGS := -std=gnu11 -D_GNU_SOURCE -I../../uapi -Wall -Wextra -Wno-unused-parameter -Werror
WORKLOADS := $(patsubst workloads/%.c,$(O)/tool-tests/%,$(wildcard workloads/*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: all sanitized check-sanitized check-sanitized-turns lint-flags
.DELETE_ON_ERROR:

all: $(WORKLOADS)

# A workloads/NAME.mk may add targets, or set WORKLOAD_FLAGS for one.
include workloads/*.mk

$(O)/tool-tests/%: workloads/%.c workloads/*.h workloads/*.mk
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CFLAGS) $(LDFLAGS) -pthread $< $(WORKLOAD_FLAGS) -o $@

$(O)/sanitized/sanitizer.o: sanitizer.c
	@mkdir -p $(@D) && rm -f $(@D)/bin/kinperf
	$(CLANG) $(OWN_FLAGS) -c $< -o $@

sanitized: $(O)/sanitized/sanitizer.o
	$(MAKE) -C ../../user O=$(O)/sanitized CC=$(CLANG) WERROR=-Werror CFLAGS='$(SANITIZE)' \
		LDFLAGS='$< -Wl,--wrap=exit' tool

check-sanitized: sanitized
	../vm/run --append 'slub_debug=- page_poison=0' -- tests/tool/run --sanitized

check-sanitized-turns: sanitized
	../vm/run --cpus 2 --icount -- tests/tool/run --sanitized stat_turns.Parts \
		stat_turns.Totals.test_scripts_get_exact_defaults_unless_they_ask

lint-flags:
	$(info $(OWN_FLAGS))
	@:
