// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "/sys/fs/cgroup"
#define OWN ROOT "/kinperf-selftest"

/* Perf's implicit controller reaches new cgroups only after the root's controllers have changed. */
static void wake_perf_controller(void)
{
	char name[256], change[sizeof(name) + 1];

	if (read_text(name, sizeof(name), ROOT "/cgroup.subtree_control") > 1 ||
	    read_text(name, sizeof(name), ROOT "/cgroup.controllers") <= 1)
		return;
	snprintf(change, sizeof(change), "+%s", strtok(name, "\n "));
	must(!write_text(change, ROOT "/cgroup.subtree_control"));
	change[0] = '-';
	must(!write_text(change, ROOT "/cgroup.subtree_control"));
}

bool cgroup_create(void)
{
	if (access(ROOT "/cgroup.subtree_control", W_OK))
		return false;
	wake_perf_controller();
	must(!mkdir(OWN, 0755) || errno == EEXIST);
	return true;
}

void cgroup_enter(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	must(!write_text(text, OWN "/cgroup.procs"));
}

void cgroup_remove(void)
{
	must(eventually(!rmdir(OWN)));
}
