# SPDX-License-Identifier: GPL-2.0
all: $(O)/tool-tests/requester-static

$(O)/tool-tests/requester-static: workloads/requester.c
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CFLAGS) -static $< -o $@
