# SPDX-License-Identifier: GPL-2.0
# The library's tests that need no module, under ASan and UBSan: make [O=DIR] check
# KINPERF_SEED repeats a run. `make update-abi` pins additions, and refuses other changes.

TOP := $(abspath ../..)
O ?= $(TOP)/build/$(shell uname -m)
OUT := $(O)/host-tests
CLANG ?= clang

# The library reads sys/ in the current directory, which machine.py fills.
FLAGS := -std=gnu11 -D_GNU_SOURCE -DKINPERF_VERSION='"test"' -DLKP_SYSFS='"sys"' \
	-I$(TOP)/uapi -I$(TOP)/user/lib -Wall -Werror -pthread
SANITIZE := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
# fake_module.c answers these.
WRAP := -Wl,--wrap=open,--wrap=access,--wrap=ioctl,--wrap=read

LIBRARY := $(patsubst $(TOP)/user/%.c,$(OUT)/%.o,$(shell find $(TOP)/user/lib -name '*.c'))
TESTS := $(patsubst %.c,$(OUT)/%,$(wildcard *_test.c))
FUZZERS := $(patsubst %.c,$(OUT)/%,$(wildcard fuzz_*.c))

export HOST_TESTS := $(OUT)
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: all check plain-library update-abi clean lint-flags
.SECONDARY:

all: $(TESTS) $(FUZZERS) $(OUT)/print_events plain-library

check: all
	@$(TOP)/tests/each $(TESTS) ./parser_test.py ./vendor_test.py ./abi_test.py ./fuzz_test.py

update-abi: plain-library
	./abi_test.py --update

plain-library:
	@$(MAKE) -s -C $(TOP)/user O=$(OUT)/plain CFLAGS=-O0 lib

$(OUT)/lib/%.o: $(TOP)/user/lib/%.c Makefile
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(FUZZERS): DRIVER := -fsanitize=fuzzer
$(TESTS): $(OUT)/tap.o
# -no-pie: with vm.mmap_rnd_bits=32, a PIE may be loaded over the heap of clang 14's ASan.
$(TESTS) $(FUZZERS) $(OUT)/print_events: %: %.o $(OUT)/fake_module.o $(LIBRARY)
	$(CLANG) $(SANITIZE) $(DRIVER) $(WRAP) -no-pie -pthread $^ -lpfm -o $@

clean:
	rm -rf $(OUT)

lint-flags:
	$(info $(FLAGS))
	@:

-include $(wildcard $(OUT)/*.d $(LIBRARY:.o=.d))
