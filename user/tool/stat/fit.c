// SPDX-License-Identifier: GPL-2.0
/* Only the PMU's driver knows what exists and fits, so the real family is asked for first. */
#include "fit.h"

#include <errno.h>
#include <stdlib.h>

#include "family/events.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"
#include "rows.h"

/* The first of the family's events from @selected on, or NULL. */
static struct selected_event *next_in_family(const struct selection *selection,
					     struct selected_event *selected)
{
	for (; selected < selection->events + selection->nr_events; selected++)
		if (selected->source == SOURCE_FAMILY)
			return selected;
	return NULL;
}

#define for_each_in_family(selected, selection)                                                \
	for (struct selected_event *selected = next_in_family(selection, (selection)->events); \
	     selected; selected = next_in_family(selection, selected + 1))

/* What rules out turns, for a message; or NULL. */
static const char *obstacle_to_turns(const struct selection *selection)
{
	if (!(module_info()->features & KINPERF_FEATURE_SHARING))
		return "the loaded module is too old for that; load this release's module";
	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct selected_event *selected = &selection->events[i];

		if (!event_is_hardware(&selected->event))
			continue;
		if (selected->is_pinned)
			return "one of them has :D";
		if (selected->budget_text)
			return "--limit needs an exact count of one of them";
	}
	return NULL;
}

static bool wants_turns(const struct selection *selection, const struct stat_config *config)
{
	bool has_hardware = false, has_extras = false;

	for_each_in_family(selected, selection) {
		has_hardware |= event_is_hardware(&selected->event);
		has_extras |= selected->is_extra;
	}
	/* Scripts rely on the extras being exact. */
	if (has_extras && config->format != FORMAT_TABLE && config->scaling != SCALING_ON &&
	    !selection->needs_turns)
		return false;
	return has_hardware && !obstacle_to_turns(selection);
}

static struct selected_event *at_fault(const struct selection *selection,
				       const struct kinperf_error *error)
{
	for_each_in_family(selected, selection) {
		if (error->refusal.event >= 0 && selected->index == (size_t)error->refusal.event)
			return selected;
	}
	return NULL;
}

static bool is_cycles(const struct kinperf_event *event)
{
	return event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES;
}

struct fitting {
	struct selection *selection;
	const struct stat_config *config;
	bool has_pmu; /* false until that is known */
	char *left_out; /* the extras that did not fit, or NULL */
};

/* After the extra @refused has turned out not to exist. Every PMU has cycles. */
static bool machine_has_pmu(const struct selection *selection, const struct selected_event *refused)
{
	const struct kinperf_event cycles = {
		.size = sizeof(cycles),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.flags = KINPERF_EVENT_EXCLUDE_KERNEL,
	};

	if (is_cycles(&refused->event))
		return false;
	for_each_in_family(selected, selection) {
		if (selected < refused && is_cycles(&selected->event))
			return true;
	}

	const int verdict = kinperf_event_probe_shared(&cycles, NULL);

	return verdict != -ENOENT && verdict != -EOPNOTSUPP;
}

static void drop_missing_extra(struct fitting *fitting, struct selected_event *refused)
{
	fitting->has_pmu = fitting->has_pmu || machine_has_pmu(fitting->selection, refused);
	if (fitting->has_pmu) {
		refused->source = SOURCE_UNSUPPORTED;
		return;
	}
	/* Only those that -d asked for keep a line. */
	for_each_in_family(selected, fitting->selection) {
		if (selected->is_extra)
			selected->source = selected->event.type == PERF_TYPE_HARDWARE ?
						   SOURCE_LEFT_OUT :
						   SOURCE_UNSUPPORTED;
	}
	if (fitting->config->detail)
		print_note(
			"-d needs hardware counters, and this machine has none; see 'kinperf doctor'");
}

/* Returns whether there was one: @refused if that is an extra, and otherwise the last. */
static bool leave_out_extra(struct fitting *fitting, struct selected_event *refused)
{
	struct selected_event *extra = NULL;

	for_each_in_family(selected, fitting->selection) {
		if (selected->is_extra && (!extra || extra != refused))
			extra = selected;
	}
	if (!extra)
		return false;

	char *longer = xasprintf("%s%s%s", fitting->left_out ?: "", fitting->left_out ? ", " : "",
				 extra->name);

	free(fitting->left_out);
	fitting->left_out = longer;
	extra->source = SOURCE_LEFT_OUT;
	return true;
}

/* Returns whether it found something to change. */
static bool adapt(struct fitting *fitting, const struct kinperf_error *error)
{
	struct selection *selection = fitting->selection;
	struct selected_event *refused = at_fault(selection, error);

	if (error->code == EDQUOT)
		return (error->refusal.limit == KINPERF_LIMIT_COUNTERS ||
			error->refusal.limit == KINPERF_LIMIT_FAMILY_EVENTS) &&
		       leave_out_extra(fitting, refused);
	if (!refused)
		return false;
	if (error->code == ENOSPC && refused->is_extra)
		return leave_out_extra(fitting, refused);
	if (error->code == ENOSPC && !wants_turns(selection, fitting->config)) {
		selection->needs_turns = true;
		return wants_turns(selection, fitting->config);
	}
	if (refused->is_extra && (error->code == ENOENT || error->code == EOPNOTSUPP))
		drop_missing_extra(fitting, refused);
	else if (events_warn_if_unsupported(refused->name, error))
		refused->source = SOURCE_UNSUPPORTED;
	return refused->source != SOURCE_FAMILY;
}

static void note_left_out(const struct fitting *fitting)
{
	const bool turns_would_help = !wants_turns(fitting->selection, fitting->config) &&
				      !obstacle_to_turns(fitting->selection);

	print_note("no counter is free for %s; to count those, %sname them with -e in a run of "
		   "their own, or stop what else is using the counters",
		   fitting->left_out,
		   turns_would_help ? "add --scale so that they take turns, " : "");
}

static _Noreturn void give_up(const struct selection *selection, const struct kinperf_error *error)
{
	const char *obstacle = obstacle_to_turns(selection);

	if (error->code == ENOSPC && obstacle)
		print_note("the hardware events cannot take turns, since %s", obstacle);
	family_give_up(error);
}

static struct kinperf_family *try_create(const struct fitting *fitting,
					 struct kinperf_options options,
					 struct kinperf_error *error)
{
	const struct kinperf_events *events = fitting->selection->family_events;

	if (wants_turns(fitting->selection, fitting->config))
		options.flags |= KINPERF_CREATE_SHARE_PMU;
	if (config_has_breakdown(fitting->config) && !fitting->config->ring_size)
		breakdown_enlarge_rings(&options, kinperf_events_count(events));
	return family_try(events, &options, error);
}

struct kinperf_family *fit_create_family(struct selection *selection,
					 const struct stat_config *config)
{
	struct fitting fitting = { .selection = selection, .config = config };
	struct kinperf_options options = { .ring_size = config->ring_size };
	struct kinperf_family *family;
	struct kinperf_error error;

	target_shape_family(&config->target, &options);
	if (config_has_breakdown(config))
		rows_shape_family(config, &options);
	while (!(family = try_create(&fitting, options, &error))) {
		if (selection->is_settled || !adapt(&fitting, &error))
			give_up(selection, &error);
		selection_update(selection, config);
	}
	selection->is_settled = true;
	if (fitting.left_out)
		note_left_out(&fitting);
	free(fitting.left_out);
	return family;
}
