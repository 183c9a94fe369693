// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Signalling every process of a family, in rounds that each list the members.
 *
 * One round opens a pidfd for a member's pid, and the next signals it if a member still has that
 * pid. A signal that arrives shows that the pidfd's process has held the pid since before that
 * second listing. So it is the member's process, and not an outsider that was given the pid.
 */
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "family.h"

#define MAX_PIDFDS 256
/* Rounds beyond those that the first members take, before giving up or changing course. */
#define ROUNDS_BEFORE_FREEZING 8
#define ROUNDS_IF_CATCHABLE 256
#define ROUNDS_IF_UNCATCHABLE 16384
/* Rounds without a new process, after which any births are taken to be threads. */
#define QUIET_ROUNDS 16
/* Up to so many members are worth a system call each. */
#define FEW_MEMBERS 64

struct process {
	pid_t pid;
	int pidfd; /* or -1 */
	unsigned int opened_in_round;
	bool signalled;
	uint64_t start_time; /* of the member by which it was signalled */
};

struct sweep {
	struct kinperf_family *family;
	int signal;
	pid_t caller;
	void *processes; /* a tsearch() tree */
	struct process *open[MAX_PIDFDS];
	size_t nr_open;
	unsigned int round;
	uint64_t opened;
	int signalled;
	/* In this round: */
	bool cut_short;
	bool found_new;
	bool out_of_pidfds;
	/* In any round: */
	bool found_caller;
	bool found_invisible;
	pid_t denied;
};

