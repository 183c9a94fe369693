// SPDX-License-Identifier: GPL-2.0
/* What a run has come to, so far or at its end. */
#include <inttypes.h>

#include "family/family.h"
#include "family/health.h"
#include "util/clock.h"
#include "util/message.h"
#include "run.h"

uint64_t run_elapsed(const struct run *run)
{
	return run->enabled_ns + (run->enabled_since_ns ? now_ns() - run->enabled_since_ns : 0);
}

bool run_is_placeholder(const struct run *run, const struct kinperf_member *member)
{
	return run->placeholder && (pid_t)member->pid == run->placeholder;
}

struct kinperf_status run_status(const struct run *run)
{
	struct kinperf_status status = family_status(run->family);

	if (run->placeholder) {
		status.adopted--;
		status.peak_members--;
		status.members -= !run->end_ns && status.members;
	}
	return status;
}

void run_report(const struct run *run)
{
	const struct target *target = run->target;
	const struct kinperf_status status = run_status(run);

	if (run->late_processes)
		print_note("adopted %" PRIu64 " process%s that entered the cgroup later; "
			   "each is counted from its adoption",
			   run->late_processes, run->late_processes == 1 ? "" : "es");
	if (run->denied_processes)
		print_warning("left out %" PRIu64
			      " of the cgroup's processes: kernel threads, those of "
			      "another pid namespace, or those that take root to measure",
			      run->denied_processes);
	if (status.members && !target_is_running(target))
		print_note("%llu member%s still alive and no longer measured%s", status.members,
			   status.members == 1 ? " is" : "s are",
			   target->wait_all || run->stopped ?
				   "" :
				   "; --wait-all waits for the last one");
	if (!run->enabled_ns)
		print_warning("measuring was never switched on; shorten -D, or send 'enable' to "
			      "--control");
	health_report(run->family);
}
