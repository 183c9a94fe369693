// SPDX-License-Identifier: GPL-2.0
#include "selection.h"

#include <ctype.h>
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

struct parsed_budget {
	size_t event;
	uint64_t value;
};

static struct parsed_budget parse_budget(struct kinperf_events *events, const char *text)
{
	char *trimmed = text_trimmed(text);
	char *equals = strrchr(trimmed, '=');

	if (!equals || equals == trimmed || !equals[1])
		die("--limit cannot take '%s'; give EVENT=N, such as task-clock=30s or peak-rss=2G",
		    text);
	*equals = '\0';

	char *name = text_trimmed(trimmed);
	const struct given_option amount = { .flag = "--limit", .value = equals + 1 };
	struct parsed_budget budget = { .event = events_find_or_append(events, name, "--limit") };
	const struct kinperf_event event = events_get(events, budget.event);

	if (event.type == KINPERF_TYPE_TOOL && event.config != KINPERF_TOOL_DURATION_TIME)
		die("--limit cannot watch '%s'; use task-clock for CPU time", name);
	if (kinperf_event_unit(&event) == KINPERF_UNIT_COUNT)
		budget.value = option_count(&amount, 0, INT64_MAX);
	else if (kinperf_event_unit(&event) == KINPERF_UNIT_BYTES)
		budget.value = option_size(&amount, 1, INT64_MAX);
	else if (isdigit((unsigned char)amount.value[strlen(amount.value) - 1]))
		die("--limit '%s' lacks a unit of time; add ns, us, ms, s, m or h", text);
	else
		budget.value = option_duration(&amount, 1, 0);
	free(name);
	free(trimmed);
	return budget;
}

static size_t parse_sort(struct kinperf_events *events, const char *text)
{
	char *name = text_trimmed(text);
	size_t index = SORT_BY_WALL;

	if (strcasecmp(name, "wall") != 0 && strcasecmp(name, "wall-time") != 0 &&
	    strcasecmp(name, "duration_time") != 0)
		index = events_find_or_append(events, resource_resolve_word(name), "--sort");
	free(name);
	return index;
}

static void add_event(struct selection *selection, const struct kinperf_events *events)
{
	const size_t index = selection->nr_events++;
	struct selected_event *selected = &selection->events[index];

	*selected = (struct selected_event){
		.name = kinperf_events_name(events, index),
		.event = events_get(events, index),
		.source = SOURCE_FAMILY,
		.group = index,
		.is_pinned = kinperf_events_is_pinned(events, index),
	};
	selected->scale = kinperf_events_scale(events, index, &selected->unit);
	if (selected->event.flags & KINPERF_EVENT_GROUPED)
		selected->group = selected[-1].group;
	selected->event.flags &= ~KINPERF_EVENT_GROUPED;
	if (selected->event.type == KINPERF_TYPE_TOOL)
		selected->source = SOURCE_TOOL;
	else if (selected_is_resource(selected) && !events_check_resources())
		selected->source = SOURCE_UNSUPPORTED;
}

static void set_budget(struct selected_event *selected, const char *text, uint64_t value)
{
	if (!selected->budget_text || value < selected->budget) {
		selected->budget_text = text;
		selected->budget = value;
	}
}

static void settle_sort(struct selection *selection, const struct stat_config *config)
{
	if (!config->sort) {
		selection->sort = SORT_BY_NOTHING;
		for (size_t i = selection->nr_events; i--;)
			if (selection->events[i].source == SOURCE_FAMILY)
				selection->sort = i;
		return;
	}
	if (selection->sort == SORT_BY_WALL)
		return;
	if (selection->events[selection->sort].source != SOURCE_FAMILY)
		die("--sort '%s' is not counted for each row here; choose another from 'kinperf list'",
		    config->sort);
	selection->events[selection->sort].by_default = false;
}

