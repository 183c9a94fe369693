# SPDX-License-Identifier: GPL-2.0
# Run by `make lint` and `make format`. A file that passed is not checked again
# until it, a header or a lint rule changes.

list = $(filter-out $(shell git ls-files --deleted), \
	$(shell git ls-files --cached --others --exclude-standard -- $1))
# The headers of a release stay as they were released.
SOURCES := $(filter-out tests/compat/0.1.0/%,$(call list,$(FILES)))
$(foreach path,$(or $(FILES),.),$(if $(call list,$(path)),, \
	$(error git knows no file in '$(path)'; give paths from the top directory)))
C_FILES := $(filter %.c %.h,$(SOURCES))
SCRIPTS := $(sort $(filter %.py %.sh,$(SOURCES)) $(shell awk 'FNR > 2 { nextfile } \
	/^\043!.*(sh|python3)$$|^\043 shellcheck shell=/ { print FILENAME }' $(SOURCES)))
RULES := .clang-format .clang-tidy scripts/format scripts/lint-file
KERNEL_FILES := $(filter module/%.c tests/modules/%.c,$(C_FILES))
stamps = $(1:%=build/lint/%.ok)

.PHONY: lint format kernel-flags

lint: $(call stamps,$(C_FILES) $(SCRIPTS)) $(if $(filter module/%,$(C_FILES)),build/lint/sparse.ok)

format:
	$(if $(C_FILES),scripts/format -i $(C_FILES))

build/lint/%.ok: % $(RULES)
	scripts/lint-file $<
	mkdir -p $(@D) && touch $@

$(call stamps,$(filter %.c,$(C_FILES))): $(call list,'*.h')
$(call stamps,$(KERNEL_FILES)): | kernel-flags

# 6.1, because clang 14 cannot parse what 6.12's headers choose for gcc.
kernel-flags:
	flock build/lock $(MAKE) -f Makefile LANE=6.1 lane-module

build/lint/sparse.ok: $(call list,module uapi) scripts/check-layers
	scripts/check-layers
	+scripts/build-module $$(tests/vm/fetch kernel-6.1)/build build/lint/sparse module \
		C=2 CF=-Wsparse-error
	touch $@
