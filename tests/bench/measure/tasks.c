// SPDX-License-Identifier: GPL-2.0
/* Making tasks, and fixing where and in what order they run. */
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

#define PARKED_STACK_SIZE 512
#define THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

static atomic_long nr_parked;

/* The last one, because the first takes most interrupts. */
void pin_to_one_cpu(void)
{
	int cpu = CPU_SETSIZE - 1;
	cpu_set_t set;

	MUST(sched_getaffinity(0, sizeof(set), &set));
	while (!CPU_ISSET(cpu, &set))
		cpu--;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
}

/* Under SCHED_FIFO on one CPU a task runs until it blocks, so every operation switches alike. */
void set_policy(int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	if (sched_setscheduler(0, policy, &param))
		err(1, "run as root: cannot set the scheduling policy");
}

/* A fork whose child does not outlive a failed measurement. */
pid_t fork_helper(void)
{
	pid_t pid = MUST(fork());

	if (!pid)
		MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

void reap(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0));
	if (status)
		errx(1, "a child process failed, with wait status %#x", status);
}

/* Adds children that sleep until the caller ends. */
void park_processes(long count)
{
	while (count--) {
		if (!fork_helper()) {
			pause();
			_exit(0);
		}
	}
}

static int park(void *unused __attribute__((unused)))
{
	nr_parked++;
	return syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* Adds threads that sleep until the process ends. Bare clones, which an emulator makes quickly. */
void park_threads(long count)
{
	char *stacks;

	if (!count)
		return;
	stacks = mmap(NULL, count * PARKED_STACK_SIZE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (stacks == MAP_FAILED)
		err(1, "mmap");
	nr_parked = 0;
	for (long i = 1; i <= count; i++)
		if (clone(park, stacks + i * PARKED_STACK_SIZE, THREAD_FLAGS, NULL) < 0)
			err(1, "raise kernel.threads-max or add memory: thread %ld of %ld", i,
			    count);
	while (nr_parked < count)
		usleep(1000);
}
