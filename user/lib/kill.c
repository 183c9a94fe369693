// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Signalling every process of a family, in rounds that each list the members.
 *
 * For each member that a round finds, it opens a pidfd, asks for the same place in the listing
 * again, and signals if a member there still has that pid. A signal that arrives shows that the
 * pidfd's process has held the pid since before that second look. So it is the member's process,
 * and not an outsider that was given the pid. A round thus needs one fd, and linear time.
 */
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "family.h"

/* Rounds before giving up or changing course. */
#define ROUNDS_BEFORE_FREEZING 4
#define ROUNDS_IF_CATCHABLE 256
#define ROUNDS_IF_UNCATCHABLE 16384
/* Rounds without a new process, after which any births are taken to be threads. */
#define QUIET_ROUNDS 16
/* The first and the last of the doubling sleeps in which killed members may exit, in microseconds. */
#define FIRST_SLEEP 64
#define LAST_SLEEP 524288

struct process {
	pid_t pid;
	bool signalled, denied;
	uint64_t start_time; /* of the member by which it was signalled */
};

struct sweep {
	struct kinperf_family *family;
	int signal;
	pid_t caller;
	struct kinperf_member *member; /* the latest that was fetched */
	void *processes; /* a tsearch() tree */
	int signalled;
	/* In this round: */
	bool found_new;
	uint64_t nr_spared; /* members that get no signal */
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
	const struct process key = { .pid = pid };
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

/* Returns 1 and advances @place, or 0 after the last member. */
static int fetch_member(struct sweep *sweep, struct kinperf_members *place)
{
	const int result = lkp_fetch_members(sweep->family, place);

	return result ?: place->nr_members > 0;
}

static int signal_process(struct sweep *sweep, struct process *process, int pidfd)
{
	if (!syscall(SYS_pidfd_send_signal, pidfd, sweep->signal, NULL, 0))
		sweep->signalled++;
	else if (errno == EPERM)
		sweep->denied = process->pid;
	else
		return errno == ESRCH ? 0 : -errno;
	process->signalled = true;
	process->denied = sweep->denied == process->pid;
	process->start_time = sweep->member->start_time;
	return 0;
}

/* If a newcomer has taken @place meanwhile, the process is left to the next round. */
static int confirm_and_signal(struct sweep *sweep, struct process *process,
			      struct kinperf_members place)
{
	const int pidfd = syscall(SYS_pidfd_open, process->pid, 0);
	int result;

	/* It has exited. Kernels differ on the errno if a thread or a group now has the number. */
	if (pidfd < 0)
		return errno == ESRCH || errno == EINVAL || errno == ENOENT ? 0 : -errno;
	result = fetch_member(sweep, &place);
	if (result > 0 && (pid_t)sweep->member->pid == process->pid)
		result = signal_process(sweep, process, pidfd);
	close(pidfd);
	return result < 0 ? result : 0;
}

static int visit_member(struct sweep *sweep, const struct kinperf_members *place)
{
	const struct kinperf_member *member = sweep->member;
	struct process *process;

	if (!member->pid) {
		sweep->found_invisible = true;
		sweep->nr_spared++;
		return 0;
	}
	if ((pid_t)member->pid == sweep->caller) {
		sweep->found_caller = true;
		sweep->nr_spared++;
		return 0;
	}
	process = find_process(sweep, member->pid);
	if (!process)
		return -ENOMEM;
	/* No leader is younger than one of its threads, so this is a new process with an old pid. */
	if (member->tid == member->pid && member->start_time > process->start_time)
		process->signalled = false;
	if (process->signalled) {
		sweep->nr_spared += process->denied;
		return 0;
	}

	sweep->found_new = true;
	return confirm_and_signal(sweep, process, *place);
}

static uint64_t births(const struct sweep *sweep)
{
	return __atomic_load_n(&sweep->family->status->born, __ATOMIC_ACQUIRE);
}

/*
 * One member at a time, so that each is signalled as soon as the module has found it. A process
 * that forks and exits over and over would not last for a whole listing.
 */
static int run_round(struct sweep *sweep)
{
	struct kinperf_members next = {
		.size = sizeof(next),
		/* Room for one entry and no more, however long this module's are. */
		.buffer_size = KINPERF_FIRST_SIZE_MEMBER,
		.buffer = (uintptr_t)sweep->member,
	};
	int result;

	sweep->found_new = false;
	sweep->nr_spared = 0;
	do {
		const struct kinperf_members place = next;

		result = fetch_member(sweep, &next);
		if (result <= 0)
			break;
		result = visit_member(sweep, &place);
	} while (!result);
	return result;
}

/*
 * A member that is killed late in fork() still has its child, which joins only afterwards. So this
 * gives the killed about a second to exit, and returns as soon as they have or a task is born.
 */
static void await_exits(const struct sweep *sweep, uint64_t born)
{
	const __u64 *members = &sweep->family->status->members;

	for (unsigned int sleep = FIRST_SLEEP; sleep <= LAST_SLEEP; sleep *= 2) {
		if (__atomic_load_n(members, __ATOMIC_ACQUIRE) <= sweep->nr_spared ||
		    born != births(sweep))
			return;
		usleep(sleep);
	}
}

/* -EAGAIN if there are still new processes after @rounds. */
static int run_rounds(struct sweep *sweep, unsigned int rounds)
{
	const bool catchable = sweep->signal != SIGKILL && sweep->signal != SIGSTOP;
	unsigned int quiet = 0;

	while (rounds--) {
		const uint64_t born = births(sweep);
		const int result = run_round(sweep);

		quiet = sweep->found_new ? 0 : quiet + 1;
		if (!result && quiet && sweep->signal == SIGKILL)
			await_exits(sweep, born);
		/* A listing can miss a process that is born, and whose parent exits, meanwhile. */
		if (result || (quiet && born == births(sweep)))
			return result;
		if (quiet == QUIET_ROUNDS && (catchable || sweep->found_caller))
			return 0;
	}
	return -EAGAIN;
}

/*
 * A tree that forks up to a limit on tasks refills each place that a death frees. Stopped
 * processes keep their places, so stopping it converges, and then so does killing it.
 */
static int kill_for_certain(struct sweep *sweep)
{
	struct sweep freeze = { .family = sweep->family,
				.signal = SIGSTOP,
				.caller = sweep->caller,
				.member = sweep->member };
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

static int kill_family(struct kinperf_family *family, int signal, bool with_caller,
		       struct kinperf_error *error)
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
	sweep.member = malloc(lkp_members_room(family));
	if (!sweep.member)
		return explain_sweep(&sweep, -ENOMEM, error);

	if (signal == SIGKILL)
		result = kill_for_certain(&sweep);
	else
		result = run_rounds(&sweep, signal == SIGSTOP ? ROUNDS_IF_UNCATCHABLE :
								ROUNDS_IF_CATCHABLE);
	tdestroy(sweep.processes, free);
	free(sweep.member);
	/* Last, as it may be the end of this call. */
	if (with_caller && sweep.found_caller && !kill(sweep.caller, signal))
		sweep.signalled++;
	return explain_sweep(&sweep, result, error);
}

int kinperf_kill(struct kinperf_family *family, int signal, struct kinperf_error *error)
{
	return kill_family(family, signal, true, error);
}

int kinperf_kill_others(struct kinperf_family *family, int signal, struct kinperf_error *error)
{
	return kill_family(family, signal, false, error);
}
