// SPDX-License-Identifier: GPL-2.0
#include "attach.h"

#include <errno.h>

#include "util/message.h"
#include "cgroup.h"
#include "child.h"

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

static void attach_cgroup(struct run *run)
{
	const struct target *target = run->target;
	struct kinperf_error error;
	struct cgroup_scan scan;

	if (target->command || target->timeout_ns) {
		run->placeholder = child_start_placeholder();
		attach_root(run, run->placeholder, KINPERF_SCOPE_THREAD);
	}
	if (cgroup_attach(run->family, target->cgroup_directory, &scan, &error) < 0)
		die("%s", error.message);
	if (!scan.attached && !scan.denied)
		print_note("cgroup '%s' is empty; processes will be attached as they enter",
			   target->cgroup);
	else if (!scan.attached)
		die("you may not measure any process in cgroup '%s'; run kinperf as root",
		    target->cgroup);
	run->denied_processes = scan.denied;
}

void attach_target(struct run *run)
{
	const struct target *target = run->target;

	if (target->cgroup)
		attach_cgroup(run);
	for (size_t i = 0; i < target->nr_roots; i++)
		attach_root(run, target->roots[i].pid, target->scope);
}

bool attach_entrants(struct run *run)
{
	struct kinperf_error error;
	struct cgroup_scan scan;
	int result = cgroup_attach(run->family, run->target->cgroup_directory, &scan, &error);

	/* systemd removes a unit's cgroup during a restart. */
	if (result < 0 && result != -ENOENT && !run->scan_failed) {
		print_warning("some processes that entered the cgroup are not counted: %s",
			      error.message);
		run->scan_failed = true;
	}
	run->late_processes += scan.attached;
	if (scan.denied > run->denied_processes)
		run->denied_processes = scan.denied;
	return scan.attached;
}
