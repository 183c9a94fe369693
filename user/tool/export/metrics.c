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
	PER_PLAIN_EVENT, /* neither a clock nor a resource */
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
	{ "events_total", PER_PLAIN_EVENT, EVENT_VALUE, "Events in members, living and exited." },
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

/* A metric of resources. It is served only if one of them is counted. */
struct resource_metric {
	const char *name;
	const char *help;
	struct resource_series {
		enum kinperf_resource resource;
		const char *label; /* ready to follow the target's; NULL ends the list */
	} series[4];
};

static const struct resource_metric resource_metrics[] = {
	{ "cpu_seconds_total",
	  "CPU time of members, living and exited, by mode.",
	  { { KINPERF_RESOURCE_USER_CLOCK, ",mode=\"user\"" },
	    { KINPERF_RESOURCE_SYSTEM_CLOCK, ",mode=\"system\"" } } },
	{ "wait_seconds_total",
	  "Time that members have spent off the CPU, by what they waited for.",
	  { { KINPERF_RESOURCE_RUNQUEUE_TIME, ",state=\"runqueue\"" },
	    { KINPERF_RESOURCE_IOWAIT_TIME, ",state=\"iowait\"" },
	    { KINPERF_RESOURCE_SLEEP_TIME, ",state=\"sleep\"" } } },
	{ "offcpu_seconds_total",
	  "Time that members have spent off the CPU, for any reason.",
	  { { KINPERF_RESOURCE_OFFCPU_TIME, "" } } },
	{ "read_bytes_total",
	  "Bytes that members have read through system calls.",
	  { { KINPERF_RESOURCE_READ_BYTES, "" } } },
	{ "written_bytes_total",
	  "Bytes that members have written through system calls.",
	  { { KINPERF_RESOURCE_WRITE_BYTES, "" } } },
	{ "disk_read_bytes_total",
	  "Bytes that members have read from storage.",
	  { { KINPERF_RESOURCE_DISK_READ_BYTES, "" } } },
	{ "disk_written_bytes_total",
	  "Bytes that members have made dirty, or written straight to storage.",
	  { { KINPERF_RESOURCE_DISK_WRITE_BYTES, "" } } },
	{ "resident_memory_bytes",
	  "The resident sizes of the members' address spaces, added up. A shared page is in each.",
	  { { KINPERF_RESOURCE_RSS, "" } } },
	{ "peak_resident_memory_bytes",
	  "The most resident memory that members have had at once, since the exporter started.",
	  { { KINPERF_RESOURCE_PEAK_RSS, "" } } },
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

/* More labels may follow, and then end_sample(). */
static void begin_sample(FILE *file, const char *name, const struct watch *watch)
{
	fprintf(file, "kinperf_%s{", name);
	print_label(file, "target", watch->name);
}

static void end_sample(FILE *file, const char *name, uint64_t value)
{
	if (strstr(name, "_seconds"))
		fprintf(file, "} %" PRIu64 ".%09" PRIu64 "\n", value / NSEC_PER_SEC,
			value % NSEC_PER_SEC);
	else
		fprintf(file, "} %" PRIu64 "\n", value);
}

static bool has_series(const struct metric *metric, const struct kinperf_event *event)
{
	if (metric->series == PER_CLOCK)
		return kinperf_event_is_clock(event);
	if (metric->series == PER_PLAIN_EVENT)
		return !kinperf_event_is_clock(event) && event->type != KINPERF_TYPE_RESOURCE;
	return true;
}

static void print_target(FILE *file, const struct metric *metric, const struct watch *watch,
			 const struct watch_reading *reading)
{
	if (metric->series == PER_TARGET) {
		begin_sample(file, metric->name, watch);
		end_sample(file, metric->name, reading->figures[metric->figure]);
		return;
	}
	for (size_t i = 0; i < kinperf_events_count(watch->events); i++) {
		const struct kinperf_event event = events_get(watch->events, i);

		if (!has_series(metric, &event))
			continue;
		begin_sample(file, metric->name, watch);
		print_event_label(file, ",event", kinperf_events_name(watch->events, i));
		end_sample(file, metric->name, reading->events[i][metric->figure]);
	}
}

static void print_resources(FILE *file, const struct resource_metric *metric,
			    const struct exporter *exporter, struct watch_reading *const *readings)
{
	bool has_heading = false;

	for (const struct resource_series *series = metric->series; series->label; series++) {
		const ssize_t event = events_find_resource(exporter->events, series->resource);

		if (event < 0)
			continue;
		if (!has_heading)
			print_heading(file, metric->name, metric->help);
		has_heading = true;
		for (size_t i = 0; i < exporter->nr_watches; i++) {
			begin_sample(file, metric->name, &exporter->watches[i]);
			fputs(series->label, file);
			end_sample(file, metric->name, readings[i]->events[event][EVENT_VALUE]);
		}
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
	struct watch_reading **readings =
		xcalloc(exporter->nr_watches, sizeof(struct watch_reading *));

	for (size_t i = 0; i < exporter->nr_watches; i++)
		readings[i] = watch_read(&exporter->watches[i]);
	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		print_heading(file, metric->name, metric->help);
		for (size_t i = 0; i < exporter->nr_watches; i++)
			print_target(file, metric, &exporter->watches[i], readings[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(resource_metrics); i++)
		print_resources(file, &resource_metrics[i], exporter, readings);
	print_heading(file, "event_supported", "Whether this machine can count the event.");
	print_support(file, exporter->events, true);
	print_support(file, exporter->unsupported, false);

	for (size_t i = 0; i < exporter->nr_watches; i++)
		free(readings[i]);
	free(readings);
}
