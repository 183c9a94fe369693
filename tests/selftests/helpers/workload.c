// SPDX-License-Identifier: GPL-2.0
#include "workload.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define OUTSIDER_REST_MS 15

static struct {
	pid_t pid;
	unsigned long bursts;
} * outsider;

static char *fresh_pages(size_t size)
{
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(pages != MAP_FAILED);
	/* This fails only on a kernel without huge pages. */
	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

void touch_pages(long count)
{
	size_t page = getpagesize(), size = (count + 1) * page;
	char *pages = fresh_pages(size);

	for (long i = 0; i < count; i++)
		*(volatile char *)&pages[i * page] = 1;
	munmap(pages, size);
}

void touch_pages_in_kernel(long count)
{
	size_t page = getpagesize(), size = (count + 1) * page;
	char *pages = fresh_pages(size);

	for (long i = 0; i < count; i++)
		must(!syscall(SYS_getcpu, &pages[i * page], NULL, NULL));
	munmap(pages, size);
}

void run_loop(unsigned long rounds)
{
#if defined(__aarch64__)
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__x86_64__) || defined(__i386__)
	asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
#error "run_loop() needs a loop of two instructions for this architecture"
#endif
}

void relax(void)
{
#if defined(__aarch64__)
	asm volatile("yield");
#else
	asm volatile("pause");
#endif
}

void spin(__u64 cpu_time)
{
	__u64 end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_time;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		run_loop(100000);
		relax();
	}
}

void nap(int times)
{
	while (times--)
		usleep(500);
}

void call_getppid(long times)
{
	while (times--)
		syscall(SYS_getppid);
}

static void *call_in_thread(void *unused)
{
	call_getppid(25);
	return NULL;
}

struct child calling_tree_start(void)
{
	struct child child;

	if (!child_fork(&child))
		return child;
	for (int i = 0; i < 10; i++) {
		const pid_t pid = fork_tied();

		thread_join(thread_start(call_in_thread, NULL));
		if (!pid)
			_exit(0);
		reap(pid);
	}
	outsider_await_burst();
	_exit(0);
}

struct child toucher_start(long pages)
{
	struct child child;

	if (child_fork(&child)) {
		for (;;) {
			touch_pages(pages);
			child_pause();
		}
	}
	child_step(&child);
	return child;
}

static void run_outsider(int starter)
{
	struct pollfd starter_ended = { .fd = starter, .events = POLLIN };
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	do {
		/* A CPU that is offline refuses, and the burst runs where the last one did. */
		move_to_cpu(outsider->bursts % nr_cpus);
		touch_pages(8);
		touch_pages_in_kernel(2);
		call_getppid(4);
		run_loop(20000);
		increment(outsider->bursts);
	} while (poll(&starter_ended, 1, OUTSIDER_REST_MS) <= 0);
}

pid_t outsider_start(void)
{
	int starter = syscall(SYS_pidfd_open, getpid(), 0);
	pid_t go_between;

	must(starter >= 0);
	outsider = shared_memory(sizeof(*outsider));
	go_between = fork_tied();
	if (!go_between) {
		pid_t pid = fork();

		if (pid)
			outsider->pid = pid;
		else
			run_outsider(starter);
		_exit(pid < 0);
	}
	reap(go_between);
	close(starter);
	return outsider->pid;
}

void outsider_await_burst(void)
{
	unsigned long before = load(outsider->bursts);

	must(eventually(load(outsider->bursts) >= before + 2));
}
