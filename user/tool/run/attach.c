// SPDX-License-Identifier: GPL-2.0
#include "attach.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "cgroup.h"
#include "follower.h"

/* A cgroup that holds kinperf never empties, and nothing tells when the last other task has gone. */
#define COMPANY_CHECK_NS (250 * NSEC_PER_MSEC)

struct attached_cgroup {
	struct follower *follower;
	int epoll; /* of the followers' fd and the timer */
	int timer; /* -1 unless the run waits to be alone in the cgroup */
	uint64_t filled; /* the number of the attachment that first had tasks, from 1; or 0 */
	bool emptied;
	bool failed;
};

static void attach_root(struct run *run, pid_t pid, enum kinperf_scope scope)
{
	struct kinperf_attached attached = {};
	struct kinperf_error error;

	if (kinperf_attach(run->family, pid, scope, &attached, &error) < 0)
		die("%s", error.message);
	if (attached.denied)
		print_warning("left out %u task%s under %d that you may not measure; "
			      "to include them, run kinperf as root",
			      attached.denied, plural(attached.denied), pid);
}

/* A run of a set length lasts through the times when its cgroup is empty. */
static bool ends_when_empty(const struct target *target)
{
	return target->wait_all || (!target->command && !target->timeout_ns);
}

static uint64_t own_threads(void)
{
	struct stat tasks;

	/* The directory has a link from each thread's, besides its own two. */
	return stat("/proc/self/task", &tasks) ? 1 : tasks.st_nlink - 2;
}

static void look_for_tasks(const struct run *run)
{
	struct attached_cgroup *cgroup = run->cgroup;
	const struct follower_history *history = follower_history(cgroup->follower);
	const uint64_t own = cgroup->timer < 0 ? 0 : own_threads();
	const struct kinperf_status status = family_status(run->family);
	const bool has_tasks = own ? status.members > own :
				     cgroup_is_populated(run->target->cgroup_directory);

	/* The status has those that came and went between two looks. */
	if (has_tasks || status.peak_members > own ||
	    (!own && status.flags & KINPERF_STATUS_DENIED))
		cgroup->filled = cgroup->filled ?: history->attachments;
	/* Only an empty cgroup can be removed, however soon another has taken its place. */
	if (run->target->command)
		cgroup->emptied = !has_tasks;
	else if (cgroup->filled)
		cgroup->emptied = !has_tasks || history->attachments > cgroup->filled;
}

static void wait_for(const struct attached_cgroup *cgroup, int fd)
{
	struct epoll_event readable = { .events = EPOLLIN };

	if (fd < 0 || cgroup->epoll < 0 || epoll_ctl(cgroup->epoll, EPOLL_CTL_ADD, fd, &readable))
		die("cannot watch the cgroup: %m; check 'ulimit -n'");
}

static void wait_to_be_alone(struct attached_cgroup *cgroup)
{
	const struct timespec period = timespec_of(COMPANY_CHECK_NS);

	cgroup->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	wait_for(cgroup, cgroup->timer);
	timerfd_settime(cgroup->timer, 0, &(struct itimerspec){ period, period }, NULL);
}

static void attach_cgroup(struct run *run)
{
	const struct target *target = run->target;
	struct attached_cgroup *cgroup = xcalloc(1, sizeof(*cgroup));
	struct kinperf_error error;

	run->cgroup = cgroup;
	cgroup->follower = follower_new(target->cgroup_directory, false);
	cgroup->timer = -1;
	cgroup->epoll = epoll_create1(EPOLL_CLOEXEC);
	wait_for(cgroup, followers_fd());
	if (follower_update(cgroup->follower, run->family, &error) < 0)
		die("%s", error.message);

	const struct kinperf_status status = family_status(run->family);

	if (!status.adopted && status.flags & KINPERF_STATUS_DENIED &&
	    !(status.flags & KINPERF_STATUS_PRIVILEGED))
		die("you may not measure any process in cgroup '%s'; run kinperf as root",
		    target->cgroup);
	if (cgroup_holds_self(target->cgroup_directory)) {
		print_note("kinperf is itself in cgroup '%s', and is counted with it",
			   target->cgroup);
		if (ends_when_empty(target))
			wait_to_be_alone(cgroup);
	} else if (!cgroup_is_populated(target->cgroup_directory)) {
		print_note("cgroup '%s' is empty; tasks will be counted as they enter",
			   target->cgroup);
	}
	look_for_tasks(run);
}

void attach_target(struct run *run)
{
	const struct target *target = run->target;

	if (target->cgroup)
		attach_cgroup(run);
	for (size_t i = 0; i < target->nr_roots; i++)
		attach_root(run, target->roots[i].pid, target->scope);
}

int attach_fd(const struct run *run)
{
	return run->cgroup ? run->cgroup->epoll : -1;
}

/* Returns whether the family was attached to a new cgroup. */
static bool follow(const struct run *run)
{
	struct attached_cgroup *cgroup = run->cgroup;
	const struct follower_history *history = follower_history(cgroup->follower);
	const struct follower_history before = *history;
	struct kinperf_error error;

	followers_listen();
	if (!follower_has_heard(cgroup->follower) && !cgroup->failed)
		return false;

	const int result = follower_update(cgroup->follower, run->family, &error);

	if (result < 0 && !cgroup->failed)
		print_warning("if cgroup '%s' has been created anew, it is no longer counted: %s",
			      run->target->cgroup, error.message);
	cgroup->failed = result < 0;
	if (history->unseen > before.unseen)
		print_warning("cgroup '%s' " FOLLOWER_UNSEEN, run->target->cgroup);
	if (history->late > before.late)
		print_warning("cgroup '%s' " FOLLOWER_LATE, run->target->cgroup,
			      (double)(history->missed_ns - before.missed_ns) / NSEC_PER_MSEC);
	return result > 0;
}

bool attach_update(struct run *run)
{
	uint64_t expiries;

	if (!run->cgroup)
		return false;

	const int timer = run->cgroup->timer;
	const bool timed = timer >= 0 && read(timer, &expiries, sizeof(expiries)) > 0;
	const bool attached = !timed && follow(run);

	look_for_tasks(run);
	return attached;
}

bool attach_has_emptied(const struct run *run)
{
	return run->cgroup && run->cgroup->emptied && ends_when_empty(run->target);
}

void attach_finish(struct run *run)
{
	struct attached_cgroup *cgroup = run->cgroup;

	if (!cgroup)
		return;
	/* A restart in the run's last moments has not been heard of yet. */
	if (!attach_has_emptied(run))
		follow(run);
	follower_free(cgroup->follower);
	if (cgroup->timer >= 0)
		close(cgroup->timer);
	close(cgroup->epoll);
	free(cgroup);
	run->cgroup = NULL;
}

void attach_report(const struct run *run)
{
	const struct kinperf_status status = family_status(run->family);
	const unsigned long long denied = status.denied_tasks ?: 1;

	if (!(status.flags & KINPERF_STATUS_DENIED))
		return;
	if (status.flags & KINPERF_STATUS_PRIVILEGED)
		print_warning("left out the kernel threads in cgroup '%s'; to count those too, "
			      "use 'perf stat -a'",
			      run->target->cgroup);
	else
		print_warning("left out about %llu task%s in cgroup '%s' that you may not measure; "
			      "to include them, run kinperf as root",
			      denied, plural(denied), run->target->cgroup);
}
