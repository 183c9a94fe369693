// SPDX-License-Identifier: GPL-2.0
/*
 * Gets and puts the counters behind a family's sources. A worker gets them, because perf would apply
 * its own idea of the caller's rights on top of ours. Process context only.
 */
#include "base/limit.h"
#include "base/queue.h"
#include "probes/trigger.h"
#include "setup/counters.h"
#include "setup/sources.h"
#include "state/family.h"

static int get_counters(struct kp_source *source, struct kinperf_refusal *refusal)
{
	const struct kp_event *event = source->event;
	const struct kinperf_event *request = &event->request;
	const struct kp_counter_key counting = {
		.type = request->type,
		.flags = request->flags & KP_EVENT_FILTERS,
		.config = { request->config, request->config1, request->config2 },
	};
	struct kp_counter_key sampling = counting;
	int err = 0;

	if (event->tally != KP_NOT_TALLIED)
		return 0;

	/* The sampler first, so that it gets the dedicated counter where a PMU has one. */
	sampling.flags = event->trigger == KP_TRIGGER_EACH_EVENT ? 0 : request->flags;
	sampling.period = event->trigger == KP_TRIGGER_EACH_EVENT ? 1 : event->period;
	if (event->trigger != KP_TRIGGER_NONE)
		err = kp_counter_get(&source->sampler, &sampling, kp_trigger_overflow, refusal);
	return err ?: kp_counter_get(&source->counter, &counting, NULL, refusal);
}

static void put_all_counters(struct kp_family *family)
{
	for (unsigned int i = 0; i < family->nr_sources; i++) {
		struct kp_source *source = &family->sources[i];

		kp_counter_put(source->counter);
		kp_counter_put(source->sampler);
		source->counter = NULL;
		source->sampler = NULL;
	}
}

static void get_all_counters(struct work_struct *work)
{
	struct kp_family *family = container_of(work, struct kp_family, getting.work);

	for (unsigned int i = 0; i < family->nr_sources; i++) {
		family->getting.err = get_counters(&family->sources[i], &family->getting.refusal);
		if (family->getting.err) {
			family->getting.refusal.event = family->sources[i].event->index;
			put_all_counters(family);
			break;
		}
	}
	complete(&family->getting.done);
}

void kp_sources_init(struct kp_family *family)
{
	INIT_WORK(&family->getting.work, get_all_counters);
	init_completion(&family->getting.done);
	family->getting.refusal = KP_NO_REFUSAL;
}

/* After -EINTR the worker may still be at it. After any other failure the family has no counter. */
int kp_sources_get_counters(struct kp_family *family, struct kinperf_refusal *refusal)
{
	if (!(family->needs & KP_NEEDS_COUNTERS))
		return 0;
	queue_work(kp_queues[KP_QUEUE_GET_COUNTERS], &family->getting.work);
	if (wait_for_completion_killable(&family->getting.done))
		return -EINTR;
	*refusal = family->getting.refusal;
	return family->getting.err;
}

/* May wait long, for perf's grace periods. */
void kp_sources_put_counters(struct kp_family *family)
{
	if (!(family->needs & KP_NEEDS_COUNTERS))
		return;
	cancel_work_sync(&family->getting.work);
	put_all_counters(family);
}
