// SPDX-License-Identifier: GPL-2.0
#include "cgroup_calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "random.h"

/* A move between two of them may leave a family, enter one, do both or do neither. */
static const char *const cgroups[] = { OWN_CGROUP, OWN_CGROUP "/left", OWN_CGROUP "/left/below",
				       OWN_CGROUP "/right" };

int open_cgroup_at_random(void)
{
	return open(random_of(cgroups), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool move_at_random(pid_t process)
{
	const char *cgroup = one_in(5) ? ROOT_CGROUP : random_of(cgroups);
	char text[16];

	mkdir(cgroup, 0755);
	snprintf(text, sizeof(text), "%d", process);
	return !write_text(text, "%s/cgroup.procs", cgroup);
}

void remove_cgroup_at_random(void)
{
	/* The first stays, so that the others can be made again. */
	rmdir(cgroups[1 + random_below(sizeof(cgroups) / sizeof(cgroups[0]) - 1)]);
}
