# SPDX-License-Identifier: GPL-2.0
# The guide's parallel build, in which one file is slow, one step sleeps and one takes much memory.
# Run it from the top of the clone: make -B -j4 -f docs/slow-build.mk

O := /tmp/slow-build
PARTS := error members status version

all: $(O)/libparts.a $(O)/checked $(O)/docs.tar.zst

$(O):
	mkdir -p $@

$(O)/%.o: user/lib/%.c | $(O)
	cc -D_GNU_SOURCE -DKINPERF_VERSION='"0"' -Iuapi -c -o $@ $<

$(O)/tables.c: | $(O)
	seq 200 | sed 's|.*|int entry_&(int key) { return key / & + key % 97; }|' >$@

$(O)/tables.o: $(O)/tables.c
	cc -O2 -c -o $@ $<

$(O)/libparts.a: $(O)/tables.o $(PARTS:%=$(O)/%.o)
	ar rcs $@ $^

# As a test does that gives a server time to start.
$(O)/checked: | $(O)
	sleep 5
	touch $@

$(O)/docs.tar.zst: | $(O)
	tar -c docs/*.md | zstd --ultra -20 >$@
