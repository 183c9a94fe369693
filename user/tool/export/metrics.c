// SPDX-License-Identifier: GPL-2.0
#include "metrics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "family/events.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/text.h"

enum series {
	PER_TARGET,
	PER_EVENT,
	PER_CLOCK,
	PER_EVENT_BUT_CLOCKS,
};

/* By Prometheus's conventions, the name also gives the type and the unit. */
struct metric {
	const char *name;
	enum series series;
	int figure; /* an enum watch_figure for PER_TARGET, otherwise an enum event_figure */
	const char *help;
};

static const struct metric metrics[] = {
	{ "target_up", PER_TARGET, WATCH_UP, "Whether the target has a living member." },
	{ "members", PER_TARGET, WATCH_MEMBERS, "Living tasks that are counted." },
	{ "births_total", PER_TARGET, WATCH_BIRTHS, "Tasks that were born as members." },
	{ "adopted_tasks_total", PER_TARGET, WATCH_ADOPTED,
	  "Tasks that were already running when found. What they did before is not counted." },
	{ "clock_seconds_total", PER_CLOCK, EVENT_VALUE,
	  "CPU time of members, living and exited." },
	{ "events_total", PER_EVENT_BUT_CLOCKS, EVENT_VALUE,
	  "Events in members, living and exited." },
	{ "enabled_seconds_total", PER_TARGET, WATCH_TIME_ENABLED,
	  "CPU time of members during which each event should have been counted." },
	{ "gap_seconds_total", PER_EVENT, EVENT_GAP,
	  "CPU time of members during which the event was not counted." },
	{ "event_failed", PER_EVENT, EVENT_FAILED,
	  "Whether the event has lost a counter, until the target or the exporter restarts." },
	{ "lost_tasks_total", PER_TARGET, WATCH_LOST_TASKS,
	  "Tasks that could not be recorded at birth, and so are not counted." },
	{ "left_tasks_total", PER_TARGET, WATCH_LEFT_TASKS,
	  "Members that gained privilege by exec, and so are no longer counted." },
	{ "moved_in_tasks_total", PER_TARGET, WATCH_MOVED_IN,
	  "Tasks that were moved into the target's cgroup, and are counted from then on." },
	{ "moved_out_tasks_total", PER_TARGET, WATCH_MOVED_OUT,
	  "Members that were moved out of the target's cgroup, and so are no longer counted." },
	{ "tasks_denied", PER_TARGET, WATCH_DENIED,
	  "Whether the target's cgroup has had a task that the exporter may not measure." },
	{ "missed_seconds_total", PER_TARGET, WATCH_MISSED_TIME,
	  "CPU time that a newly created cgroup used before it was attached, at most." },
	{ "adoption_errors_total", PER_TARGET, WATCH_ADOPTION_ERRORS,
	  "Attempts to attach the target that failed, wholly or in part." },
};

static void print_heading(FILE *file, const char *name, const char *help)
{
	fprintf(file, "# HELP kinperf_%s %s\n# TYPE kinperf_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

/* @value is valid UTF-8. */
static void print_label(FILE *file, const char *label, const char *value)
{
	fputs(label, file);
	fputs("=\"", file);
	while (*value) {
		const size_t plain = strcspn(value, "\\\"\n");

		fwrite(value, 1, plain, file);
		value += plain;
		if (!*value)
			break;
		fputc('\\', file);
		fputc(*value == '\n' ? 'n' : *value, file);
		value++;
	}
	fputc('"', file);
}

static void print_event_label(FILE *file, const char *label, const char *event)
{
	char *value = text_as_utf8(event);

	print_label(file, label, value);
	free(value);
}

/* @event may be NULL. */
static void print_sample(FILE *file, const struct metric *metric, const char *target,
			 const char *event, uint64_t value)
{
	fprintf(file, "kinperf_%s{", metric->name);
	print_label(file, "target", target);
	if (event)
		print_event_label(file, ",event", event);
	if (strstr(metric->name, "_seconds"))
		fprintf(file, "} %" PRIu64 ".%09" PRIu64 "\n", value / NSEC_PER_SEC,
			value % NSEC_PER_SEC);
	else
		fprintf(file, "} %" PRIu64 "\n", value);
}

static void print_target(FILE *file, const struct metric *metric, const struct watch *watch,
			 const struct reading *reading)
{
	if (metric->series == PER_TARGET) {
		print_sample(file, metric, watch->name, NULL, reading->figures[metric->figure]);
		return;
	}
	for (size_t i = 0; i < kinperf_events_count(watch->events); i++) {
		const bool is_clock = events_is_clock(watch->events, i);

		if (metric->series == PER_EVENT || is_clock == (metric->series == PER_CLOCK))
			print_sample(file, metric, watch->name,
				     kinperf_events_name(watch->events, i),
				     reading->events[i][metric->figure]);
	}
}

static void print_support(FILE *file, const struct kinperf_events *events, bool supported)
{
	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		fputs("kinperf_event_supported{", file);
		print_event_label(file, "event", kinperf_events_name(events, i));
		fprintf(file, "} %d\n", supported);
	}
}

void metrics_print(FILE *file, const struct exporter *exporter)
{
	struct reading **readings = xcalloc(exporter->nr_watches, sizeof(struct reading *));

	for (size_t i = 0; i < exporter->nr_watches; i++)
		readings[i] = watch_read(&exporter->watches[i]);
	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		print_heading(file, metric->name, metric->help);
		for (size_t i = 0; i < exporter->nr_watches; i++)
			print_target(file, metric, &exporter->watches[i], readings[i]);
	}
	print_heading(file, "event_supported", "Whether this machine can count the event.");
	print_support(file, exporter->events, true);
	print_support(file, exporter->unsupported, false);

	for (size_t i = 0; i < exporter->nr_watches; i++)
		free(readings[i]);
	free(readings);
}
