// SPDX-License-Identifier: GPL-2.0
/* touch N: touches N fresh pages, for the tool to count. */
#include <err.h>
#include <stdlib.h>

#include "pages.h"

int main(int argc, char **argv)
{
	long count = argc == 2 ? atol(argv[1]) : 0;

	if (count < 1)
		errx(2, "give a number of pages");
	touch_pages(fresh_pages(count), count);
	return 0;
}
