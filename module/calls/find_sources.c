// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each of a new family's events its source, and decides which sources take turns, in which
 * groups. Process context only.
 */
#include "base/limit.h"
#include "calls/find_sources.h"
#include "state/family.h"

#define NO_LEADER UINT_MAX

static bool counts_the_same(const struct kp_event *a, const struct kp_event *b)
{
	if (a->tally == KP_RESOURCE && b->tally == KP_RESOURCE)
		return a->request.config == b->request.config;
	if (a->tally != KP_NOT_TALLIED || b->tally != KP_NOT_TALLIED)
		return a->tally == b->tally;
	/* The time in which a sampler does not run is a gap, so their samplers must be one too. */
	if (a->trigger != b->trigger ||
	    (a->trigger == KP_TRIGGER_OVERFLOW &&
	     (a->period != b->period ||
	      (a->request.flags | b->request.flags) & KINPERF_EVENT_FREQUENCY)))
		return false;
	return a->request.type == b->request.type && kp_event_filters(a) == kp_event_filters(b) &&
	       a->request.config == b->request.config && a->request.config1 == b->request.config1 &&
	       a->request.config2 == b->request.config2;
}

static bool is_in_group(const struct kp_family *family, const struct kp_event *event)
{
	return event->request.flags & KINPERF_EVENT_GROUPED ||
	       (event->index + 1 < family->nr_events &&
		event[1].request.flags & KINPERF_EVENT_GROUPED);
}

static bool takes_turns(const struct kp_family *family, const struct kp_event *event)
{
	return kp_shares_pmu(family) && kp_is_hardware(event->request.type) && !event->period;
}

/* An event that takes turns in a group has the times of that group, and so needs its own. */
static bool reuse_source(const struct kp_family *family, struct kp_event *event)
{
	if (takes_turns(family, event) && is_in_group(family, event))
		return false;
	for (event->source = 0; event->source < family->nr_sources; event->source++) {
		if (counts_the_same(family->sources[event->source].event, event))
			return true;
	}
	return false;
}

static int check_turn_taker(const struct kp_family *family, unsigned int nr_turn_takers,
			    struct kinperf_refusal *refusal)
{
	if (family->sample_parts & KINPERF_SAMPLE_TOTALS)
		return -EOPNOTSUPP;
	if (!family->privileged && nr_turn_takers > kp_limit(KINPERF_LIMIT_TURN_EVENTS))
		return kp_refuse(refusal, KINPERF_LIMIT_TURN_EVENTS);
	return 0;
}

int kp_find_sources(struct kp_family *family, struct kinperf_refusal *refusal)
{
	unsigned int leader = NO_LEADER, last_in_group = 0, nr_turn_takers = 0;

	for (unsigned int i = 0; i < family->nr_events; i++) {
		struct kp_event *event = &family->events[i];
		struct kp_source *source = &family->sources[family->nr_sources];
		int err;

		if (!(event->request.flags & KINPERF_EVENT_GROUPED))
			leader = NO_LEADER;
		if (reuse_source(family, event))
			continue;
		event->source = family->nr_sources++;
		source->event = event;
		if (!takes_turns(family, event))
			continue;

		err = check_turn_taker(family, ++nr_turn_takers, refusal);
		if (err) {
			refusal->event = i;
			return err;
		}
		if (leader != NO_LEADER)
			family->sources[last_in_group].next_in_group = event->source;
		last_in_group = event->source;
		leader = min(leader, event->source);
		source->leader = leader;
		source->takes_turns = true;
		family->needs |= KP_NEEDS_TURNS;
	}
	return 0;
}
