// SPDX-License-Identifier: GPL-2.0
#include "health.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/message.h"
#include "family.h"
#include "reading.h"

double health_share(uint64_t time_running, uint64_t time_enabled)
{
	if (time_running >= time_enabled)
		return 100;
	return fmin(100.0 * (double)time_running / (double)time_enabled, 99.99);
}

/* Such as "0-3,6". */
static char *list_cpus(const struct kinperf_family *family, size_t event, uint32_t cause)
{
	const int nr_cpus = (int)kinperf_layout(family)->nr_cpus;
	char *list;
	size_t length;
	FILE *stream = must_have(open_memstream(&list, &length));

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		const int first = cpu;

		if (!(kinperf_gap_causes(family, event, cpu) & cause))
			continue;
		while (cpu + 1 < nr_cpus && (kinperf_gap_causes(family, event, cpu + 1) & cause))
			cpu++;
		fprintf(stream, "%s%d", ftell(stream) ? "," : "", first);
		if (cpu > first)
			fprintf(stream, "-%d", cpu);
	}
	fclose(stream);
	return must_have(list);
}

static void report_event(const struct kinperf_family *family, size_t event, double share)
{
	/* Turns were asked for, and each figure that they touch is marked. */
	const uint32_t causes = kinperf_gap_causes(family, event, -1) & ~KINPERF_CAUSE_TURNS;

	for (uint32_t cause = 1; cause; cause <<= 1) {
		if (!(causes & cause))
			continue;

		char *cpus = list_cpus(family, event, cause);

		print_warning("'%s' was counted for %.2f%% of the time, with a %s on CPU %s: %s",
			      kinperf_events_name(kinperf_family_events(family), event), share,
			      cause & KINPERF_CAUSES_FAILED ? "failure" : "gap", cpus,
			      kinperf_cause_text(cause));
		free(cpus);
	}
}

void health_report(struct kinperf_family *family)
{
	const struct kinperf_status status = family_status(family);
	struct reading reading = reading_new(family);

	reading_take(&reading, family);
	for (size_t i = 0; i < kinperf_nr_events(family); i++)
		report_event(family, i,
			     health_share(reading.totals[i].time_running, reading.time_enabled));
	reading_free(&reading);

	if (status.lost_tasks)
		print_warning("lost %llu task%s, so every count is too low: %s", status.lost_tasks,
			      plural(status.lost_tasks),
			      kinperf_cause_text(KINPERF_CAUSE_LOST_TASK));
	if (status.left_tasks)
		print_warning(
			"%llu member%s left the family by running a privileged program, such as "
			"a setuid one; to count those too, run kinperf as root",
			status.left_tasks, plural(status.left_tasks));
}
