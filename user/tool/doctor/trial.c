// SPDX-License-Identifier: GPL-2.0
#include "trial.h"

#include <string.h>
#include <unistd.h>

#include "family/events.h"
#include "family/family.h"
#include "util/message.h"

#define RING_SIZE (512 << 10)
#define PAUSE_US 300
#define MAX_LOOKS 30000

enum {
	TRIED,
	SWITCHES,
	NR_EVENTS
};

/* As stat would create it, or record if it is sampled. */
static struct kinperf_family *create(const char *name, uint64_t period, struct kinperf_error *error)
{
	struct kinperf_options options = { .size = sizeof(options) };
	struct kinperf_events *events = NULL;
	struct kinperf_family *family;
	struct kinperf_event event;

	events_append(&events, name);
	events_append(&events, "context-switches");
	event = events_get(events, TRIED);
	event.sample_period = period;
	kinperf_events_set(events, TRIED, &event);
	if (period) {
		options.ring_size = RING_SIZE;
		options.min_ring_size = getpagesize();
	} else if (module_info()->features & KINPERF_FEATURE_SHARING) {
		options.flags = KINPERF_CREATE_SHARE_PMU;
	}
	family = kinperf_create(events, &options, error);
	kinperf_events_free(events);
	return family;
}

bool trial_start(struct trial *trial, const char *name, const struct native_request *request,
		 const struct site *site, struct work work)
{
	*trial = (struct trial){ .workload = workload_start(site, work) };
	trial->family = create(name, request->period, &trial->error);
	if (trial->family && kinperf_attach(trial->family, trial->workload.leader,
					    KINPERF_SCOPE_TREE, NULL, &trial->error) < 0) {
		kinperf_close(trial->family);
		trial->family = NULL;
	}
	trial->native_errno =
		native_open(&trial->native, request, trial->workload.leader, site->kind);
	return trial->family && !trial->native_errno;
}

static struct round look(const struct trial *trial)
{
	struct round seen = { .native = native_read(&trial->native) };
	struct kinperf_total totals[NR_EVENTS];
	/* After a failure the time running falls short, and the round is not judged. */
	const int result = kinperf_read_partial(trial->family, totals, &seen.kinperf.time_enabled);

	if (result < 0)
		die("cannot read kinperf's count: %s; see 'dmesg' for the cause",
		    strerror(-result));
	seen.kinperf.value = totals[TRIED].value;
	seen.kinperf.time_running = totals[TRIED].time_running;
	seen.switches = totals[SWITCHES].value;
	return seen;
}

/* If two looks are the same, the workload did not run between them, so they are of one moment. */
static struct round look_at_rest(const struct trial *trial)
{
	for (int i = 0; i < MAX_LOOKS; i++) {
		usleep(PAUSE_US);

		const struct round first = look(trial), second = look(trial);

		if (!memcmp(&first, &second, sizeof(first)))
			return first;
	}
	die("the counts of a workload that sleeps keep changing; report this as a bug");
}

static struct reading since(struct reading now, struct reading before)
{
	return (struct reading){
		.value = now.value - before.value,
		.time_enabled = now.time_enabled - before.time_enabled,
		.time_running = now.time_running - before.time_running,
	};
}

struct round trial_run_round(const struct trial *trial)
{
	const struct round before = look_at_rest(trial);

	workload_run_round(&trial->workload);

	const struct round after = look_at_rest(trial);

	return (struct round){
		.kinperf = since(after.kinperf, before.kinperf),
		.native = since(after.native, before.native),
		.switches = after.switches - before.switches,
	};
}

void trial_end(struct trial *trial)
{
	workload_end(&trial->workload);
	native_close(&trial->native);
	kinperf_close(trial->family);
}
