// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making tasks members: running ones, and a command that is started for the purpose. */
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "error.h"
#include "family.h"
#include "refusal.h"

/* Tasks that have joined stay, so each try has less of a growing tree to catch up with. */
#define MAX_TRIES 100

static struct kinperf_attach attach_request(uint32_t flags, int target, enum kinperf_scope scope)
{
	return (struct kinperf_attach){
		.size = sizeof(struct kinperf_attach),
		.flags = flags,
		.target = target,
		.scope = scope,
		.refusal = { .event = -1, .cpu = -1 },
	};
}

static int attach(struct kinperf_family *family, struct kinperf_attach first,
		  struct kinperf_attached *result, struct kinperf_error *error)
{
	struct kinperf_attach request;
	uint32_t joined = 0;
	int code, tries = 0;

	do {
		request = first;
		code = ioctl(family->fd, KINPERF_IOC_ATTACH, &request) < 0 ? errno : 0;
		joined += request.joined;
	} while (code == EAGAIN && ++tries < MAX_TRIES);
	/* Tasks that were denied are met again by each try. */
	if (result)
		*result = (struct kinperf_attached){ joined, request.denied };
	return code ? lkp_explain_attach(error, code, &request, family) : 0;
}

int kinperf_attach(struct kinperf_family *family, pid_t pid, enum kinperf_scope scope,
		   struct kinperf_attached *result, struct kinperf_error *error)
{
	return attach(family, attach_request(0, pid, scope), result, error);
}

int kinperf_attach_pidfd(struct kinperf_family *family, int pidfd, enum kinperf_scope scope,
			 struct kinperf_attached *result, struct kinperf_error *error)
{
	return attach(family, attach_request(KINPERF_ATTACH_PIDFD, pidfd, scope), result, error);
}

int kinperf_attach_cgroup(struct kinperf_family *family, int cgroup_fd,
			  struct kinperf_attached *result, struct kinperf_error *error)
{
	return attach(family, attach_request(KINPERF_ATTACH_CGROUP, cgroup_fd, KINPERF_SCOPE_TREE),
		      result, error);
}

int kinperf_join(struct kinperf_family *family, struct kinperf_error *error)
{
	return kinperf_attach(family, 0, KINPERF_SCOPE_PROCESS, NULL, error);
}

/* Shared with the child until its exec. */
struct launch {
	int fd;
	char *const *argv;
	struct kinperf_attach request;
	int attach_errno;
	int exec_errno;
};

/* The caller's handlers must not run in a child that shares its memory. */
static void reset_signals(void)
{
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct sigaction action;
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL &&
		    action.sa_handler != SIG_IGN)
			sigaction(number, &by_default, NULL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Not inlined, so that the child leaves the frame alone to which its parent returns. */
static __attribute__((noinline, noreturn)) void become_command(volatile struct launch *launch)
{
	reset_signals();
	if (launch->fd >= 0 && ioctl(launch->fd, KINPERF_IOC_ATTACH, &launch->request) < 0) {
		launch->attach_errno = errno;
	} else {
		execvp(launch->argv[0], launch->argv);
		launch->exec_errno = errno;
	}
	_exit(127);
}

/*
 * posix_spawn() has no hook in which to attach. vfork() needs no pipe for the result, and copies
 * neither the caller's page tables nor the rings'.
 */
static __attribute__((noinline)) pid_t start_child(struct launch *launch)
{
	sigset_t all, previous;
	pid_t pid;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	pid = vfork();
	if (!pid)
		become_command(launch);
	if (pid < 0)
		pid = -errno;
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return pid;
}

static int explain_exec(struct kinperf_error *error, int code, const char *command)
{
	const char *next_step = "check the file and its arguments";
	char buffer[64];

	if (code == ENOENT && !strchr(command, '/'))
		return lkp_fail(
			error, code,
			"cannot run '%.256s': command not found; check its spelling and PATH",
			command);
	if (code == ENOENT)
		next_step = "check the path, and the interpreter that the file names";
	if (code == EACCES)
		next_step = "check that it is a file that you may execute (chmod +x)";
	return lkp_fail(error, code, "cannot run '%.256s': %s; %s", command,
			strerror_r(code, buffer, sizeof(buffer)), next_step);
}

pid_t kinperf_spawn(struct kinperf_family *family, char *const argv[], bool *exec_failed,
		    struct kinperf_error *error)
{
	struct launch launch = {
		.fd = family ? family->fd : -1,
		.argv = argv,
		.request = attach_request(0, 0, KINPERF_SCOPE_THREAD),
	};
	pid_t pid;

	if (exec_failed)
		*exec_failed = false;
	if (!argv || !argv[0])
		return lkp_fail(error, EINVAL, "there is no command to run; put one in argv[0]");
	pid = start_child(&launch);
	if (pid < 0)
		return lkp_fail_system(error, -pid, "start a process");
	if (!launch.attach_errno && !launch.exec_errno)
		return pid;

	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	if (launch.attach_errno) {
		launch.request.target = pid;
		return lkp_explain_attach(error, launch.attach_errno, &launch.request, family);
	}
	if (exec_failed)
		*exec_failed = true;
	return explain_exec(error, launch.exec_errno, argv[0]);
}
