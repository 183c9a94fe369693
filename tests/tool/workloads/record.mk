# SPDX-License-Identifier: GPL-2.0
# What the workloads of the record tests need beyond the common rule.

PLACE_LIBRARIES := $(O)/tool-tests/liblinked.so $(O)/tool-tests/libopened.so

$(PLACE_LIBRARIES): $(O)/tool-tests/lib%.so: workloads/lib/place.c workloads/pages.h
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -DPLACE=in_$*_library $< -o $@

$(O)/tool-tests/places: $(PLACE_LIBRARIES)
$(O)/tool-tests/places: WORKLOAD_FLAGS = -fno-ipa-icf -L$(O)/tool-tests -llinked -Wl,-rpath,'$$ORIGIN'
$(O)/tool-tests/split: WORKLOAD_FLAGS = -O0 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
$(O)/tool-tests/sorter: WORKLOAD_FLAGS = -fomit-frame-pointer -fno-optimize-sibling-calls
