// SPDX-License-Identifier: GPL-2.0
#include "collect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "rows.h"
#include "usage.h"

/* With -A, the name for what cannot be split. */
#define NO_CPU_LABEL "(none)"

struct collector {
	const struct stat_config *config;
	const struct selection *selection;
	const struct run *run;
	size_t nr_cpus; /* 0 without -A */
	struct breakdown *breakdown;
	struct reading current;
	struct reading *previous; /* for each CPU, then for the family */
	uint64_t previous_elapsed;
};

struct collector *collector_new(const struct stat_config *config, const struct selection *selection,
				const struct run *run)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	*collector = (struct collector){
		.config = config,
		.selection = selection,
		.run = run,
		.nr_cpus = config->split == SPLIT_CPU ? kinperf_layout(run->family)->nr_cpus : 0,
		.current = reading_new(run->family),
	};
	collector->previous = xcalloc(collector->nr_cpus + 1, sizeof(struct reading));
	for (size_t i = 0; i <= collector->nr_cpus; i++)
		collector->previous[i] = reading_new(run->family);
	if (config_has_breakdown(config))
		collector->breakdown = rows_new_breakdown(config, run);
	return collector;
}

void collector_free(struct collector *collector)
{
	breakdown_free(collector->breakdown);
	for (size_t i = 0; i <= collector->nr_cpus; i++)
		reading_free(&collector->previous[i]);
	free(collector->previous);
	reading_free(&collector->current);
	free(collector);
}

void collector_feed(struct collector *collector)
{
	if (collector->breakdown)
		breakdown_feed(collector->breakdown);
}

/* Fill @part with what @now adds to @before. A level is taken as it is. */
static void fill_difference(const struct collector *collector, const struct sheet *sheet,
			    struct part *part, const struct reading *now,
			    const struct reading *before)
{
	for (size_t i = 0; i < sheet->selection->nr_events; i++) {
		const struct selected_event *selected = &sheet->selection->events[i];
		struct figure *figure = &part->figures[i];

		if (selected->source == SOURCE_UNSUPPORTED)
			figure->state = FIGURE_NOT_SUPPORTED;
		if (selected->source != SOURCE_FAMILY)
			continue;

		const size_t index = selected->index;
		const struct kinperf_total *last = &now->totals[index],
					   *first = &before->totals[index];
		const bool is_level = kinperf_event_is_level(&selected->event);
		const struct tally tally = {
			.value = last->value - (is_level ? 0 : first->value),
			.time_running = last->time_running - first->time_running,
			.turn_time = now->turn_times[index] - before->turn_times[index],
		};

		figure_fill(figure, tally, now->time_enabled - before->time_enabled,
			    config_scales(collector->config));
		/* Idle members did count nothing. A disabled family did not count. */
		if (!figure->time_enabled && sheet->elapsed.value <= 0 &&
		    (is_level || !tally.value))
			figure->state = FIGURE_NOT_COUNTED;
	}
}

/* Fill @part with what the current reading adds to @previous, which then becomes that reading. */
static void fill_from_reading(struct collector *collector, const struct sheet *sheet,
			      struct part *part, struct reading *previous)
{
	const struct reading current = collector->current;

	fill_difference(collector, sheet, part, &current, previous);
	collector->current = *previous;
	*previous = current;
}

/* The event holds the peak of the whole run. */
static void fill_interval_peak(const struct collector *collector, struct sheet *sheet)
{
	bool taken = false;
	uint64_t peak = 0;

	for (size_t i = 0; i < sheet->selection->nr_events; i++) {
		const struct selected_event *selected = &sheet->selection->events[i];

		if (selected->source != SOURCE_FAMILY || !selected_is_resource(selected) ||
		    selected->event.config != KINPERF_RESOURCE_PEAK_RSS)
			continue;

		const int result = taken ? 0 : kinperf_take_peak(collector->run->family, &peak);

		if (result < 0)
			die("cannot read the interval's peak: %s; see 'dmesg' for the cause",
			    strerror(-result));
		taken = true;
		sheet->whole.figures[i].count.value = peak;
	}
}

static void fill_tool_events(const struct sheet *sheet, struct part *part)
{
	const struct mean *const times[] = {
		[KINPERF_TOOL_DURATION_TIME] = &sheet->elapsed,
		[KINPERF_TOOL_USER_TIME] = sheet->has_usage ? &sheet->user_time : NULL,
		[KINPERF_TOOL_SYSTEM_TIME] = sheet->has_usage ? &sheet->system_time : NULL,
	};

	for (size_t i = 0; i < sheet->selection->nr_events; i++) {
		const struct selected_event *selected = &sheet->selection->events[i];
		struct figure *figure = &part->figures[i];

		if (selected->source != SOURCE_TOOL)
			continue;

		const struct mean *time = times[selected->event.config];

		figure->state = time ? FIGURE_COUNTED : FIGURE_NOT_COUNTED;
		figure->count.value = time ? time->value : 0;
		figure->time_running = figure->time_enabled = (uint64_t)figure->count.value;
	}
}

