/* SPDX-License-Identifier: GPL-2.0 */
/* One cgroup of the test's own, which perf tells apart from the root, and any number below it. */
#ifndef HELPERS_CGROUP_H
#define HELPERS_CGROUP_H

#include "family.h"

#define ROOT_CGROUP "/sys/fs/cgroup"
#define OWN_CGROUP ROOT_CGROUP "/kinperf-selftest"

/* As SUITE(), with the test's own cgroup. Afterwards it is gone, with all that is in it. */
#define CGROUP_SUITE(name)                                                                    \
	FIXTURE(name)                                                                         \
	{                                                                                     \
		struct machine_state machine;                                                 \
	};                                                                                    \
	FIXTURE_SETUP(name)                                                                   \
	{                                                                                     \
		machine_save(&self->machine);                                                 \
		if (geteuid() || access(KINPERF_DEVICE, F_OK) || !cgroup_create())            \
			SKIP(return, "needs root, the module and cgroup2 on /sys/fs/cgroup"); \
		outsider_start();                                                             \
	}                                                                                     \
	FIXTURE_TEARDOWN_PARENT(name)                                                         \
	{                                                                                     \
		cgroup_remove_all();                                                          \
		machine_restore(&self->machine);                                              \
	}                                                                                     \
	struct machine_state

#define MAX_ORACLE_CPUS 64

/* Native perf's count for a cgroup and those below it. */
struct cgroup_oracle {
	int nr_cpus;
	int fds[MAX_ORACLE_CPUS];
};

/* False if the machine has no cgroup2 hierarchy in the usual place. */
bool cgroup_create(void);
void cgroup_enter(pid_t pid);
void cgroup_remove(void);
void cgroup_remove_all(void);

/* Makes a cgroup below the test's own unless it exists, and opens it. "." is the test's own. */
int cgroup_open(const char *name);
void cgroup_write(int cgroup, const char *file, const char *text);
/* A whole process, or the caller's for 0. */
void cgroup_move(int cgroup, pid_t pid);
void cgroup_move_thread(int cgroup, pid_t tid);
/* A fork() whose child is born in @cgroup. */
pid_t cgroup_fork(int cgroup);
/* By the cgroup's own list, without those below it. */
int cgroup_nr_threads(int cgroup);

/* Both return how many joined. */
int try_attach_cgroup(const struct family *family, int cgroup);
int family_attach_cgroup(const struct family *family, int cgroup);

struct cgroup_oracle cgroup_oracle_open(struct kinperf_event event, int cgroup);
__u64 cgroup_oracle_read(const struct cgroup_oracle *oracle);

#endif
