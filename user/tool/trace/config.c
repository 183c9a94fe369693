// SPDX-License-Identifier: GPL-2.0
#include "config.h"

#include <limits.h>

#include "breakdown/breakdown.h"
#include "family/events.h"
#include "family/rings.h"
#include "util/alloc.h"
#include "util/array.h"

#define DEFAULT_EVENTS "task-clock,context-switches,page-faults"
/* Less than any record, so that each is printed when it comes. */
#define EVERY_RECORD 8

enum {
	OPTION_LOG_FD = OPTION_LONG_ONLY,
	OPTION_RESOURCES,
	OPTION_NO_ARGV,
};

static const struct option_spec specs[] = {
	{ 'e', "event", "EVENT,...", "what to count for each task" },
	{ OPTION_RESOURCES, "resources", NULL, "also count its waits, bytes and memory" },
	{ OPTION_NO_ARGV, "no-argv", NULL, NO_ARGV_HELP },
	{ 'j', "json-output", NULL, "print a JSON object a line" },
	{ 'o', "output", "FILE", "save a timeline for Perfetto; lines then need -j or --log-fd" },
	{ OPTION_LOG_FD, "log-fd", "FD", "print the lines to an open fd instead of stderr" },
	{ 'm', "mmap-pages", "PAGES", RING_OPTION_HELP },
	{},
};

static const struct foreign_option foreign[] = {
	{ 's', "summary", "use 'kinperf stat --per-comm'" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[OPTION...] [-p PID | -t TID | -G CGROUP] [--] [COMMAND [ARG...]]",
	.summary =
		"Print the births, execs and exits in a process tree, or save them as a timeline.",
	.foreign = foreign,
};

static void take_option(const struct given_option *option, void *context)
{
	struct trace_config *config = context;

	switch (option->key) {
	case 'e':
		events_append(&config->named_events, option->value);
		break;
	case OPTION_RESOURCES:
		config->wants_resources = true;
		break;
	case OPTION_NO_ARGV:
		config->hides_arguments = true;
		break;
	case 'j':
		config->json = true;
		break;
	case 'o':
		config->path = option->value;
		break;
	case OPTION_LOG_FD:
		config->log_fd = (int)option_number(option, 0, INT_MAX);
		break;
	case 'm':
		config->options.ring_size = ring_size_of(option);
		break;
	}
}

bool trace_prints_lines(const struct trace_config *config)
{
	return config->json || config->log_fd >= 0 || !config->path;
}

/* A timeline has the resources unasked, as far as this machine does. */
static void choose_events(struct trace_config *config)
{
	const bool adds_resources = config->wants_resources ||
				    (config->path && !config->named_events);
	struct kinperf_events *events = must_have(kinperf_events_new());

	if (!config->named_events)
		events_append(&config->named_events, DEFAULT_EVENTS);

	const size_t nr_named = kinperf_events_count(config->named_events);

	for (size_t i = 0; i < nr_named; i++)
		events_copy(events, config->named_events, i);
	if (adds_resources)
		events_append_new(events, RESOURCE_EVENTS);
	for (size_t i = kinperf_events_count(events); i-- > nr_named;) {
		const struct kinperf_event event = events_get(events, i);

		if (!config->wants_resources && kinperf_event_probe(&event, NULL) < 0)
			kinperf_events_remove(events, i);
	}
	events_prepare(events, NULL);
	config->events = events;
}

bool trace_has_added(const struct trace_config *config, const struct kinperf_event *event)
{
	return event->type == KINPERF_TYPE_RESOURCE &&
	       events_find_resource(config->named_events, event->config) < 0;
}

void trace_config_parse(struct trace_config *config, int argc, char **argv)
{
	const struct option_group groups[] = {
		{ specs, take_option, config },
		target_options(&config->target),
	};

	config->log_fd = -1;
	config->options = (struct kinperf_options){
		.flags = KINPERF_CREATE_OWN_COUNTS,
		.records = KINPERF_RECORDS_MEMBER,
	};
	target_finish(&config->target,
		      parse_options(argc, argv, &syntax, groups, ARRAY_SIZE(groups)));
	choose_events(config);
	/* For the peak of a program that an exec ends. */
	if (events_find_resource(config->events, KINPERF_RESOURCE_PEAK_RSS) >= 0)
		config->options.records |= KINPERF_RECORDS_EXEC_COUNTS;

	const bool has_chosen_rings = config->options.ring_size;

	if (!config->hides_arguments)
		invocations_configure(&config->options);
	if (!config->options.ring_size)
		config->options.ring_size = DEFAULT_RING_SIZE;
	if (!has_chosen_rings)
		breakdown_enlarge_rings(&config->options, kinperf_events_count(config->events));
	if (trace_prints_lines(config))
		config->options.watermark = EVERY_RECORD;
	target_shape_family(&config->target, &config->options);
}

void trace_config_free(struct trace_config *config)
{
	kinperf_events_free(config->named_events);
	kinperf_events_free(config->events);
	target_free(&config->target);
}
