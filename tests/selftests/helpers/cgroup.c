// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <linux/sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "native.h"

/* Perf's implicit controller reaches new cgroups only after the root's controllers have changed. */
static void wake_perf_controller(void)
{
	char name[256], change[sizeof(name) + 1];

	if (read_text(name, sizeof(name), ROOT_CGROUP "/cgroup.subtree_control") > 1 ||
	    read_text(name, sizeof(name), ROOT_CGROUP "/cgroup.controllers") <= 1)
		return;
	snprintf(change, sizeof(change), "+%s", strtok(name, "\n "));
	must(!write_text(change, ROOT_CGROUP "/cgroup.subtree_control"));
	change[0] = '-';
	must(!write_text(change, ROOT_CGROUP "/cgroup.subtree_control"));
}

bool cgroup_create(void)
{
	if (access(ROOT_CGROUP "/cgroup.subtree_control", W_OK))
		return false;
	wake_perf_controller();
	must(!mkdir(OWN_CGROUP, 0755) || errno == EEXIST);
	return true;
}

void cgroup_enter(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	must(!write_text(text, OWN_CGROUP "/cgroup.procs"));
}

void cgroup_remove(void)
{
	must(eventually(!rmdir(OWN_CGROUP)));
}

/* cgroup.kill is too new for some lanes. */
static bool kill_and_remove(const char *cgroup)
{
	char path[PATH_MAX], line[32];
	FILE *threads;

	snprintf(path, sizeof(path), "%s/cgroup.threads", cgroup);
	threads = fopen(path, "re");
	must(threads);
	while (fgets(line, sizeof(line), threads)) {
		const pid_t thread = (pid_t)strtol(line, NULL, 10);

		if (thread > 0)
			kill(thread, SIGKILL);
	}
	fclose(threads);
	return !rmdir(cgroup);
}

static int remove_directory(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	must(type != FTW_DP || eventually(kill_and_remove(path)));
	return 0;
}

void cgroup_remove_all(void)
{
	if (!access(OWN_CGROUP, F_OK))
		must(!nftw(OWN_CGROUP, remove_directory, 16, FTW_DEPTH | FTW_PHYS));
}

int cgroup_open(const char *name)
{
	char path[1024];
	int cgroup;

	snprintf(path, sizeof(path), OWN_CGROUP "/%s", name);
	must(!mkdir(path, 0755) || errno == EEXIST);
	cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	must(cgroup >= 0);
	return cgroup;
}

void cgroup_write(int cgroup, const char *file, const char *text)
{
	const int fd = openat(cgroup, file, O_WRONLY | O_CLOEXEC);

	must(write(fd, text, strlen(text)) > 0 && !close(fd));
}

static void write_id(int cgroup, const char *file, pid_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", id);
	cgroup_write(cgroup, file, text);
}

void cgroup_move(int cgroup, pid_t pid)
{
	write_id(cgroup, "cgroup.procs", pid);
}

void cgroup_move_thread(int cgroup, pid_t tid)
{
	write_id(cgroup, "cgroup.threads", tid);
}

pid_t cgroup_fork(int cgroup)
{
	struct clone_args arguments = { .flags = CLONE_INTO_CGROUP,
					.exit_signal = SIGCHLD,
					.cgroup = cgroup };
	const pid_t pid = syscall(SYS_clone3, &arguments, sizeof(arguments));

	must(pid >= 0);
	return pid;
}

int cgroup_nr_threads(int cgroup)
{
	FILE *list = fdopen(openat(cgroup, "cgroup.threads", O_RDONLY | O_CLOEXEC), "r");
	char line[32];
	int count = 0;

	must(list);
	while (fgets(line, sizeof(line), list))
		count++;
	fclose(list);
	return count;
}

int try_attach_cgroup(const struct family *family, int cgroup)
{
	struct kinperf_attach request = { .size = sizeof(request),
					  .flags = KINPERF_ATTACH_CGROUP,
					  .target = cgroup,
					  .scope = KINPERF_SCOPE_TREE };

	return try_ioctl(family->fd, KINPERF_IOC_ATTACH, &request) ?: (int)request.joined;
}

int family_attach_cgroup(const struct family *family, int cgroup)
{
	const int joined = try_attach_cgroup(family, cgroup);

	must(joined >= 0);
	return joined;
}

struct cgroup_oracle cgroup_oracle_open(struct kinperf_event event, int cgroup)
{
	struct cgroup_oracle oracle = { .nr_cpus = nr_online_cpus() };
	struct perf_event_attr attr = native_attr(event);

	must(oracle.nr_cpus <= MAX_ORACLE_CPUS);
	for (int i = 0; i < oracle.nr_cpus; i++) {
		oracle.fds[i] = syscall(SYS_perf_event_open, &attr, cgroup, online_cpu(i), -1,
					PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
		must(oracle.fds[i] >= 0);
	}
	return oracle;
}

__u64 cgroup_oracle_read(const struct cgroup_oracle *oracle)
{
	__u64 sum = 0;

	for (int i = 0; i < oracle->nr_cpus; i++)
		sum += native_read(oracle->fds[i]).value;
	return sum;
}
