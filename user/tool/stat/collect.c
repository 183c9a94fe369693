// SPDX-License-Identifier: GPL-2.0
#include "collect.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "breakdown/breakdown.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "usage.h"

/* The totals of the family or of one CPU. */
struct reading {
	struct kinperf_total *totals;
	uint64_t time_enabled;
};

struct collector {
	const struct stat_config *config;
	const struct selection *selection;
	const struct run *run;
	size_t nr_family_events;
	size_t nr_cpus; /* 0 without -A */
	struct breakdown *breakdown;
	struct reading current;
	struct reading *previous; /* for each CPU, then for the family */
	uint64_t previous_elapsed;
};

static const enum breakdown_view views[] = {
	[SPLIT_COMM] = BREAKDOWN_COMM,
	[SPLIT_PROCESS] = BREAKDOWN_PROCESS,
	[SPLIT_THREAD] = BREAKDOWN_THREAD,
	[SPLIT_TREE] = BREAKDOWN_TREE,
};

static enum breakdown_keep what_to_keep(const struct stat_config *config)
{
	if (config->split == SPLIT_COMM)
		return BREAKDOWN_KEEP_NAMES;
	return config->interval_ns ? BREAKDOWN_KEEP_INTERVAL : BREAKDOWN_KEEP_ALL;
}

struct collector *collector_new(const struct stat_config *config, const struct selection *selection,
				const struct run *run)
{
	const size_t nr_events = kinperf_nr_events(run->family);
	struct collector *collector = xcalloc(1, sizeof(*collector));

	*collector = (struct collector){
		.config = config,
		.selection = selection,
		.run = run,
		.nr_family_events = nr_events,
		.nr_cpus = config->split == SPLIT_CPU ? kinperf_layout(run->family)->nr_cpus : 0,
		.current.totals = xcalloc(nr_events, sizeof(struct kinperf_total)),
	};
	collector->previous = xcalloc(collector->nr_cpus + 1, sizeof(struct reading));
	for (size_t i = 0; i <= collector->nr_cpus; i++)
		collector->previous[i].totals = xcalloc(nr_events, sizeof(struct kinperf_total));
	if (config_has_breakdown(config))
		collector->breakdown = breakdown_new(run, what_to_keep(config));
	return collector;
}

void collector_free(struct collector *collector)
{
	breakdown_free(collector->breakdown);
	for (size_t i = 0; i <= collector->nr_cpus; i++)
		free(collector->previous[i].totals);
	free(collector->previous);
	free(collector->current.totals);
	free(collector);
}

void collector_feed(struct collector *collector)
{
	if (collector->breakdown)
		breakdown_feed(collector->breakdown);
}

/* Fill @part with what the current reading adds to @previous, which then becomes that reading. */
static void fill_from_reading(struct collector *collector, const struct sheet *sheet,
			      struct part *part, struct reading *previous)
{
	const struct reading current = collector->current;

	for (size_t i = 0; i < collector->selection->nr_events; i++) {
		const struct selected_event *selected = &collector->selection->events[i];
		struct figure *figure = &part->figures[i];

		if (selected->source == SOURCE_UNSUPPORTED)
			figure->state = FIGURE_NOT_SUPPORTED;
		if (selected->source != SOURCE_FAMILY)
			continue;

		const struct kinperf_total *now = &current.totals[selected->index];
		const struct kinperf_total *before = &previous->totals[selected->index];

		figure->count.value = now->value - before->value;
		figure->time_running = now->time_running - before->time_running;
		figure->time_enabled = current.time_enabled - previous->time_enabled;

		/* Idle members did count nothing. A failed or disabled event did not count. */
		const bool missed = figure->time_enabled ? !figure->time_running :
							   sheet->elapsed.value <= 0;

		figure->state = missed && now->value == before->value ? FIGURE_NOT_COUNTED :
									FIGURE_COUNTED;
	}
	collector->current = *previous;
	*previous = current;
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

static void fill_cpus(struct collector *collector, struct sheet *sheet)
{
	for (size_t cpu = 0; cpu < collector->nr_cpus; cpu++) {
		struct reading *current = &collector->current;

		/* After a failure it gives the partial totals, and their times say so. */
		kinperf_read_cpu(collector->run->family, cpu, current->totals,
				 &current->time_enabled);
		sheet->parts[cpu].hidden = cpu && !current->time_enabled && !cpu_is_online(cpu);
		fill_from_reading(collector, sheet, &sheet->parts[cpu], &collector->previous[cpu]);
	}
	/* Where perf puts them. */
	fill_tool_events(sheet, &sheet->parts[0]);
}

static void fill_row(const struct collector *collector, const struct sheet *sheet,
		     struct part *part, const struct breakdown_row *row)
{
	const uint64_t time_enabled = row->own[collector->nr_family_events];

