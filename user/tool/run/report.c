// SPDX-License-Identifier: GPL-2.0
/* What a run has come to, so far or at its end. */
#include "family/family.h"
#include "family/health.h"
#include "util/clock.h"
#include "util/message.h"
#include "attach.h"
#include "run.h"

uint64_t run_elapsed(const struct run *run)
{
	return run->enabled_ns + (run->enabled_since_ns ? now_ns() - run->enabled_since_ns : 0);
}

void run_report(const struct run *run)
{
	const struct target *target = run->target;
	const struct kinperf_status status = family_status(run->family);

	attach_report(run);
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
