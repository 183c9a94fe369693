# SPDX-License-Identifier: GPL-2.0
# Builds O/bench/measure, after user/ has built O/lib/libkinperf.a.

O ?= $(abspath ../../build/$(shell uname -m))
CFLAGS ?= -O2 -g
# Frame pointers give the samples their call chains.
FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -pthread -fno-omit-frame-pointer \
	-I$(abspath ../../uapi) -I$(abspath ../../user/lib)
# No other program has code at this address, so the profiler's breakpoints hit this one alone.
LINK := -no-pie -Wl,-Ttext-segment=0x6b000000 -Wl,-z,now
OBJECTS := $(patsubst measure/%.c,$(O)/bench/%.o,$(wildcard measure/*.c))

.PHONY: lint-flags

$(O)/bench/measure: $(OBJECTS) $(O)/lib/libkinperf.a
	$(CC) $(FLAGS) $(LINK) $(LDFLAGS) -o $@ $^ -lpfm

$(O)/bench/%.o: measure/%.c Makefile measure/measure.h ../../uapi/kinperf.h ../../user/lib/libkinperf.h
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -c -o $@ $<

lint-flags:
	@echo $(FLAGS)
