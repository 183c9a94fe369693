// SPDX-License-Identifier: GPL-2.0
/*
 * An OpenMP program that knows only perf_event_open. It samples all its threads into one mapping,
 * which one signal handler drains, and prints each thread's samples beside its CPU time.
 *
 * Native perf refuses to map an inherited event that is on any CPU, so start it with `kinperf run`.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <omp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define THREADS 4
#define MILLISECOND 1000000
#define DATA_PAGES 16

/* The start of each record that is asked for. */
struct record {
	struct perf_event_header header;
	union {
		struct {
			uint32_t pid, tid;
		} sample;
		struct {
			uint64_t id, count;
		} lost;
	};
};

static struct perf_event_mmap_page *ring;
static volatile pid_t tids[THREADS];
static unsigned long samples[THREADS], strays, lost, signals;

/* A record may wrap around the ring's end. */
static struct record record_at(uint64_t position)
{
	const char *data = (const char *)ring + ring->data_offset;
	uint64_t words[sizeof(struct record) / sizeof(uint64_t)];
	struct record record;

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++, position += sizeof(*words))
		memcpy(&words[i], data + position % ring->data_size, sizeof(*words));
	memcpy(&record, words, sizeof(record));
	return record;
}

static void count_sample(pid_t tid)
{
	for (int i = 0; i < THREADS; i++) {
		if (tids[i] == tid) {
			samples[i]++;
			return;
		}
	}
	strays++;
}

static void drain(void)
{
	const uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->data_tail;

	while (tail != head) {
		const struct record record = record_at(tail);

		if (record.header.type == PERF_RECORD_SAMPLE)
			count_sample((pid_t)record.sample.tid);
		else if (record.header.type == PERF_RECORD_LOST)
			lost += record.lost.count;
		tail += record.header.size;
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

/* Any thread may get the signal, but a ring has one reader at a time. */
static bool is_being_read;

static void on_samples(int number)
{
	if (__atomic_test_and_set(&is_being_read, __ATOMIC_ACQUIRE))
		return;
	signals++;
	drain();
	__atomic_clear(&is_being_read, __ATOMIC_RELEASE);
}

static int start_sampling(void)
{
	const struct sigaction action = { .sa_handler = on_samples, .sa_flags = SA_RESTART };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = MILLISECOND,
		.sample_type = PERF_SAMPLE_TID,
		.wakeup_events = 32,
		.inherit = 1,
		.exclude_kernel = 1,
	};
	const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "perf_event_open");
	ring = mmap(NULL, (1 + DATA_PAGES) * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "native perf cannot map this event; use 'kinperf run': mmap");
	if (sigaction(SIGIO, &action, NULL) || fcntl(fd, F_SETOWN, getpid()) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		err(1, "cannot ask for SIGIO");
	return fd;
}

static void stop_sampling(int fd)
{
	if (ioctl(fd, PERF_EVENT_IOC_DISABLE, 0))
		err(1, "cannot disable the event");
	while (__atomic_test_and_set(&is_being_read, __ATOMIC_ACQUIRE))
		;
	drain();
}

static long thread_milliseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 + time.tv_nsec / MILLISECOND;
}

/* Returns how many milliseconds of CPU time it took. */
static long work(long milliseconds)
{
	const long start = thread_milliseconds();

	while (thread_milliseconds() - start < milliseconds)
		for (volatile int i = 0; i < 100000; i++)
			;
	return thread_milliseconds() - start;
}

int main(void)
{
	const int fd = start_sampling();
	long times[THREADS] = {};

#pragma omp parallel num_threads(THREADS)
	{
		const int self = omp_get_thread_num();

		tids[self] = gettid();
		times[self] = work(50L * (self + 1));
	}
	stop_sampling(fd);

	for (int i = 0; i < THREADS; i++)
		printf("thread %d: %lu samples in %ld ms\n", i, samples[i], times[i]);
	printf("others: %lu samples\nsignals: %lu\nlost: %lu records\n", strays, signals, lost);
}
