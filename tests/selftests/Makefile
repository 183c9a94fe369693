# SPDX-License-Identifier: GPL-2.0
# Every *_test.c is a kselftest program, linked with what it uses of helpers/. Those in
# alone/ change the machine for good, so `make test` gives each a guest of its own. Those in
# icount/ hold times to tight bounds, and need a guest whose clock counts instructions.
#
#   make KSELFTEST=LINUX/tools/testing/selftests [O=DIR] [install INSTALL_PATH=DIR]
#
# install lays out a tree that the kernel's run_kselftest.sh runs.

TOP := $(abspath ../..)
O ?= $(TOP)/build/$(shell uname -m)
OUT := $(O)/selftests
INSTALL_PATH ?= $(O)/kselftest_install
KSELFTEST ?= $(shell $(TOP)/tests/vm/fetch linux-source)/tools/testing/selftests
KSELFTEST := $(KSELFTEST)

CFLAGS ?= -O1 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Werror -fno-omit-frame-pointer \
	-I$(TOP)/uapi -I$(TOP)/user/lib -isystem $(KSELFTEST)
# Lazy binding would fault in the middle of what a test counts.
LINK := -pthread -Wl,-z,now

PROGRAMS := $(patsubst %.c,$(OUT)/%,$(wildcard *_test.c))
ALONE := $(patsubst %.c,$(OUT)/%,$(wildcard alone/*_test.c))
ICOUNT := $(patsubst %.c,$(OUT)/%,$(wildcard icount/*_test.c))
HELPERS := $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard helpers/*.c))

# Debian keeps asm/, which serves both word sizes, under the 64-bit name.
FLAGS32 = -m32 -idirafter /usr/include/$(shell $(CC) -print-multiarch)
HELPERS32 := $(patsubst %,$(OUT)/obj32/helpers/%.o,child family machine native pmu test_pmu user view workload)

.PHONY: all client32 install run_tests clean lint-flags
.SECONDARY:

all: $(PROGRAMS) $(ALONE) $(ICOUNT)

$(OUT)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUT)/obj32/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(FLAGS32) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUT)/obj/helpers.a: $(HELPERS)
	rm -f $@ && $(AR) rcs $@ $^

$(OUT)/%_test: $(OUT)/obj/%_test.o $(OUT)/obj/helpers.a
	@mkdir -p $(@D)
	$(CC) $(LINK) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# The ABI's own checks again, as a 32-bit client. It needs an x86 compiler with multilib.
client32: $(OUT)/32/client32_test

$(OUT)/32/client32_test: client_test.c $(OUT)/obj32/client_test.o $(HELPERS32)
	@mkdir -p $(@D)
	$(CC) -m32 $(LINK) $(LDFLAGS) -o $@ $(filter %.o,$^)

LIBRARY_TESTS := $(filter $(OUT)/library% $(OUT)/icount/library%,$(PROGRAMS) $(ICOUNT))
$(LIBRARY_TESTS): $(O)/lib/libkinperf.a
$(LIBRARY_TESTS): LDLIBS += -lpfm

$(O)/lib/libkinperf.a:
	$(MAKE) -C $(TOP)/user O=$(O)

install: all
	install -D -t $(INSTALL_PATH)/kinperf $(PROGRAMS)
	install -m 644 -t $(INSTALL_PATH)/kinperf config settings
	install -t $(INSTALL_PATH) $(KSELFTEST)/run_kselftest.sh
	install -D -t $(INSTALL_PATH)/kselftest $(KSELFTEST)/kselftest/*.*
	printf 'kinperf:%s\n' $(notdir $(PROGRAMS)) >$(INSTALL_PATH)/kselftest-list.txt

run_tests: install
	$(INSTALL_PATH)/run_kselftest.sh

clean:
	rm -rf $(OUT)

lint-flags:
	@echo $(FLAGS)

-include $(wildcard $(OUT)/obj*/*.d $(OUT)/obj*/*/*.d)
