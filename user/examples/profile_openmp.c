// SPDX-License-Identifier: GPL-2.0
/*
 * An OpenMP program that profiles itself: all its threads are sampled into one mapping, which a
 * signal handler drains. It prints each thread's samples, and the shares of two functions that
 * do work in the ratio 3:1.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <libkinperf.h>

#define THREADS 4
#define SAMPLES_WANTED 150
#define STEPS 200000

static struct kinperf_family *family;
static volatile pid_t tids[THREADS];
static volatile unsigned long thread_samples[THREADS];
static volatile unsigned long heavy_samples, light_samples;
static unsigned long signals;

/* The linker marks where each of these sections starts and stops. */
#define DECLARE_BOUNDS(section) extern const char __start_##section[], __stop_##section[]
DECLARE_BOUNDS(heavy_code);
DECLARE_BOUNDS(light_code);

static __attribute__((noinline, section("heavy_code"))) void heavy(void)
{
	for (volatile int i = 0; i < 3 * STEPS; i++)
		;
}

static __attribute__((noinline, section("light_code"))) void light(void)
{
	for (volatile int i = 0; i < STEPS; i++)
		;
}

static bool is_within(uint64_t ip, const char *start, const char *stop)
{
	return ip >= (uintptr_t)start && ip < (uintptr_t)stop;
}

/* Returns 0 or a negative errno. */
static int drain(void)
{
	const struct perf_event_header *record;
	int result;

	while ((result = kinperf_read_record(family, &record)) > 0) {
		const struct kinperf_sample *sample = (const void *)record;

		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		heavy_samples += is_within(sample->ip, __start_heavy_code, __stop_heavy_code);
		light_samples += is_within(sample->ip, __start_light_code, __stop_light_code);
		for (int i = 0; i < THREADS; i++)
			thread_samples[i] += (pid_t)sample->tid == tids[i];
	}
	return result;
}

/* Any thread may get the signal, but a family has one reader at a time. */
static bool reading;

static bool become_reader(void)
{
	return !__atomic_exchange_n(&reading, true, __ATOMIC_ACQUIRE);
}

static void on_samples(int number)
{
	int saved_errno = errno;

	if (become_reader()) {
		signals++;
		drain();
		__atomic_store_n(&reading, false, __ATOMIC_RELEASE);
	}
	errno = saved_errno;
}

static void start_profiling(void)
{
	const struct kinperf_options options = { .size = sizeof(options), .ring_size = 64 * 1024 };
	const struct sigaction action = { .sa_handler = on_samples, .sa_flags = SA_RESTART };
	struct kinperf_error error;

	family = kinperf_open("cpu-clock/freq=1000/u", &options, &error);
	if (!family)
		errx(1, "%s", error.message);
	if (sigaction(SIGIO, &action, NULL) || fcntl(kinperf_fd(family), F_SETOWN, getpid()) ||
	    fcntl(kinperf_fd(family), F_SETFL, O_ASYNC))
		err(1, "cannot ask for SIGIO");
	if (kinperf_join(family, &error))
		errx(1, "%s", error.message);
}

static void stop_profiling(void)
{
	kinperf_disable(family);
	while (!become_reader())
		;
	errno = -drain();
	if (errno)
		err(1, "cannot read the samples");
}

int main(void)
{
	start_profiling();
#pragma omp parallel num_threads(THREADS)
	{
		int self = omp_get_thread_num();

		tids[self] = gettid();
		while (thread_samples[self] < SAMPLES_WANTED ||
		       heavy_samples + light_samples < THREADS * SAMPLES_WANTED) {
			heavy();
			light();
		}
	}
	stop_profiling();

	for (int i = 0; i < THREADS; i++)
		printf("thread %d: %lu samples\n", i, thread_samples[i]);
	printf("heavy: %lu samples\nlight: %lu samples\n", heavy_samples, light_samples);
	printf("signals: %lu\nlost: %llu records\n", signals,
	       (unsigned long long)kinperf_lost_records(family));
	kinperf_close(family);
}
