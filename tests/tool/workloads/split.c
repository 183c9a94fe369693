// SPDX-License-Identifier: GPL-2.0
/* split STEPS: two threads and two children share the steps, three to one between two functions. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 4
#define ROUNDS 50

static unsigned long unit;

/* Aligned, as an emulator runs a loop that straddles two pages more slowly. */
static __attribute__((aligned(256))) void three_parts(unsigned long steps)
{
	for (volatile unsigned long i = 0; i < steps; i++)
		;
}

static __attribute__((aligned(256))) void one_part(unsigned long steps)
{
	for (volatile unsigned long i = 0; i < steps; i++)
		;
}

static void *work(void *unused)
{
	/* Rounds differ in length, so that they cannot keep step with a sample period. */
	for (unsigned long round = 0; round < ROUNDS; round++) {
		const unsigned long steps = unit / 2 + unit * round / ROUNDS;

		three_parts(3 * steps);
		one_part(steps);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[WORKERS / 2];

	if (argc != 2)
		errx(2, "usage: split STEPS");
	unit = strtoul(argv[1], NULL, 10) / WORKERS / ROUNDS / 4;
	for (int i = 0; i < WORKERS / 2; i++) {
		if (fork() == 0) {
			work(NULL);
			_exit(0);
		}
	}
	for (int i = 0; i < WORKERS / 2; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			errx(1, "pthread_create");
	for (int i = 0; i < WORKERS / 2; i++) {
		pthread_join(threads[i], NULL);
		wait(NULL);
	}
	return 0;
}