static int compare_pids(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static struct process *find_process(struct sweep *sweep, pid_t pid)
{
	const struct process key = { .pid = pid, .pidfd = -1 };
	struct process **found = tfind(&key, &sweep->processes, compare_pids), *process;

	if (found)
		return *found;
	process = malloc(sizeof(*process));
	if (!process)
		return NULL;
	*process = key;
	if (!tsearch(process, &sweep->processes, compare_pids)) {
		free(process);
		return NULL;
	}
	return process;
}

static int open_process(struct sweep *sweep, struct process *process)
{
	if (sweep->out_of_pidfds || sweep->nr_open == MAX_PIDFDS) {
		sweep->out_of_pidfds = true;
		return 0;
	}
	process->pidfd = syscall(SYS_pidfd_open, process->pid, 0);
	if (process->pidfd >= 0) {
		process->opened_in_round = sweep->round;
		sweep->open[sweep->nr_open++] = process;
		sweep->opened++;
		return sweep->cut_short;
	}
	if ((errno == EMFILE || errno == ENFILE) && sweep->nr_open) {
		sweep->out_of_pidfds = true;
		return 0;
	}
	/* It has exited. Kernels differ on the errno if a thread or a group now has the number. */
	return errno == ESRCH || errno == EINVAL || errno == ENOENT ? 0 : -errno;
}

static int signal_process(struct sweep *sweep, struct process *process, uint64_t start_time)
{
	if (!syscall(SYS_pidfd_send_signal, process->pidfd, sweep->signal, NULL, 0))
		sweep->signalled++;
	else if (errno == EPERM)
		sweep->denied = process->pid;
	else
		return errno == ESRCH ? 0 : -errno;
	process->signalled = true;
	process->start_time = start_time;
	return 0;
}

static int visit_member(const struct kinperf_member *member, void *context)
{
	struct sweep *sweep = context;
	struct process *process;

	if (!member->pid) {
		sweep->found_invisible = true;
		return 0;
	}
	if ((pid_t)member->pid == sweep->caller) {
		sweep->found_caller = true;
		return 0;
	}
	process = find_process(sweep, member->pid);
	if (!process)
		return -ENOMEM;
	/* No leader is younger than one of its threads, so this is a new process with an old pid. */
	if (member->tid == member->pid && member->start_time > process->start_time)
		process->signalled = false;
	if (process->signalled)
		return 0;

	sweep->found_new = true;
	if (process->pidfd < 0)
		return open_process(sweep, process);
	if (process->opened_in_round != sweep->round)
		return signal_process(sweep, process, member->start_time);
	return 0;
}

static void close_pidfds_before(struct sweep *sweep, unsigned int round)
{
	size_t kept = 0;

	for (size_t i = 0; i < sweep->nr_open; i++) {
		struct process *process = sweep->open[i];

		if (process->opened_in_round >= round) {
			sweep->open[kept++] = process;
		} else {
			close(process->pidfd);
			process->pidfd = -1;
		}
	}
	sweep->nr_open = kept;
}

static uint64_t births(const struct sweep *sweep)
{
	return __atomic_load_n(&sweep->family->status->born, __ATOMIC_ACQUIRE);
}

static uint64_t living(const struct sweep *sweep)
{
	return __atomic_load_n(&sweep->family->status->members, __ATOMIC_RELAXED);
}

/*
 * A process that forks and exits over and over may not last from one whole listing to the next.
 * So some rounds end at the first pidfd, and the next can confirm it that much sooner.
 */
static int run_round(struct sweep *sweep)
{
	bool few = living(sweep) <= FEW_MEMBERS;
	int result;

	sweep->round++;
	sweep->cut_short = few && sweep->round % 3 == 0;
	sweep->found_new = false;
	sweep->out_of_pidfds = false;
	result = lkp_list_members(sweep->family, few, visit_member, sweep);
	close_pidfds_before(sweep, sweep->round);
	return result < 0 ? result : 0;
}

/* -EAGAIN if there are still new processes after @rounds. */
static int run_rounds(struct sweep *sweep, unsigned int rounds)
{
	uint64_t first_members = living(sweep);
	bool catchable = sweep->signal != SIGKILL && sweep->signal != SIGSTOP;
	unsigned int quiet = 0;
	int result = 0;

	sweep->opened = 0;
	while (rounds) {
		uint64_t born = births(sweep);

		result = run_round(sweep);
		quiet = sweep->found_new ? 0 : quiet + 1;
		/* A listing can miss a process that is born, and whose parent exits, meanwhile. */
		if (result || (quiet && born == births(sweep)))
			break;
		if (quiet == QUIET_ROUNDS && (catchable || sweep->found_caller))
			break;
		if (!sweep->out_of_pidfds || sweep->opened > first_members + MAX_PIDFDS)
			rounds--;
	}
	close_pidfds_before(sweep, sweep->round + 1);
	return rounds ? result : -EAGAIN;
}

/*
 * A tree that forks up to a limit on tasks refills each place that a death frees. Stopped
 * processes keep their places, so stopping it converges, and then so does killing it.
 */
static int kill_for_certain(struct sweep *sweep)
{
	struct sweep freeze = { .family = sweep->family,
				.signal = SIGSTOP,
				.caller = sweep->caller };
	int result = run_rounds(sweep, ROUNDS_BEFORE_FREEZING);

	if (result != -EAGAIN)
		return result;
	/* Whatever comes of this, go on: nothing may be left stopped. */
	run_rounds(&freeze, ROUNDS_IF_UNCATCHABLE);
	tdestroy(freeze.processes, free);
	return run_rounds(sweep, ROUNDS_IF_UNCATCHABLE);
}

static int explain_sweep(const struct sweep *sweep, int result, struct kinperf_error *error)
{
	if (sweep->denied)
		return lkp_fail(
			error, EPERM,
			"signalled %d processes, but may not signal pid %d; run as its user, or with CAP_KILL",
			sweep->signalled, sweep->denied);
	if (result == -EAGAIN)
		return lkp_fail(
			error, EAGAIN,
			"signalled %d processes, but the family keeps creating more; send SIGKILL",
			sweep->signalled);
	if (result)
		return lkp_fail_system(error, -result, "signal the family");
	if (sweep->found_invisible)
		return lkp_fail(
			error, EPERM,
			"signalled %d processes, but others are outside this pid namespace; signal them from theirs",
			sweep->signalled);
	return sweep->signalled;
}

int kinperf_kill(struct kinperf_family *family, int signal, struct kinperf_error *error)
{
	struct sweep sweep = { .family = family, .signal = signal, .caller = getpid() };
	ino_t namespace = lkp_pid_namespace();
	int result;

	if (signal < 0 || signal >= NSIG)
		return lkp_fail(error, EINVAL, "there is no signal %d; 'kill -l' lists them",
				signal);
	if (family->from_fd)
		return lkp_fail(
			error, EPERM,
			"the pids of a family from a passed fd may be those of another pid namespace; signal it from the process that created it");
	if (namespace && family->pid_namespace && namespace != family->pid_namespace)
		return lkp_fail(
			error, EPERM,
			"the family's pids are those of another pid namespace; signal it from the process that created it");

	if (signal == SIGKILL)
		result = kill_for_certain(&sweep);
	else
		result = run_rounds(&sweep, signal == SIGSTOP ? ROUNDS_IF_UNCATCHABLE :
								ROUNDS_IF_CATCHABLE);
	tdestroy(sweep.processes, free);
	/* Last, as it may be the end of this call. */
	if (sweep.found_caller && !kill(sweep.caller, signal))
		sweep.signalled++;
	return explain_sweep(&sweep, result, error);
}
