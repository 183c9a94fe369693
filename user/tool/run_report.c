// SPDX-License-Identifier: GPL-2.0
/* What a run has come to, so far or at its end. */
#include <inttypes.h>

#include "health.h"
#include "message.h"
#include "run.h"
#include "util.h"

uint64_t run_elapsed(const struct run *run)
{
	return run->enabled_ns + (run->enabled_since_ns ? now_ns() - run->enabled_since_ns : 0);
}

void run_status(const struct run *run, struct kinperf_status *status)
{
	*status = (struct kinperf_status){ .size = sizeof(*status) };
	kinperf_get_status(run->family, status);
	if (!run->placeholder)
		return;
	status->adopted--;
	status->peak_members--;
	if (!run->end_ns && status->members)
		status->members--;
}

bool run_report(const struct run *run)
{
	const struct target *target = run->target;
	struct kinperf_status status;

	run_status(run, &status);
	if (run->late_processes)
		print_note("adopted %" PRIu64 " process%s that entered the cgroup later; "
			   "each is counted from its adoption",
			   run->late_processes, run->late_processes == 1 ? "" : "es");
	if (run->denied_processes)
		print_warning("left out %" PRIu64
			      " of the cgroup's processes: kernel threads, those of "
			      "another pid namespace, or those that take root to measure",
			      run->denied_processes);
	if (status.members && !target_adopts(target))
		print_note("%llu member%s still alive and no longer measured%s", status.members,
			   status.members == 1 ? " is" : "s are",
			   target->wait_all || run->stopped ?
				   "" :
				   "; --wait-all waits for the last one");
	if (!run->enabled_ns)
		print_warning("measuring was never switched on; shorten -D, or send 'enable' to "
			      "--control");
	return health_report(run->family) && !run->denied_processes && !run->scan_failed;
}
