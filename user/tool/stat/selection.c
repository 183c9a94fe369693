// SPDX-License-Identifier: GPL-2.0
#include "selection.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "family/events.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define HARDWARE_DEFAULTS "cycles,instructions,branches,branch-misses"

static const char *const detail_levels[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
	 "iTLB-loads,iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct limit {
	size_t event;
	uint64_t value;
};

/* The first of the list's events that counts the same as the one at @index. */
static size_t first_alike(struct kinperf_events *events, size_t index)
{
	const struct kinperf_event *event = kinperf_events_at(events, index);
	size_t first = 0;

	while (memcmp(kinperf_events_at(events, first), event, sizeof(*event)) != 0)
		first++;
	return first;
}

static size_t find_or_append(struct kinperf_events *events, const char *name)
{
	const size_t count = kinperf_events_count(events);

	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(name, kinperf_events_name(events, i)))
			return i;
	events_append(&events, name);
	if (kinperf_events_count(events) != count + 1)
		die("--limit takes one event, and '%s' is several; give a --limit for each", name);

	const size_t first = first_alike(events, count);

	if (first < count)
		kinperf_events_remove(events, count);
	return first;
}

static struct limit parse_limit(struct kinperf_events *events, const char *text)
{
	char *trimmed = text_trimmed(text);
	char *equals = strrchr(trimmed, '=');

	if (!equals || equals == trimmed || !equals[1])
		die("--limit cannot take '%s'; give EVENT=N, such as task-clock=30s or page-faults=2M",
		    text);
	*equals = '\0';

	char *name = text_trimmed(trimmed);
	const struct given_option amount = { .flag = "--limit", .value = equals + 1 };
	struct limit limit = { .event = find_or_append(events, name) };
	const struct kinperf_event *event = kinperf_events_at(events, limit.event);

	if (event->type == KINPERF_TYPE_TOOL)
		die("--limit cannot watch '%s'; use task-clock for CPU time, or --timeout", name);
	if (!kinperf_event_is_clock(event))
		limit.value = option_count(&amount, 0, INT64_MAX);
	else if (isdigit((unsigned char)amount.value[strlen(amount.value) - 1]))
		die("--limit '%s' lacks a unit of time; add ns, us, ms, s, m or h", text);
	else
		limit.value = option_duration(&amount, 1, 0);
	free(name);
	free(trimmed);
	return limit;
}

static void append_extras(struct kinperf_events *events, const char *names)
{
	size_t index = kinperf_events_count(events);

	events_append(&events, names);
	while (index < kinperf_events_count(events)) {
		if (first_alike(events, index) < index)
			kinperf_events_remove(events, index);
		else
			index++;
	}
}

static void add_event(struct plan *plan, struct kinperf_events *events, size_t index,
		      enum event_source source)
{
	struct planned_event *planned = &plan->events[plan->nr_events++];

	*planned = (struct planned_event){
		.name = kinperf_events_name(events, index),
		.event = *kinperf_events_at(events, index),
		.source = source,
		.index = kinperf_events_count(plan->family_events),
	};
	if (source == SOURCE_FAMILY)
		events_copy(plan->family_events, events, index);
}

static void add_named(struct plan *plan, struct kinperf_events *events, size_t index)
{
	if (kinperf_events_at(events, index)->type == KINPERF_TYPE_TOOL)
		add_event(plan, events, index, SOURCE_TOOL);
	else if (events_check_supported(events, index))
		add_event(plan, events, index, SOURCE_FAMILY);
	else
		add_event(plan, events, index, SOURCE_UNSUPPORTED);
}

/* Only the PMU's driver knows what fits beside what, so a family is tried. Returns an errno. */
static int try_extra(struct plan *plan, struct kinperf_events *events, size_t index)
{
	struct kinperf_error error = {};
	const int probed = kinperf_event_probe(kinperf_events_at(events, index), NULL);

	if (probed == -ENOENT || probed == -EOPNOTSUPP) {
		add_event(plan, events, index, SOURCE_UNSUPPORTED);
		return ENOENT;
	}
	add_event(plan, events, index, SOURCE_FAMILY);

	struct kinperf_family *trial = kinperf_create(plan->family_events, NULL, &error);

	if (trial) {
		kinperf_close(trial);
		return 0;
	}
	kinperf_events_remove(plan->family_events, plan->events[--plan->nr_events].index);
	return error.code;
}

