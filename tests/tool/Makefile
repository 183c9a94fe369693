# SPDX-License-Identifier: GPL-2.0
# Builds the workloads that the tool's tests run, into O/tool-tests.

O ?= $(abspath ../../build/$(shell uname -m))
CFLAGS ?= -O2 -g

OWN_FLAGS := -std=gnu11 -D_GNU_SOURCE -I../../uapi -Wall -Wextra -Wno-unused-parameter -Werror
WORKLOADS := $(patsubst workloads/%.c,$(O)/tool-tests/%,$(wildcard workloads/*.c))

.PHONY: all lint-flags
.DELETE_ON_ERROR:

all: $(WORKLOADS)

# A workloads/NAME.mk may add targets, or set WORKLOAD_FLAGS for one.
-include $(wildcard workloads/*.mk)

$(O)/tool-tests/%: workloads/%.c $(wildcard workloads/*.h)
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CFLAGS) $(LDFLAGS) -pthread $< $(WORKLOAD_FLAGS) -o $@

lint-flags:
	$(info $(OWN_FLAGS))
	@:
