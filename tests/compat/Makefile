# SPDX-License-Identifier: GPL-2.0
# Builds the clients and the grown copy of kinperf into OUT. tests/compat/run gives KDIR.

TOP := $(abspath ../..)
OUT ?= $(TOP)/build/compat
RELEASE := 0.1.0
GROWN := $(OUT)/grown/source
FLAGS := -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Werror -I../host
GROWN_FLAGS := -I$(GROWN)/uapi -I$(GROWN)/user/lib
GROWN_HEADERS := $(GROWN)/uapi/kinperf.h $(GROWN)/user/lib/libkinperf.h
RELEASED_HEADERS := $(RELEASE)/kinperf.h $(RELEASE)/libkinperf.h
SHARED := client.c pages.c ../host/tap.c client.h pages.h ../host/tap.h Makefile
STUB := $(OUT)/stub/libkinperf.so

# With -z now, a symbol that the library has lost stops the program at its start.
link = $(CC) $(FLAGS) $1 -Wl,-z,now -o $@ $(filter %.c %.so %.a,$^)

.PHONY: all clients grown-source grown-module grown-user lint-flags
.DELETE_ON_ERROR:

all: grown-module grown-user clients
clients: $(addprefix $(OUT)/,abi_client library_client grown_client ceilings touch)

grown-source:
	./grow $(GROWN)

$(GROWN_HEADERS): grown-source ;

grown-module: grown-source
	+$(GROWN)/scripts/build-module $(KDIR) $(OUT)/grown module KCFLAGS=-Werror

grown-user: grown-source
	$(MAKE) -C $(GROWN)/user O=$(OUT)/grown CFLAGS=-O0 WERROR=-Werror lib tool

# Has the release's soname, symbols and versions, and no code. Clients are linked against it.
$(STUB): $(RELEASE)/libkinperf.map Makefile
	@mkdir -p $(@D)
	sed -n 's/^\t\(kinperf_.*\);/void \1(void) {}/p' $< | $(CC) -xc - -shared -fPIC -o $@ \
		-Wl,-soname,libkinperf.so.1,--version-script=$<

$(OUT)/abi_client: abi_client.c $(SHARED) $(RELEASED_HEADERS)
	@mkdir -p $(@D)
	$(call link,-I$(RELEASE))

$(OUT)/library_client: library_client.c $(SHARED) $(RELEASED_HEADERS) $(STUB)
	$(call link,-I$(RELEASE))

$(OUT)/grown_client: grown_client.c $(SHARED) $(GROWN_HEADERS) $(STUB)
	$(call link,$(GROWN_FLAGS))

$(OUT)/grown/lib/libkinperf.a: grown-user ;

$(OUT)/ceilings: ceilings.c ../host/tap.c ../host/tap.h $(OUT)/grown/lib/libkinperf.a Makefile
	$(call link,$(GROWN_FLAGS)) -lpfm -pthread

$(OUT)/touch: touch.c pages.c pages.h Makefile
	@mkdir -p $(@D)
	$(call link)

# The grown headers hold all that the released ones do, so they serve for every client.
lint-flags: grown-source
	@echo $(FLAGS) $(GROWN_FLAGS)
