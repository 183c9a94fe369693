// SPDX-License-Identifier: GPL-2.0
#include "hardware.h"

#include <errno.h>

#include "family/diagnosis.h"
#include "family/events.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"
#include "cpus.h"
#include "report.h"

/* Long enough for several turns. */
#define TRIAL_TIME (50 * NSEC_PER_MSEC)
#define STEPS_A_LOOK 10000
#define FREE_SOME "end other runs of perf and kinperf%s"

static const char *const basic_events[] = { "cycles:u", "instructions:u", "branches:u",
					    "branch-misses:u" };

static bool watchdog_is_on(void)
{
	return setting_is("/proc/sys/kernel/nmi_watchdog", "1");
}

static const char *or_stop_watchdog(void)
{
	return watchdog_is_on() ? ", or free one with 'sudo sysctl kernel.nmi_watchdog=0'" : "";
}

void report_watchdog(void)
{
	if (watchdog_is_on())
		report(FINE, "watchdog",
		       "the NMI watchdog is on, and most kernels pin a counter on each CPU for it; "
		       "'sudo sysctl kernel.nmi_watchdog=0' frees that");
}

static int find_existing(struct kinperf_events *events, struct kinperf_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(basic_events); i++) {
		const size_t index = kinperf_events_count(events);

		events_append(&events, basic_events[i]);

		const struct kinperf_event event = events_get(events, index);
		const int result = kinperf_event_probe_shared(&event, error);

		if (result == -ENOENT || result == -EOPNOTSUPP)
			kinperf_events_remove(events, index);
		else if (result && result != -ENOSPC)
			return result;
	}
	return 0;
}

static void report_all_fit(size_t count)
{
	report(FINE, "hardware", "all %zu basic events that the PMU has fit", count);
}

/* With a module that cannot share, only taking counters shows how many are free. */
static void try_without_sharing(struct kinperf_events *events)
{
	const size_t existing = kinperf_events_count(events);
	struct kinperf_family *family = NULL;
	struct kinperf_error error;

	while (kinperf_events_count(events) && !(family = kinperf_create(events, NULL, &error))) {
		if (error.code != ENOSPC || error.refusal.event < 0) {
			report_error(IMPAIRED, "hardware", &error);
			return;
		}
		kinperf_events_remove(events, error.refusal.event);
	}
	kinperf_close(family);
	if (kinperf_events_count(events) == existing)
		report_all_fit(existing);
	else
		report(IMPAIRED, "hardware",
		       "others hold counters, so only %zu of %zu basic events fit; " FREE_SOME,
		       kinperf_events_count(events), existing, or_stop_watchdog());
}

/* The part of the time that the events had a counter, as far as turns are to blame. */
static double share_of_turns(struct kinperf_family *family)
{
	const size_t count = kinperf_nr_events(family);
	const uint64_t end = now_ns() + TRIAL_TIME;
	struct kinperf_total totals[ARRAY_SIZE(basic_events)];
	uint64_t enabled;
	double sum = 0;

	/* Reading the clock can be a trap into a hypervisor, so do it seldom. */
	while (now_ns() < end)
		for (volatile int i = 0; i < STEPS_A_LOOK; i++)
			;
	if (kinperf_read_partial(family, totals, &enabled) < 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		sum += kinperf_gap_causes(family, i, -1) & KINPERF_CAUSE_TURNS ?
			       (double)totals[i].time_running / (double)enabled :
			       1;
	return sum / (double)count;
}

/* This trial displaces nobody. */
static void try_in_turns(const struct kinperf_events *events)
{
	const struct kinperf_options options = { .size = sizeof(options),
						 .flags = KINPERF_CREATE_SHARE_PMU };
	const size_t count = kinperf_events_count(events);
	struct kinperf_error error;
	struct kinperf_family *family = kinperf_create(events, &options, &error);

	if (!family || kinperf_join(family, &error) < 0) {
		report_error(IMPAIRED, "hardware", &error);
	} else {
		const double share = share_of_turns(family);

		if (share == 1)
			report_all_fit(count);
		else
			report(IMPAIRED, "hardware",
			       "others hold counters, so the %zu basic events take turns, and each "
			       "counts for about %.0f%% of the time; " FREE_SOME,
			       count, 100 * share, or_stop_watchdog());
	}
	kinperf_close(family);
}

bool check_hardware(void)
{
	struct kinperf_events *events = must_have(kinperf_events_new());
	struct kinperf_error error;
	const int result = find_existing(events, &error);
	const bool has_pmu = kinperf_events_count(events);

	if (result || (!has_pmu && all_cpus_are_excluded()))
		report_error(IMPAIRED, "hardware", &error);
	else if (!has_pmu)
		report(IMPAIRED, "hardware",
		       "there is no PMU, so cycles and the like cannot be counted; in a virtual "
		       "machine, turn on its PMU (QEMU with KVM: -cpu host), or use task-clock");
	else if (module_info()->features & KINPERF_FEATURE_SHARING)
		try_in_turns(events);
	else
		try_without_sharing(events);
	kinperf_events_free(events);
	return has_pmu;
}
