// SPDX-License-Identifier: GPL-2.0
/*
 * A tree to adopt. Each line on stdin makes one round of page faults, in shares of UNIT whose sum
 * tells who was counted: 1 for the main thread, 2 for a thread and 4 for a child that exist from the
 * start, 8 for a new thread and 16 for a new child. It exits at the end of stdin.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>

#include "pages.h"

#define UNIT 100

static int orders[2][2], replies[2];

static void *touch_units(void *units)
{
	touch_pages((uintptr_t)units * UNIT);
	return NULL;
}

static void *serve(void *which)
{
	char byte;

	while (read(orders[(uintptr_t)which][0], &byte, 1) == 1) {
		touch_pages(UNIT << (1 + (uintptr_t)which));
		if (write(replies[1], &byte, 1) != 1)
			err(1, "write");
	}
	return NULL;
}

static void do_round(void)
{
	pthread_t thread;
	char byte;

	touch_pages(UNIT);
	for (int i = 0; i < 2; i++)
		if (write(orders[i][1], "", 1) != 1 || read(replies[0], &byte, 1) != 1)
			err(1, "order");
	if (pthread_create(&thread, NULL, touch_units, (void *)8))
		errx(1, "cannot create a thread");
	pthread_join(thread, NULL);
	if (!fork()) {
		touch_units((void *)16);
		_exit(0);
	}
	wait(NULL);
}

int main(void)
{
	pthread_t thread;
	char line[16];

	if (pipe(orders[0]) || pipe(orders[1]) || pipe(replies))
		err(1, "pipe");
	if (!fork()) {
		close(orders[1][1]);
		serve((void *)1);
		_exit(0);
	}
	if (pthread_create(&thread, NULL, serve, (void *)0))
		errx(1, "cannot create a thread");
	dprintf(STDOUT_FILENO, "ready\n");
	while (fgets(line, sizeof(line), stdin)) {
		do_round();
		dprintf(STDOUT_FILENO, "done\n");
	}
	return 0;
}
