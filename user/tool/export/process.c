// SPDX-License-Identifier: GPL-2.0
#include "process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "family/family.h"

bool process_read(struct process *process)
{
	return proc_read_stat_of(process->pid, &process->stat);
}

bool process_is_unreadable(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOMEM;
}

bool process_is_of(const struct process *process, uid_t user)
{
	struct stat directory;
	char path[32];

	/* The files of a process that is not dumpable are root's, but its directory is its own. */
	snprintf(path, sizeof(path), "/proc/%d", process->pid);
	return !stat(path, &directory) && directory.st_uid == user;
}

static enum attach_outcome explain_open_failure(pid_t pid, struct finding *finding)
{
	const int cause = errno;

	/* Not by ESRCH: one that is reaped during the call gives EINVAL. */
	if (kill(pid, 0) && errno == ESRCH)
		return ATTACH_GONE;
	finding_add_error(finding, "cannot open process %d: %s; check that it is not a thread's id",
			  pid, strerror(cause));
	return ATTACH_FAILED;
}

enum attach_outcome process_attach(const struct process *process, enum kinperf_scope scope,
				   struct kinperf_family *family, struct finding *finding)
{
	const int pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
	struct process current = { .pid = process->pid };
	struct kinperf_attached attached = {};
	struct kinperf_error error;

	if (pidfd < 0)
		return explain_open_failure(process->pid, finding);

	/* The pidfd pins the identity, so the check cannot be overtaken by a reuse of the pid. */
	errno = 0;

	const bool is_read = process_read(&current);

	if (!is_read && process_is_unreadable(errno)) {
		finding_add_error(finding, "cannot look at process %d: %s; check 'ulimit -n'",
				  process->pid, strerror(errno));
		close(pidfd);
		return ATTACH_FAILED;
	}

	const bool is_same = is_read && current.stat.start_ticks == process->stat.start_ticks;
	const int result = is_same ? kinperf_attach_pidfd(family, pidfd, scope, &attached, &error) :
				     -ESRCH;

	close(pidfd);
	if (attached.denied)
		finding_add_error(finding, DENIED_ADVICE);
	if (result == -ESRCH)
		return is_same && family_status(family).flags & KINPERF_STATUS_ENDED ?
			       ATTACH_TOO_LATE :
			       ATTACH_GONE;
	if (result)
		finding_add_error(finding, "%s", error.message);
	return result ? ATTACH_FAILED : ATTACH_DONE;
}
