// SPDX-License-Identifier: GPL-2.0
/*
 * version-N PAGES [wait]: make PAGES faults in in_both() and in in_version_N(). The builds have
 * their functions at the same addresses, so one build's symbols misname the other's samples.
 * With "wait" it prints "ready", and the faults follow a line on stdin; then it prints "done", and
 * exits at the end of stdin.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../pages.h"

#define PLACE __attribute__((flatten, noinline))

PLACE void in_both(size_t pages)
{
	touch_pages(pages);
}

PLACE void IN_VERSION(size_t pages)
{
	touch_pages(pages);
}

static void say_and_wait(const char *word, int until)
{
	int got;

	puts(word);
	fflush(stdout);
	do
		got = getchar();
	while (got != until && got != EOF);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: version-N PAGES [wait]");
	if (argc > 2)
		say_and_wait("ready", '\n');
	in_both(strtoul(argv[1], NULL, 10));
	IN_VERSION(strtoul(argv[1], NULL, 10));
	if (argc > 2)
		say_and_wait("done", EOF);
	return 0;
}