	part->label = row->id ? xasprintf("%s-%u", row->name, row->id) : xstrdup(row->name);
	part->depth = row->depth;
	part->merged = row->merged;
	for (size_t i = 0; i < collector->selection->nr_events; i++) {
		const struct selected_event *selected = &collector->selection->events[i];
		const struct figure *whole = &sheet->whole.figures[i];
		struct figure *figure = &part->figures[i];

		if (selected->source != SOURCE_TOOL)
			figure->state = whole->state;
		if (selected->source != SOURCE_FAMILY)
			continue;
		figure->count.value = row->own[selected->index];
		figure->inclusive = row->inclusive[selected->index];
		figure->time_enabled = time_enabled;
		/* Gaps are not kept by task, so each row is marked with the family's share. */
		figure->time_running =
			(uint64_t)((long double)time_enabled * figure_share(whole) / 100);
		if (figure_is_whole(whole))
			figure->time_running = time_enabled;
	}
}

static void fill_rows(const struct collector *collector, struct sheet *sheet,
		      const struct breakdown_table *table)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		fill_row(collector, sheet, &sheet->parts[i], &table->rows[i]);
	/* The rows were read a moment later than the family, and must add up to what is shown. */
	for (size_t i = 0; i < collector->selection->nr_events; i++)
		if (collector->selection->events[i].source == SOURCE_FAMILY)
			sheet->whole.figures[i].count.value =
				table->total[collector->selection->events[i].index];
}

static struct breakdown_table *take_table(const struct collector *collector)
{
	const struct stat_config *config = collector->config;

	breakdown_update(collector->breakdown, collector->current.totals,
			 collector->current.time_enabled);
	breakdown_warn_of_losses(collector->breakdown);
	return breakdown_table_new(collector->breakdown, views[config->split],
				   config->interval_ns ? BREAKDOWN_INTERVAL : BREAKDOWN_RUN);
}

static void fill_summary(struct collector *collector, struct sheet *sheet, uint64_t now,
			 uint64_t elapsed)
{
	const struct run *run = collector->run;
	const uint64_t start = run->start_ns + run->target->delay_ns;
	const struct kinperf_status status = family_status(run->family);

	sheet->timestamp = MAX(now, start) - start;
	sheet->elapsed.value = elapsed - collector->previous_elapsed;
	collector->previous_elapsed = elapsed;

	sheet->tasks_lost = status.lost_tasks;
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

	family_read_totals(run->family, collector->current.totals,
			   &collector->current.time_enabled);

	struct breakdown_table *table = collector->breakdown ? take_table(collector) : NULL;
	struct sheet *sheet =
		sheet_new(collector->selection, table ? table->nr_rows : collector->nr_cpus);

	fill_summary(collector, sheet, now, elapsed);
	fill_from_reading(collector, sheet, &sheet->whole,
			  &collector->previous[collector->nr_cpus]);
	fill_tool_events(sheet, &sheet->whole);
	if (table) {
		fill_rows(collector, sheet, table);
		breakdown_table_free(table);
	} else if (collector->nr_cpus) {
		fill_cpus(collector, sheet);
	}
	return sheet;
}
