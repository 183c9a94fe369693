// SPDX-License-Identifier: GPL-2.0
/* What a run has come to. */
#include <stdlib.h>
#include <sys/wait.h>

#include "family/family.h"
#include "family/health.h"
#include "util/message.h"
#include "attach.h"
#include "child.h"
#include "run.h"

static void report_signal(const struct run *run)
{
	char *signal = child_describe_signal(run->wait_status);

	print_note("'%s' was ended by %s", run->target->command[0], signal);
	free(signal);
}

void run_report(const struct run *run)
{
	const struct target *target = run->target;
	const struct kinperf_status status = family_status(run->family);

	if (WIFSIGNALED(run->wait_status))
		report_signal(run);
	attach_report(run);
	if (status.members && !target_is_running(target))
		print_note("%llu member%s still alive and no longer measured%s", status.members,
			   status.members == 1 ? " is" : "s are",
			   target->wait_all || run->stopped ?
				   "" :
				   "; --wait-all waits for the last one");
	if (!meter_elapsed(&run->meter))
		print_warning("measuring was never switched on; shorten -D, or send 'enable' to "
			      "--control");
	health_report(run->family);
}
