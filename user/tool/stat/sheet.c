// SPDX-License-Identifier: GPL-2.0
#include "sheet.h"

#include <math.h>
#include <stdlib.h>

#include "family/health.h"
#include "util/alloc.h"

static void part_init(struct part *part, const struct selection *selection)
{
	part->nr_runs = 1;
	part->figures = xcalloc(selection->nr_events, sizeof(*part->figures));
}

void part_clear(struct part *part)
{
	free(part->label);
	free(part->figures);
	free(part->inclusive);
	command_line_put(part->command);
}

struct sheet *sheet_new(const struct selection *selection, size_t nr_parts)
{
	struct sheet *sheet = xcalloc(1, sizeof(*sheet));

	sheet->selection = selection;
	sheet->nr_runs = 1;
	sheet->nr_parts = nr_parts;
	sheet->parts = xcalloc(nr_parts, sizeof(*sheet->parts));
	part_init(&sheet->whole, selection);
	for (size_t i = 0; i < nr_parts; i++)
		part_init(&sheet->parts[i], selection);
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	if (!sheet)
		return;
	for (size_t i = 0; i < sheet->nr_parts; i++)
		part_clear(&sheet->parts[i]);
	part_clear(&sheet->whole);
	free(sheet->parts);
	free(sheet);
}

bool sheet_has_turns(const struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->selection->nr_events; i++)
		if (sheet->whole.figures[i].turn_time)
			return true;
	return false;
}

double mean_error(const struct mean *mean, uint64_t nr_runs)
{
	return nr_runs > 1 ? (double)sqrtl(mean->squares / (nr_runs - 1) / nr_runs) : 0;
}

double mean_relative_error(const struct mean *mean, uint64_t nr_runs)
{
	return mean->value > 0 ? 100 * mean_error(mean, nr_runs) / (double)mean->value : 0;
}

double part_relative_error(const struct sheet *sheet, const struct part *part, size_t index)
{
	const bool is_level = kinperf_event_is_level(&sheet->selection->events[index].event);
	const struct figure *figure = &part->figures[index];

	return mean_relative_error(&figure->count, (is_level ? part->nr_runs : sheet->nr_runs) -
							   figure->nr_unknown);
}

void figure_fill(struct figure *figure, struct tally tally, uint64_t time_enabled, bool scale)
{
	const bool had_no_turn = tally.turn_time && !tally.time_running;
	const bool missed = had_no_turn || (time_enabled && !tally.time_running && !tally.value);

	*figure = (struct figure){
		.state = missed ? FIGURE_NOT_COUNTED : FIGURE_COUNTED,
		.count.value = scale ? tally_estimate(tally) : tally.value,
		.is_estimate = scale && tally.turn_time,
		.nr_unknown = scale && had_no_turn,
		.time_running = tally.time_running,
		.turn_time = tally.turn_time,
		.time_enabled = time_enabled,
	};
}

double figure_share(const struct figure *figure)
{
	if (figure->state == FIGURE_NOT_COUNTED)
		return 0;
	return health_share(figure->time_running, figure->time_enabled);
}

bool figure_is_whole(const struct figure *figure)
{
	return figure->state == FIGURE_COUNTED && figure->time_running >= figure->time_enabled;
}

bool figure_stands_for_all(const struct figure *figure)
{
	const uint64_t estimated_time = figure->is_estimate ? figure->turn_time : 0;

	return figure->state == FIGURE_COUNTED &&
	       figure->time_running + estimated_time >= figure->time_enabled;
}

const char *figure_excuse(enum figure_state state)
{
	if (state == FIGURE_COUNTED)
		return NULL;
	return state == FIGURE_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}
