// SPDX-License-Identifier: GPL-2.0
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "family/family.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_START_TIME = 22,
};

/* The kernel's PF_KTHREAD. */
#define FLAG_KERNEL_THREAD 0x00200000

bool read_start(const char *path, char *text, size_t size, struct stat *file)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t length;

	if (fd < 0)
		return false;
	length = file && fstat(fd, file) ? -1 : read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length] = '\0';
	return true;
}

bool process_read(struct process *process)
{
	unsigned long long fields[FIELD_START_TIME + 1];
	char path[32], text[1024];

	snprintf(path, sizeof(path), "/proc/%d/stat", process->pid);
	if (!read_start(path, text, sizeof(text), NULL))
		return false;

	const char *name = strchr(text, '('), *name_end = strrchr(text, ')'), *next = name_end;

	if (!name || !name_end)
		return false;
	for (int field = FIELD_STATE; field <= FIELD_START_TIME; field++) {
		next = strchr(next + 1, ' ');
		if (!next)
			return false;
		fields[field] = strtoull(next, NULL, 10);
	}
	process->parent = (pid_t)fields[FIELD_PARENT];
	process->start_ticks = fields[FIELD_START_TIME];
	process->is_kernel_thread = fields[FIELD_FLAGS] & FLAG_KERNEL_THREAD;
	snprintf(process->name, sizeof(process->name), "%.*s", (int)(name_end - name - 1),
		 name + 1);
	return true;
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

	const bool is_same = is_read && current.start_ticks == process->start_ticks;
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
