// SPDX-License-Identifier: GPL-2.0
/*
 * A row may be missing from some runs. It spent nothing in those, so they count as zeros, and the
 * rows still add up to the total. It had no size in them either, so its levels leave them out.
 */
#include "average.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/compare.h"

/* Welford's update, which stays accurate when the runs hardly differ. */
static void add_to_mean(struct mean *mean, const struct mean *run, uint64_t nr_runs)
{
	const long double distance = run->value - mean->value;

	mean->value += distance / nr_runs;
	mean->squares += distance * (run->value - mean->value);
}

static void add_figure(struct figure *mean, const struct figure *run, uint64_t nr_runs)
{
	mean->nr_unknown += run->nr_unknown;
	if (!run->nr_unknown)
		add_to_mean(&mean->count, &run->count, nr_runs - mean->nr_unknown);
	mean->is_estimate |= run->is_estimate;
	mean->time_running += run->time_running;
	mean->turn_time += run->turn_time;
	mean->time_enabled += run->time_enabled;
	if (run->state == FIGURE_COUNTED)
		mean->state = FIGURE_COUNTED;
}

static void add_part(const struct sheet *sheet, struct part *mean, const struct part *run)
{
	const uint64_t nr_runs = ++mean->nr_runs;

	mean->hidden &= run->hidden;
	add_to_mean(&mean->merged, &run->merged, nr_runs);
	add_to_mean(&mean->wall, &run->wall, nr_runs);
	add_to_mean(&mean->with_children, &run->with_children, nr_runs);
	add_to_mean(&mean->weight, &run->weight, nr_runs);
	for (size_t i = 0; i < sheet->selection->nr_events; i++)
		add_figure(&mean->figures[i], &run->figures[i], nr_runs);
}

static int compare_names(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	if (a->lost != b->lost)
		return a->lost - b->lost;
	return strcmp(a->label, b->label) ?: command_line_compare(a->command, b->command);
}

static void add_rows(struct sheet *mean, struct sheet *run)
{
	const size_t nr_known = mean->nr_parts;

	mean->parts = xreallocarray(mean->parts, nr_known + run->nr_parts + 1, sizeof(struct part));
	qsort(mean->parts, nr_known, sizeof(struct part), compare_names);
	for (struct part *row = run->parts; row < run->parts + run->nr_parts; row++) {
		struct part *known =
			bsearch(row, mean->parts, nr_known, sizeof(struct part), compare_names);

		if (known) {
			add_part(mean, known, row);
		} else {
			mean->parts[mean->nr_parts++] = *row;
			*row = (struct part){};
		}
	}
}

void average_add(struct sheet *mean, struct sheet *run, const struct stat_config *config)
{
	const uint64_t nr_runs = ++mean->nr_runs;

	add_part(mean, &mean->whole, &run->whole);
	if (config_splits_by_name(config))
		add_rows(mean, run);
	else
		for (size_t i = 0; i < mean->nr_parts; i++)
			add_part(mean, &mean->parts[i], &run->parts[i]);
	mean->tasks_lost |= run->tasks_lost;
	mean->has_members |= run->has_members;
	add_to_mean(&mean->elapsed, &run->elapsed, nr_runs);
	add_to_mean(&mean->adopted, &run->adopted, nr_runs);
	add_to_mean(&mean->born, &run->born, nr_runs);
	add_to_mean(&mean->moved_in, &run->moved_in, nr_runs);
	add_to_mean(&mean->moved_out, &run->moved_out, nr_runs);
	add_to_mean(&mean->peak_members, &run->peak_members, nr_runs);
}

/* From the mean of @nr_present runs to that of @nr_runs, of which the others are 0. */
static void add_zeros(struct mean *mean, uint64_t nr_present, uint64_t nr_runs)
{
	const long double share = (long double)nr_present / nr_runs;

	mean->squares += mean->value * mean->value * share * (nr_runs - nr_present);
	mean->value *= share;
}

static bool is_sorted_by_level(const struct selection *selection)
{
	return selection->sort != SORT_BY_NOTHING && selection->sort != SORT_BY_WALL &&
	       kinperf_event_is_level(&selection->events[selection->sort].event);
}

static void add_absences(const struct sheet *sheet, struct part *row)
{
	add_zeros(&row->merged, row->nr_runs, sheet->nr_runs);
	add_zeros(&row->wall, row->nr_runs, sheet->nr_runs);
	add_zeros(&row->with_children, row->nr_runs, sheet->nr_runs);
	if (!is_sorted_by_level(sheet->selection))
		add_zeros(&row->weight, row->nr_runs, sheet->nr_runs);
	for (size_t i = 0; i < sheet->selection->nr_events; i++)
		if (!kinperf_event_is_level(&sheet->selection->events[i].event))
			add_zeros(&row->figures[i].count, row->nr_runs, sheet->nr_runs);
}

/* The mean of its weights has a 0 for each run in which it had no turn. */
static void weigh_estimate(const struct selection *selection, struct part *row)
{
	if (selection->sort < selection->nr_events && row->figures[selection->sort].is_estimate)
		row->weight = row->figures[selection->sort].count;
}

static int compare_weights(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	const int lead = compare_reals(b->weight.value, a->weight.value);

	if (a->lost != b->lost)
		return a->lost - b->lost;
	return lead ?: compare_names(a, b);
}

static void keep_top(struct sheet *sheet, size_t count)
{
	size_t nr_kept = 0;

	for (size_t i = 0; i < sheet->nr_parts; i++) {
		if (i < count || sheet->parts[i].lost)
			sheet->parts[nr_kept++] = sheet->parts[i];
		else
			part_clear(&sheet->parts[i]);
	}
	sheet->nr_omitted = sheet->nr_parts - nr_kept;
	sheet->nr_parts = nr_kept;
}

void average_finish(struct sheet *mean, const struct stat_config *config)
{
	if (!config_splits_by_name(config))
		return;
	for (size_t i = 0; i < mean->nr_parts; i++) {
		add_absences(mean, &mean->parts[i]);
		weigh_estimate(mean->selection, &mean->parts[i]);
	}
	qsort(mean->parts, mean->nr_parts, sizeof(struct part), compare_weights);
	if (config->top)
		keep_top(mean, config->top);
}