static bool machine_has_pmu(void)
{
	const struct kinperf_event cycles = {
		.size = sizeof(cycles),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.flags = KINPERF_EVENT_EXCLUDE_KERNEL,
	};
	const int probed = kinperf_event_probe(&cycles, NULL);

	return probed != -ENOENT && probed != -EOPNOTSUPP;
}

static void add_extras(struct plan *plan, struct kinperf_events *events, size_t first)
{
	char *left_out = NULL;

	for (size_t i = first; i < kinperf_events_count(events); i++) {
		const int error = try_extra(plan, events, i);

		/* Any other error is not this event's, and the real family will meet it too. */
		if (error == ENOSPC || error == EDQUOT) {
			char *longer = xasprintf("%s%s%s", left_out ?: "", left_out ? ", " : "",
						 kinperf_events_name(events, i));

			free(left_out);
			left_out = longer;
		}
	}
	if (left_out)
		print_note(
			"no counter is free for %s; to count those, name them with -e in a run of "
			"their own, or stop what else is using the counters",
			left_out);
	free(left_out);
}

static void choose_extras(const struct stat_config *config, bool defaults)
{
	if (!defaults && !config->detail)
		return;
	if (!machine_has_pmu())
		print_note(
			"this machine has no hardware counters, so there are no cycles, instructions "
			"or cache events; a virtual machine needs a virtual PMU");
	else if (defaults)
		append_extras(config->events, HARDWARE_DEFAULTS);
	for (size_t i = 0; i < config->detail && i < ARRAY_SIZE(detail_levels); i++)
		append_extras(config->events, detail_levels[i]);
}

static void set_limit(struct planned_event *planned, const char *text, uint64_t value)
{
	if (planned->source != SOURCE_FAMILY)
		die("--limit '%s' could never be reached here; limit an event from 'kinperf list'",
		    text);
	if (!planned->limit_text || value < planned->limit) {
		planned->limit_text = text;
		planned->limit = value;
	}
}

void plan_make(struct plan *plan, struct stat_config *config)
{
	const bool defaults = !config->events;
	struct limit *limits = xcalloc(config->nr_limits, sizeof(*limits));

	if (defaults)
		events_append(&config->events, SOFTWARE_DEFAULTS);
	for (size_t i = 0; i < config->nr_limits; i++)
		limits[i] = parse_limit(config->events, config->limits[i]);

	const size_t nr_named = kinperf_events_count(config->events);

	choose_extras(config, defaults);
	events_apply_rights(config->events);
	*plan = (struct plan){
		.events = xcalloc(kinperf_events_count(config->events), sizeof(*plan->events)),
		.family_events = must_have(kinperf_events_new()),
	};
	for (size_t i = 0; i < nr_named; i++)
		add_named(plan, config->events, i);
	for (size_t i = 0; i < config->nr_limits; i++)
		set_limit(&plan->events[limits[i].event], config->limits[i], limits[i].value);
	add_extras(plan, config->events, nr_named);
	/* A family is still needed, to follow the tree. */
	if (!kinperf_events_count(plan->family_events))
		events_append(&plan->family_events, "task-clock");
	free(limits);
}

void plan_free(struct plan *plan)
{
	kinperf_events_free(plan->family_events);
	free(plan->events);
}

const char *planned_unit(const struct planned_event *planned)
{
	if (kinperf_event_is_clock(&planned->event))
		return "msec";
	return planned->source == SOURCE_TOOL ? "ns" : "";
}

long double planned_scale(const struct planned_event *planned, long double count)
{
	return kinperf_event_is_clock(&planned->event) ? count / NSEC_PER_MSEC : count;
}