/* The kernel removes this directory while the CPU is offline. */
static bool cpu_is_online(size_t cpu)
{
	char *path = xasprintf("/sys/devices/system/cpu/cpu%zu/topology", cpu);
	const bool online = !access(path, F_OK);

	free(path);
	return online;
}

/*
 * A level belongs to no CPU, and neither does a wait that is under way. A CPU gets the whole of a
 * wait when that ends, perhaps many intervals after it began, so intervals do not split waits.
 */
static void fill_no_cpu(const struct collector *collector, struct sheet *sheet, size_t index)
{
	const struct selected_event *selected = &sheet->selection->events[index];
	const bool is_wait = kinperf_event_is_wait(&selected->event);
	struct figure *rest = &sheet->parts[collector->nr_cpus].figures[index];

	if (!is_wait && !kinperf_event_is_level(&selected->event))
		return;
	*rest = sheet->whole.figures[index];
	for (size_t cpu = 0; cpu < collector->nr_cpus; cpu++) {
		struct figure *figure = &sheet->parts[cpu].figures[index];

		if (is_wait && !collector->config->interval_ns)
			rest->count.value = fmaxl(rest->count.value - figure->count.value, 0);
		else
			*figure = (struct figure){ .state = FIGURE_ABSENT };
	}
}

static void fill_cpus(struct collector *collector, struct sheet *sheet)
{
	for (size_t cpu = 0; cpu < collector->nr_cpus; cpu++) {
		struct reading *current = &collector->current;

		reading_take_cpu(current, collector->run->family, cpu);
		sheet->parts[cpu].hidden = cpu && !current->time_enabled && !cpu_is_online(cpu);
		fill_from_reading(collector, sheet, &sheet->parts[cpu], &collector->previous[cpu]);
	}
	sheet->parts[collector->nr_cpus].label = xstrdup(NO_CPU_LABEL);
	for (size_t i = 0; i < sheet->selection->nr_events; i++)
		fill_no_cpu(collector, sheet, i);
	/* Where perf puts them. */
	fill_tool_events(sheet, &sheet->parts[0]);
}

static struct breakdown_table *take_table(const struct collector *collector)
{
	breakdown_update(collector->breakdown, &collector->current);
	breakdown_warn_of_losses(collector->breakdown);
	return rows_take(collector->breakdown, collector->config, collector->selection);
}

static void fill_times_and_tasks(struct collector *collector, struct sheet *sheet, uint64_t now,
				 uint64_t elapsed)
{
	const struct run *run = collector->run;
	const uint64_t start = run->start_ns + run->target->delay_ns;
	const struct kinperf_status status = family_status(run->family);

	sheet->timestamp = MAX(now, start) - start;
	sheet->elapsed.value = elapsed - collector->previous_elapsed;
	collector->previous_elapsed = elapsed;

	sheet->tasks_lost = status.lost_tasks;
	sheet->has_members = status.members;
	if (collector->config->interval_ns)
		return;

	/* The rest is for the footer, and so the run is over. */
	usage_fill(sheet, run, collector->current.time_enabled);
	sheet->wait_status = run->wait_status;
	sheet->was_paused = run->was_paused;
	sheet->adopted.value = run->meter.tasks.adopted;
	sheet->born.value = run->meter.tasks.born;
	sheet->moved_in.value = run->meter.tasks.moved_in;
	sheet->moved_out.value = run->meter.tasks.moved_out;
	sheet->peak_members.value = run->meter.tasks.peak_members;
}

struct sheet *collector_take(struct collector *collector)
{
	const struct run *run = collector->run;
	const uint64_t now = run->end_ns ?: now_ns();
	const uint64_t elapsed = meter_elapsed(&run->meter);

	reading_take(&collector->current, run->family);

	struct breakdown_table *table = collector->breakdown ? take_table(collector) : NULL;
	const size_t nr_cpu_parts = collector->nr_cpus ? collector->nr_cpus + 1 : 0;
	struct sheet *sheet =
		sheet_new(collector->selection, table ? table->nr_rows : nr_cpu_parts);

	fill_times_and_tasks(collector, sheet, now, elapsed);
	fill_from_reading(collector, sheet, &sheet->whole,
			  &collector->previous[collector->nr_cpus]);
	if (collector->config->interval_ns)
		fill_interval_peak(collector, sheet);
	fill_tool_events(sheet, &sheet->whole);
	if (table) {
		rows_fill(sheet, table, collector->config);
		breakdown_table_free(table);
	} else if (collector->nr_cpus) {
		fill_cpus(collector, sheet);
	}
	return sheet;
}

struct sheet *collector_sum_intervals(const struct collector *collector)
{
	const struct run *run = collector->run;
	struct sheet *sheet = sheet_new(collector->selection, 0);
	struct reading start = reading_new(run->family);

	sheet->elapsed.value = collector->previous_elapsed;
	sheet->born.value = run->meter.tasks.born;
	sheet->tasks_lost = family_status(run->family).lost_tasks;
	fill_difference(collector, sheet, &sheet->whole, &collector->previous[collector->nr_cpus],
			&start);
	fill_tool_events(sheet, &sheet->whole);
	reading_free(&start);
	return sheet;
}