void selection_update(struct selection *selection, const struct stat_config *config)
{
	struct kinperf_events *events = must_have(kinperf_events_new());
	size_t last_group = SIZE_MAX;

	for (size_t i = 0; i < selection->nr_events; i++) {
		struct selected_event *selected = &selection->events[i];
		struct kinperf_event event = selected->event;

		if (selected->source == SOURCE_UNSUPPORTED && selected->budget_text)
			die("--limit '%s' could never be reached here; choose an event from 'kinperf list'",
			    selected->budget_text);
		if (selected->source != SOURCE_FAMILY)
			continue;
		if (selected->group == last_group)
			event.flags |= KINPERF_EVENT_GROUPED;
		last_group = selected->group;
		selected->index = kinperf_events_count(events);
		events_copy(events, config->events, i);
		kinperf_events_set(events, selected->index, &event);
	}
	/* A family is still needed, to follow the tree. */
	if (!kinperf_events_count(events))
		events_append(&events, "task-clock");
	kinperf_events_free(selection->family_events);
	selection->family_events = events;
	settle_sort(selection, config);
}

void selection_make(struct selection *selection, struct stat_config *config)
{
	const bool defaults = !config->events;
	struct parsed_budget *budgets = xcalloc(config->nr_budgets, sizeof(*budgets));

	*selection = (struct selection){};
	if (defaults)
		events_append(&config->events, SOFTWARE_DEFAULTS);

	const size_t first_resource = kinperf_events_count(config->events);

	for (enum resource i = 0; config->resources && i < NR_RESOURCES; i++)
		selection->resources[i] = events_find_or_append(
			config->events, resource_event_name(i), "--resources");

	const size_t after_resources = kinperf_events_count(config->events);

	for (size_t i = 0; i < config->nr_budgets; i++)
		budgets[i] = parse_budget(config->events, config->budgets[i]);
	if (config->sort)
		selection->sort = parse_sort(config->events, config->sort);

	const size_t nr_named = kinperf_events_count(config->events);

	if (defaults)
		events_append_new(config->events, HARDWARE_DEFAULTS);
	for (size_t i = 0; i < config->detail && i < ARRAY_SIZE(detail_levels); i++)
		events_append_new(config->events, detail_levels[i]);
	events_exclude(config->events, config->excluded);
	events_apply_rights(config->events);
	selection->events =
		xcalloc(kinperf_events_count(config->events), sizeof(*selection->events));
	while (selection->nr_events < kinperf_events_count(config->events))
		add_event(selection, config->events);
	for (size_t i = 0; i < config->nr_budgets; i++)
		set_budget(&selection->events[budgets[i].event], config->budgets[i],
			   budgets[i].value);
	for (size_t i = 0; i < selection->nr_events; i++) {
		struct selected_event *selected = &selection->events[i];

		selected->is_extra = i >= nr_named;
		selected->is_typed = !defaults && i < first_resource;
		selected->in_block = i >= first_resource && i < after_resources;
		selected->by_default = (selected->in_block || (defaults && !config->detail)) &&
				       !selected->budget_text;
	}
	selection_update(selection, config);
	free(budgets);
}

void selection_free(struct selection *selection)
{
	kinperf_events_free(selection->family_events);
	free(selection->events);
}

bool selected_is_resource(const struct selected_event *selected)
{
	return selected->event.type == KINPERF_TYPE_RESOURCE;
}

bool selected_includes_sleep(const struct selected_event *selected)
{
	return selected_is_resource(selected) &&
	       (selected->event.config == KINPERF_RESOURCE_SLEEP_TIME ||
		selected->event.config == KINPERF_RESOURCE_OFFCPU_TIME);
}

bool selected_is_in_msec(const struct selected_event *selected)
{
	return selected->source != SOURCE_TOOL &&
	       kinperf_event_unit(&selected->event) == KINPERF_UNIT_NANOSECONDS;
}

const char *selected_unit(const struct selected_event *selected)
{
	if (selected_is_in_msec(selected))
		return "msec";
	if (kinperf_event_unit(&selected->event) == KINPERF_UNIT_BYTES)
		return "bytes";
	return selected->source == SOURCE_TOOL ? "ns" : "";
}

long double selected_scale(const struct selected_event *selected, long double count)
{
	return selected_is_in_msec(selected) ? count / NSEC_PER_MSEC : count;
}
