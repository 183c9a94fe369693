// SPDX-License-Identifier: GPL-2.0
/* doctor --verify: what is compared where, and the report of it. */
#include "verify.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/machine.h"
#include "compare.h"

#define NAME_FORMAT "%-17s"
#define COLUMNS NAME_FORMAT " %11s %11s %10s  %s"

static const struct default_event {
	const char *name;
	uint32_t type;
	uint64_t config;
	bool is_in_kernel; /* so it cannot be sampled, and native perf's user mode never sees it */
} default_events[] = {
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, true },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, true },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, false },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, false },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, false },
};

struct verification {
	bool native_has_kernel_mode;
	unsigned int nr_rows[BROKEN + 1]; /* by verdict */
};

static bool is_privileged(void)
{
	return module_info()->rights & KINPERF_RIGHT_PRIVILEGED;
}

static void report_machine(void)
{
	struct machine machine;

	machine_describe(&machine);
	report(FINE, "kernel", "%s %s, %s", machine.system.release, machine.system.machine,
	       machine.system.version);
	report(FINE, "cpu", "%s (%s), %" PRIu32 " online", machine.cpu_name, machine.cpu_id,
	       machine.nr_online_cpus);
}

/* Returns an errno. */
static int try_native(const struct cpu_kind *kind, bool user_only)
{
	const struct native_request request = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
						user_only, 0 };
	struct native native;
	const int code = native_open(&native, &request, 0, kind);

	native_close(&native);
	return code;
}

static void report_forbidden(int code)
{
	report(IMPAIRED, "native", "perf_event_open() is refused: %s; %s", strerror(code),
	       code == EACCES && !is_privileged() ?
		       "run 'sudo kinperf doctor --verify', or allow it with 'sudo sysctl "
		       "kernel.perf_event_paranoid=2'" :
		       "run this outside any container, seccomp filter or security policy that forbids it");
}

static void report_row(struct verification *verification, const char *method, const char *name,
		       struct comparison row)
{
	verification->nr_rows[row.verdict]++;
	if (row.has_figures)
		report(row.verdict, method,
		       NAME_FORMAT " %11" PRIu64 " %11" PRIu64 " %+9.2f%%  %" PRIu64 " to %" PRIu64
				   "%s%s",
		       name, row.kinperf, row.native,
		       100 * ((double)row.kinperf - (double)row.native) / (double)(row.native ?: 1),
		       row.lowest, row.highest, row.remark ? "; " : "", row.remark ?: "");
	else
		report(row.verdict, method, NAME_FORMAT " %s", name, row.remark);
	free(row.remark);
	fflush(stdout);
}

/*
 * Hardware events are compared in user mode, where the two see the very same instructions. In kernel
 * mode each would count some of the other's work at every switch.
 */
static void verify_event(struct verification *verification, const struct default_event *event,
			 const struct site *site)
{
	const bool user_only = event->type == PERF_TYPE_HARDWARE || !is_privileged() ||
			       !verification->native_has_kernel_mode;
	char *name = xasprintf("%s%s", event->name, user_only && !event->is_in_kernel ? ":u" : "");
	const struct subject subject = {
		name, { event->type, event->config, user_only && !event->is_in_kernel, 0 }
	};
	struct comparison counts = { .verdict = SKIPPED };

	if (event->is_in_kernel && !verification->native_has_kernel_mode)
		counts.remark = xstrdup("native perf shows it only to root; run this with sudo");
	else
		counts = compare_counts(&subject, site);
	report_row(verification, "count", name, counts);
	if (counts.has_figures && !event->is_in_kernel)
		report_row(verification, "samples", name,
			   compare_samples(&subject, site, counts.rate));
	free(name);
}

static void verify_kind(struct verification *verification, const struct cpu_kind *kind)
{
	const char *pmu = kind->pmu ?: "any kind";
	const int refusal = try_native(kind, true);

	putchar('\n');
	if (!kind->nr_cpus || refusal) {
		verification->nr_rows[IMPAIRED]++;
		if (refusal)
			report_forbidden(refusal);
		else
			report(IMPAIRED, "cpus",
			       "no CPU of %s is open to both this process and counters; widen its "
			       "affinity with taskset, or change excluded_cpus",
			       pmu);
		return;
	}
	verification->native_has_kernel_mode = !try_native(kind, false);
	if (kind->nr_cpus > 1)
		report(FINE, "cpus", "%d and %d%s%s", kind->cpus[0], kind->cpus[1],
		       kind->pmu ? ", of " : "", kind->pmu ?: "");
	else
		report(FINE, "cpus", "%d%s%s", kind->cpus[0], kind->pmu ? ", of " : "",
		       kind->pmu ?: "");
	printf("%16s" COLUMNS "\n", "", "event", "kinperf", "native perf", "difference", "allowed");

	const struct site site = site_enter(kind);

	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++)
		verify_event(verification, &default_events[i], &site);
}

static enum verdict conclude(const unsigned int *nr_rows)
{
	const unsigned int compared = nr_rows[FINE] + nr_rows[BROKEN];

	putchar('\n');
	if (nr_rows[BROKEN]) {
		report(BROKEN, "verdict",
		       "kinperf and native perf disagree in %u of %u comparisons; do not trust those "
		       "events, and report this as a bug with all of the above",
		       nr_rows[BROKEN], compared);
		return BROKEN;
	}
	if (nr_rows[IMPAIRED] || !compared) {
		report(IMPAIRED, "verdict",
		       "not verified, as only %u comparisons could be made; follow the advice above, "
		       "and run this again",
		       compared);
		return IMPAIRED;
	}
	report(FINE, "verdict", "kinperf agrees with native perf in all %u comparisons%s", compared,
	       nr_rows[SKIPPED] ? ", which leave out the events marked skip" : "");
	return FINE;
}

enum verdict verify(void)
{
	struct verification verification = {};
	size_t nr_kinds;
	struct cpu_kind *kinds = cpu_kinds_find(&nr_kinds);

	report_machine();
	for (size_t i = 0; i < nr_kinds; i++)
		verify_kind(&verification, &kinds[i]);
	cpu_kinds_free(kinds, nr_kinds);
	return conclude(verification.nr_rows);
}
