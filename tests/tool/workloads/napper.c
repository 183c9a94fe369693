// SPDX-License-Identifier: GPL-2.0
/*
 * napper CHILDREN: sleeps three to one in two functions, itself or else in that many children, and
 *	prints the nanoseconds that each function was off the CPU by its own clocks.
 * napper stay THREADS: that many threads sleep for good. Each line of input is a number of bytes
 *	to keep resident, in place of the last, and is answered with "done".
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 5
#define UNIT_US 25000
#define WORK_NS 20000000
#define STACK_SIZE (128 * 1024)

struct waited {
	atomic_llong three_parts, one_part;
};

static pthread_barrier_t all_started;

static long long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/*
 * libc keeps no frame pointers, so a chain skips its caller, which is this function. Reading the CPU
 * time often gets a task preempted, so the wall clock is read outside of that.
 */
static long long nap(long microseconds)
{
	const long long start = read_clock(CLOCK_MONOTONIC);
	long long ran = -read_clock(CLOCK_THREAD_CPUTIME_ID);

	clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){ .tv_nsec = microseconds * 1000 },
			NULL);
	ran += read_clock(CLOCK_THREAD_CPUTIME_ID);
	return read_clock(CLOCK_MONOTONIC) - start - ran;
}

static void three_parts(struct waited *waited)
{
	waited->three_parts += nap(3 * UNIT_US);
}

static void one_part(struct waited *waited)
{
	waited->one_part += nap(UNIT_US);
}

static void take_naps(struct waited *waited)
{
	for (int round = 0; round < ROUNDS; round++) {
		three_parts(waited);
		one_part(waited);
	}
}

/* The naps alone may take too little CPU time for a clock to have a sample. */
static void work(void)
{
	const long long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + WORK_NS;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
}

static void split(long children)
{
	struct waited *waited = mmap(NULL, sizeof(*waited), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (waited == MAP_FAILED)
		err(1, "mmap");
	work();
	if (!children)
		take_naps(waited);
	for (long i = 0; i < children; i++) {
		if (fork() == 0) {
			take_naps(waited);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
	fprintf(stderr, "waited %lld %lld\n", waited->three_parts, waited->one_part);
}

static void *never_wakes(void *unused)
{
	pthread_barrier_wait(&all_started);
	for (;;)
		pause();
	return NULL;
}

static void hold_memory_as_told(void)
{
	void *memory = NULL;
	size_t size = 0;
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		if (memory)
			munmap(memory, size);
		size = strtoul(line, NULL, 10);
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		if (memory == MAP_FAILED)
			err(1, "mmap");
		puts("done");
		fflush(stdout);
	}
}

static void stay(long threads)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_barrier_init(&all_started, NULL, threads + 1);
	while (threads--)
		if (pthread_create(&thread, &attributes, never_wakes, NULL))
			errx(1, "cannot start a thread");
	pthread_barrier_wait(&all_started);
	puts("ready");
	fflush(stdout);
	hold_memory_as_told();
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "stay"))
		stay(strtol(argv[2], NULL, 10));
	else if (argc == 2)
		split(strtol(argv[1], NULL, 10));
	else
		errx(2, "usage: napper CHILDREN | napper stay THREADS");
	return 0;
}
