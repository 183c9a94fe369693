# SPDX-License-Identifier: GPL-2.0
# Builds the libraries, the examples and the tool into O.

O ?= $(abspath ../build/$(shell uname -m))
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# The project's own checks set it to -Werror. A user's newer compiler must not stop the build.
WERROR ?=
# top, export or both: subcommands to leave out, with the library that each needs.
WITHOUT ?=

VERSION := $(strip $(file < ../VERSION))
SONAME := libkinperf.so.1
# Named apart from the release, which need not begin with the soname's number.
SHARED := $(SONAME).$(VERSION)
PRELOAD := libkinperf-preload.so

OWN_FLAGS := -std=gnu11 -D_GNU_SOURCE -DKINPERF_VERSION='"$(VERSION)"' -I../uapi -Ilib \
	-Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	-Wformat-security $(WERROR)
COMPILE = $(CC) $(OWN_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

comma := ,
OMITTED := $(sort $(subst $(comma), ,$(WITHOUT)))
ifneq ($(filter-out top export,$(OMITTED)),)
$(error WITHOUT takes top, export or both, in lower case, and not '$(WITHOUT)')
endif
unless_omitted = $(if $(filter $1,$(OMITTED)),,$2)

LINKED_PACKAGES := json-c libelf libzstd $(call unless_omitted,top,ncursesw)
# tool/deferred/ loads libmicrohttpd and libpfm4 when they are needed.
TOOL_PACKAGES := $(LINKED_PACKAGES) $(call unless_omitted,export,libmicrohttpd)
packages = $(shell $(PKG_CONFIG) $1)$(if $(filter 0,$(.SHELLSTATUS)),,$(error \
	the tool needs pkg-config and the development packages of $(strip $(TOOL_PACKAGES)); on Debian: \
	apt install pkgconf libjson-c-dev libncurses-dev libmicrohttpd-dev libelf-dev libzstd-dev. \
	WITHOUT=top does without ncurses, and WITHOUT=export without libmicrohttpd))
TOOL_FLAGS = -Itool -Ipreload -pthread $(call packages,--cflags $(TOOL_PACKAGES))

# Libraries of their own before glibc 2.34.
LIBC_PARTS := -Wl,--as-needed -pthread -ldl

sources = $(sort $(shell find $1 -name '*.c'))
objects = $(patsubst %.c,$(O)/user/%.o,$1)
LIB_OBJECTS := $(call objects,$(call sources,lib))
PRELOAD_OBJECTS := $(call objects,$(call sources,preload lib/backend))
OMITTED_SOURCES := tool/omitted/% $(addsuffix /%,$(OMITTED:%=tool/%)) \
	$(if $(filter export,$(OMITTED)),tool/deferred/microhttpd.c)
TOOL_OBJECTS := $(call objects,$(OMITTED:%=tool/omitted/%.c) \
	$(filter-out $(OMITTED_SOURCES),$(call sources,tool)))
# Made anew whenever WITHOUT changes, so that the tool is linked again.
OMITTED_STAMP := $(O)/user/omitted$(subst $() ,,$(OMITTED:%=-%))
EXAMPLE_SOURCES := $(wildcard examples/*.c)
EXAMPLES := $(EXAMPLE_SOURCES:%.c=$(O)/%)
OPENMP_SOURCES := $(shell grep -l 'pragma omp' /dev/null $(EXAMPLE_SOURCES))

.PHONY: all lib examples tool install uninstall clean lint-flags
.DELETE_ON_ERROR:
.SECONDARY: $(call objects,$(EXAMPLE_SOURCES))

all: lib examples tool
lib: $(O)/lib/libkinperf.a $(O)/lib/libkinperf.so $(O)/lib/$(PRELOAD)
examples: $(EXAMPLES)
tool: $(O)/bin/kinperf

$(O)/user/lib/%.o: PART_FLAGS = -fPIC -fno-semantic-interposition
$(O)/user/preload/%.o: PART_FLAGS = -fPIC
$(O)/user/tool/%.o: PART_FLAGS = $(TOOL_FLAGS)
$(call objects,$(OPENMP_SOURCES)) $(OPENMP_SOURCES:%.c=$(O)/%): private PART_FLAGS = -fopenmp

$(O)/user/%.o: %.c Makefile ../VERSION
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(O)/lib/libkinperf.a: $(LIB_OBJECTS)
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

# -z now: a lazy binding inside a signal handler would not be async-signal-safe.
$(O)/lib/$(SHARED): $(LIB_OBJECTS) lib/libkinperf.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,now,-Bsymbolic-functions \
		-Wl,--version-script=lib/libkinperf.map $(LIB_OBJECTS) -lpfm $(LIBC_PARTS) -o $@

$(O)/lib/libkinperf.so: $(O)/lib/$(SHARED)
	ln -sf $(SHARED) $(O)/lib/$(SONAME)
	ln -sf $(SONAME) $@

$(O)/lib/$(PRELOAD): $(PRELOAD_OBJECTS) preload/preload.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(PRELOAD),-z,now \
		-Wl,--version-script=preload/preload.map $(PRELOAD_OBJECTS) $(LIBC_PARTS) -o $@

$(O)/examples/%: $(O)/user/examples/%.o $(O)/lib/libkinperf.so
	@mkdir -p $(@D)
	$(CC) $(PART_FLAGS) $(CFLAGS) $(LDFLAGS) -pthread $< -L$(O)/lib -lkinperf -lpfm \
		-Wl,-rpath,'$$ORIGIN/../lib' -o $@

$(OMITTED_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/omitted* && touch $@

$(O)/bin/kinperf: $(TOOL_OBJECTS) $(O)/lib/libkinperf.a $(OMITTED_STAMP)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $(filter %.o %.a,$^) $(call packages,--libs $(LINKED_PACKAGES)) \
		-lm $(LIBC_PARTS) -o $@

# A library page is also found under each name in its NAME section.
LIB_PAGES := $(wildcard man/*.3)
PAGES := $(wildcard man/*.[1-8])
page_dir = $(DESTDIR)$(MANDIR)/man$(patsubst .%,%,$(suffix $1))
page_links = $(filter-out $(notdir $1),$(addsuffix .3,$(shell \
	sed -n '/^\.SH NAME/,/\\-/p' $1 | sed 's/\\-.*//' | grep -o '\bkinperf_[a-z_]*')))

define install_page
	install -d $(call page_dir,$1)
	sed 's/@VERSION@/$(VERSION)/' $1 >$(call page_dir,$1)/$(notdir $1)
	chmod 644 $(call page_dir,$1)/$(notdir $1)
	$(foreach link,$(if $(filter %.3,$1),$(call page_links,$1)),\
		ln -sf $(notdir $1) $(call page_dir,$1)/$(link) &&) true

endef

install: lib tool
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $(O)/bin/kinperf
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) ../uapi/kinperf.h lib/libkinperf.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(addprefix $(O)/lib/,libkinperf.a $(SHARED) $(PRELOAD))
	ln -sf $(SHARED) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libkinperf.so
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed -e '/^# SPDX/d' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		lib/kinperf.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/kinperf.pc
	chmod 644 $(DESTDIR)$(LIBDIR)/pkgconfig/kinperf.pc
	$(foreach page,$(PAGES),$(call install_page,$(page)))

uninstall:
	rm -f $(DESTDIR)$(BINDIR)/kinperf $(addprefix $(DESTDIR)$(INCLUDEDIR)/,kinperf.h libkinperf.h)
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,libkinperf.a libkinperf.so $(SONAME) $(SHARED) \
		$(PRELOAD) pkgconfig/kinperf.pc)
	rm -f $(foreach page,$(PAGES),$(call page_dir,$(page))/$(notdir $(page))) \
		$(foreach page,$(LIB_PAGES),$(addprefix $(call page_dir,$(page))/,$(call page_links,$(page))))

clean:
	rm -rf $(O)/user $(O)/lib $(O)/examples $(O)/bin/kinperf

lint-flags:
	$(info $(OWN_FLAGS) $(TOOL_FLAGS) -fopenmp -Wno-vla $(CPPFLAGS))
	@:

-include $(patsubst %.o,%.d,$(sort $(LIB_OBJECTS) $(PRELOAD_OBJECTS)) $(TOOL_OBJECTS) \
	$(call objects,$(EXAMPLE_SOURCES)))
