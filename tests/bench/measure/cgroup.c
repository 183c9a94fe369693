// SPDX-License-Identifier: GPL-2.0
/*
 * Two sibling cgroups. Every peer runs in the uncounted one, and cgroup mode moves its target to
 * the other. So what it costs just to be in a cgroup is in the bare figure, not in cgroup mode's.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure.h"

#define UNCOUNTED "/sys/fs/cgroup/kinperf-bench-uncounted"
#define COUNTED "/sys/fs/cgroup/kinperf-bench-counted"

static void move(pid_t pid, const char *procs)
{
	int fd = open(procs, O_WRONLY);

	if (fd < 0 || dprintf(fd, "%d", pid) < 0)
		err(1, "mount cgroup2 on /sys/fs/cgroup: cannot write %s", procs);
	close(fd);
}

static void make_cgroup(const char *path)
{
	if (mkdir(path, 0755) && errno != EEXIST)
		err(1, "run as root: cannot create %s", path);
}

void cgroups_enter(void)
{
	make_cgroup(UNCOUNTED);
	make_cgroup(COUNTED);
	cgroup_release(getpid());
}

/* Returns an fd of the cgroup that now holds @target. */
int cgroup_adopt(pid_t target)
{
	move(target, COUNTED "/cgroup.procs");
	return MUST(open(COUNTED, O_RDONLY | O_DIRECTORY));
}

void cgroup_release(pid_t target)
{
	move(target, UNCOUNTED "/cgroup.procs");
}
