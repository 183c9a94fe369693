// SPDX-License-Identifier: GPL-2.0
/* Makes the events that the tests count, and sleeps enough to leave them the emulated CPU. */
#include <stdio.h>

#include "pages.h"

int main(void)
{
	puts("ready");
	fflush(stdout);
	for (;;) {
		touch_pages(20);
		getppid();
		usleep(10000);
	}
}
