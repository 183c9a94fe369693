// SPDX-License-Identifier: GPL-2.0
#include "waits.h"

#include <string.h>
#include <unistd.h>

#include "util/message.h"

#define MISSING "some tasks that were still waiting at the end have no samples"
/* Patience is counted in steps, so that a pause of the whole machine uses up only one. */
#define STEP_US 2000
#define PATIENCE_STEPS 2500

void waits_sample_unfinished(struct kinperf_family *family, const struct sink *sink)
{
	unsigned int idle_steps = 0;
	uint64_t cursor = 0;

	while (!sink_has_failed(sink)) {
		const uint64_t before = cursor;
		const int result = kinperf_sample_waits(family, &cursor);

		if (result < 0)
			print_warning(MISSING ": %s; see 'dmesg' for the cause", strerror(-result));
		if (result <= 0)
			return;
		idle_steps = cursor == before ? idle_steps + 1 : 0;
		if (idle_steps == PATIENCE_STEPS) {
			print_warning(MISSING ", as a ring stayed full; raise -m");
			return;
		}
		usleep(STEP_US);
	}
}
