# SPDX-License-Identifier: GPL-2.0
# The selftests already know how to tell.

ICOUNT_SOURCES := $(patsubst %,../selftests/helpers/%.c,child icount machine workload)

$(O)/tool-tests/icount: $(ICOUNT_SOURCES)
$(O)/tool-tests/icount: WORKLOAD_FLAGS = $(ICOUNT_SOURCES)
