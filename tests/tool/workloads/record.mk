# SPDX-License-Identifier: GPL-2.0
# What the workloads of the record tests need beyond the common rule.

PLACE_LIBRARIES := $(O)/tool-tests/liblinked.so $(O)/tool-tests/libopened.so

$(PLACE_LIBRARIES): $(O)/tool-tests/lib%.so: workloads/lib/place.c workloads/pages.h
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -DPLACE=in_$*_library $< -o $@

$(O)/tool-tests/places: $(PLACE_LIBRARIES)
$(O)/tool-tests/places: WORKLOAD_FLAGS = \
	-fno-ipa-icf -fno-omit-frame-pointer -L$(O)/tool-tests -llinked -Wl,-rpath,'$$ORIGIN'
$(O)/tool-tests/split $(O)/tool-tests/napper: WORKLOAD_FLAGS = \
	-O0 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
$(O)/tool-tests/sorter: WORKLOAD_FLAGS = -fomit-frame-pointer -fno-optimize-sibling-calls

# Two builds of one program, and as bare-N the same two without a build id.
VERSIONS := $(foreach n,1 2,$(O)/tool-tests/version-$n $(O)/tool-tests/bare-$n)

all: $(VERSIONS)
$(VERSIONS): workloads/lib/version.c workloads/pages.h
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CFLAGS) $(LDFLAGS) -fno-ipa-icf $< -o $@ \
		-DIN_VERSION=in_version_$(lastword $(subst -, ,$(@F))) \
		-Wl,--build-id=$(if $(filter bare-%,$(@F)),none,sha1)
