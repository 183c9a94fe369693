// SPDX-License-Identifier: GPL-2.0
#include "workload.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/message.h"

#define PAGES_A_MILLISECOND 8
#define OUTSIDERS_PART 4
#define SPIN_TIMINGS 5
#define SWITCH_TIMINGS 20
#define SEE_LIMITS "check 'ulimit -u', the free memory, and that no CPU went offline"
#define ENDED_EARLY "the workload ended early; " SEE_LIMITS

/* Its branch cannot be predicted, so that every default event comes at a steady rate. */
static void spin(uint64_t steps)
{
	static uint64_t state = 1;
	static volatile uint64_t sink;
	uint64_t bits = state;

	while (steps--) {
		bits ^= bits << 13;
		bits ^= bits >> 7;
		bits ^= bits << 17;
		if (bits & 1)
			sink = sink + 1;
	}
	state = bits;
}

static uint64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static uint64_t time_spin(uint64_t steps)
{
	const uint64_t start = cpu_time();

	spin(steps);
	return cpu_time() - start;
}

/* Whatever disturbs a timing makes it longer, so the fastest is the true one. */
static uint64_t time_steps(void)
{
	uint64_t steps = 1000, most = 1;

	for (int timings = 0; timings < SPIN_TIMINGS;) {
		const uint64_t time = time_spin(steps);

		most = MAX(most, time < NSEC_PER_MSEC ? steps : steps * NSEC_PER_MSEC / time);
		if (time < NSEC_PER_MSEC)
			steps *= 2;
		else
			timings++;
	}
	return most;
}

/* The faults are spread out, so that their samples stay below any limit on the rate. */
static bool do_work(const struct workload *workload, unsigned int milliseconds)
{
	const size_t page = getpagesize(), slices = (size_t)milliseconds * PAGES_A_MILLISECOND;
	const size_t size = (slices + 1) * page;
	volatile char *pages =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return false;
	madvise((void *)pages, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < slices; i++) {
		if (workload->work.touches_pages)
			pages[i * page] = 1;
		spin(workload->site->steps_a_millisecond / PAGES_A_MILLISECOND);
	}
	return !munmap((void *)pages, size);
}

static bool tell(int socket)
{
	return TEMP_FAILURE_RETRY(send(socket, "", 1, MSG_NOSIGNAL)) == 1;
}

/* False once the other end is closed. */
static bool hear(int socket)
{
	char byte;

	return TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1;
}

/* As fork(). Each side gets its own end of a new socket. */
static pid_t fork_with_socket(int *socket)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return -1;
	pid = fork();
	*socket = ends[!pid];
	close(ends[!!pid]);
	return pid;
}

static _Noreturn void cannot_fork(void)
{
	die("cannot start the workload: %s; " SEE_LIMITS, strerror(errno));
}

static uint64_t time_switch(void)
{
	uint64_t least = NSEC_PER_MSEC;
	int socket;
	const pid_t echo = fork_with_socket(&socket);

	if (echo < 0)
		cannot_fork();
	if (!echo) {
		while (hear(socket) && tell(socket))
			;
		_exit(0);
	}
	for (int i = 0; i < SWITCH_TIMINGS; i++) {
		const uint64_t start = cpu_time();

		if (!tell(socket) || !hear(socket))
			die(ENDED_EARLY);

		const uint64_t time = cpu_time() - start;

		least = MIN(least, time);
	}
	close(socket);
	TEMP_FAILURE_RETRY(waitpid(echo, NULL, 0));
	return least;
}

struct site site_enter(const struct cpu_kind *kind)
{
	if (!run_on(kind->cpus[0]))
		die("cannot run on CPU %d: %s; try again while the CPUs stay as they are",
		    kind->cpus[0], strerror(errno));
	return (struct site){ kind, time_steps(), time_switch() };
}

static _Noreturn void be_child(const struct workload *workload, int socket)
{
	const struct cpu_kind *kind = workload->site->kind;

	for (size_t i = 0; i < kind->nr_cpus; i++)
		if (!run_on(kind->cpus[i]) ||
		    !do_work(workload, workload->work.milliseconds / kind->nr_cpus))
			_exit(1);
	_exit(!tell(socket) || hear(socket));
}

/* The child's socket stays open, and so the child alive, until the leader closes them all. */
static bool run_child(const struct workload *workload, int *highest_socket)
{
	int socket;
	const pid_t pid = fork_with_socket(&socket);

	if (!pid) {
		close(workload->socket);
		be_child(workload, socket);
	}
	if (pid < 0)
		return false;
	*highest_socket = socket;
	return hear(socket);
}

static _Noreturn void be_leader(const struct workload *workload)
{
	int highest_socket = -1;
	bool is_well = true;

	while (is_well && hear(workload->socket)) {
		for (int i = 0; is_well && i < CHILDREN_A_ROUND; i++)
			is_well = run_child(workload, &highest_socket);
		is_well = is_well && tell(workload->socket);
	}
	for (int fd = 0; fd <= highest_socket; fd++)
		close(fd);
	while (wait(NULL) > 0)
		;
	_exit(!is_well);
}

struct workload workload_start(const struct site *site, struct work work)
{
	struct workload workload = { .site = site, .work = work };

	workload.leader = fork_with_socket(&workload.socket);
	if (!workload.leader)
		be_leader(&workload);
	if (workload.leader < 0)
		cannot_fork();
	return workload;
}

void workload_run_round(const struct workload *workload)
{
	if (!tell(workload->socket) ||
	    !do_work(workload, workload->work.milliseconds / OUTSIDERS_PART) ||
	    !hear(workload->socket))
		die(ENDED_EARLY);
}

void workload_end(const struct workload *workload)
{
	close(workload->socket);
	TEMP_FAILURE_RETRY(waitpid(workload->leader, NULL, 0));
}
