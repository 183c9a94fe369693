// SPDX-License-Identifier: GPL-2.0
#include "sheet.h"

#include <math.h>
#include <stdlib.h>

#include "family/health.h"
#include "util/alloc.h"

struct sheet *sheet_new(const struct selection *selection, size_t nr_parts)
{
	struct sheet *sheet = xcalloc(1, sizeof(*sheet));

	sheet->selection = selection;
	sheet->nr_runs = 1;
	sheet->nr_parts = nr_parts;
	sheet->parts = xcalloc(nr_parts, sizeof(*sheet->parts));
	sheet->whole.figures =
		xcalloc((nr_parts + 1) * selection->nr_events, sizeof(struct figure));
	for (size_t i = 0; i < nr_parts; i++)
		sheet->parts[i].figures = sheet->whole.figures + (i + 1) * selection->nr_events;
	return sheet;
}

void sheet_free(struct sheet *sheet)
{
	if (!sheet)
		return;
	for (size_t i = 0; i < sheet->nr_parts; i++)
		free(sheet->parts[i].label);
	free(sheet->whole.figures);
	free(sheet->parts);
	free(sheet);
}

/* Welford's update, which stays accurate when the runs hardly differ. */
static void add_to_mean(struct mean *mean, const struct mean *run, uint64_t nr_runs)
{
	const long double distance = run->value - mean->value;

	mean->value += distance / nr_runs;
	mean->squares += distance * (run->value - mean->value);
}

static void add_part(const struct sheet *sheet, struct part *mean, const struct part *run)
{
	mean->hidden &= run->hidden;
	for (size_t i = 0; i < sheet->selection->nr_events; i++) {
		struct figure *figure = &mean->figures[i];

		add_to_mean(&figure->count, &run->figures[i].count, sheet->nr_runs);
		figure->time_running += run->figures[i].time_running;
		figure->time_enabled += run->figures[i].time_enabled;
		if (run->figures[i].state == FIGURE_COUNTED)
			figure->state = FIGURE_COUNTED;
	}
}

void sheet_add_run(struct sheet *mean, const struct sheet *run)
{
	const uint64_t nr_runs = ++mean->nr_runs;

	add_part(mean, &mean->whole, &run->whole);
	for (size_t i = 0; i < mean->nr_parts; i++)
		add_part(mean, &mean->parts[i], &run->parts[i]);
	mean->tasks_lost |= run->tasks_lost;
	add_to_mean(&mean->elapsed, &run->elapsed, nr_runs);
	add_to_mean(&mean->adopted, &run->adopted, nr_runs);
	add_to_mean(&mean->born, &run->born, nr_runs);
	add_to_mean(&mean->moved_in, &run->moved_in, nr_runs);
	add_to_mean(&mean->moved_out, &run->moved_out, nr_runs);
	add_to_mean(&mean->peak_members, &run->peak_members, nr_runs);
}

double mean_error(const struct mean *mean, uint64_t nr_runs)
{
	return nr_runs > 1 ? (double)sqrtl(mean->squares / (nr_runs - 1) / nr_runs) : 0;
}

double mean_relative_error(const struct mean *mean, uint64_t nr_runs)
{
	return mean->value > 0 ? 100 * mean_error(mean, nr_runs) / (double)mean->value : 0;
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

const char *figure_excuse(enum figure_state state)
{
	if (state == FIGURE_COUNTED)
		return NULL;
	return state == FIGURE_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}
