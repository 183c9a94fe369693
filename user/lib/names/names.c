// SPDX-License-Identifier: LGPL-2.1-or-later
/* All the names that the parser knows, and the nearest of them to one that it does not. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "names.h"

/* Names are told apart by their first bytes, which bounds the work for a long one. */
#define COMPARED 64

int kinperf_list_names(enum kinperf_event_kind kind, kinperf_name_fn *visit, void *context)
{
	int stop;

	switch (kind) {
	case KINPERF_KIND_SOFTWARE:
	case KINPERF_KIND_HARDWARE:
	case KINPERF_KIND_CACHE:
	case KINPERF_KIND_TOOL:
		return lkp_list_generic(kind, visit, context);
	case KINPERF_KIND_PMU:
		stop = lkp_list_pmu_aliases(visit, context);
		return stop ? stop : lkp_list_pfm(visit, context);
	case KINPERF_KIND_TRACEPOINT:
		return lkp_list_tracepoints(visit, context);
	}
	return -EINVAL;
}

static int plain_letter(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

/* Levenshtein's. */
static size_t edit_distance(const char *from, const char *to)
{
	size_t from_length = strnlen(from, COMPARED), to_length = strnlen(to, COMPARED);
	size_t row[COMPARED + 1];

	for (size_t j = 0; j <= to_length; j++)
		row[j] = j;
	for (size_t i = 0; i < from_length; i++) {
		size_t diagonal = row[0]++;
		int letter = plain_letter(from[i]);

		for (size_t j = 0; j < to_length; j++) {
			size_t replaced = diagonal + (letter != plain_letter(to[j]));

			diagonal = row[j + 1];
			row[j + 1] = MIN(replaced, MIN(diagonal, row[j]) + 1);
		}
	}
	return row[to_length];
}

static void consider(struct lkp_nearest *nearest, const char *name)
{
	size_t distance;

	/* The difference in length is the least that the distance can be. */
	if (*nearest->name &&
	    strnlen(name, COMPARED) >= strlen(nearest->wanted) + nearest->distance)
		return;
	distance = edit_distance(nearest->wanted, name);
	if (*nearest->name && distance >= nearest->distance)
		return;
	nearest->distance = distance;
	snprintf(nearest->name, sizeof(nearest->name), "%s", name);
}

int lkp_consider_name(const char *name, const char *alias, void *context)
{
	consider(context, name);
	if (alias)
		consider(context, alias);
	return 0;
}

/* Takes a tracepoint that was typed without its subsystem for an exact match. */
static int consider_tracepoint(const char *name, const char *alias, void *context)
{
	struct lkp_nearest *nearest = context;

	if (strcasecmp(strchr(name, ':') + 1, nearest->wanted) != 0)
		return lkp_consider_name(name, alias, nearest);
	snprintf(nearest->name, sizeof(nearest->name), "%s", name);
	nearest->distance = 0;
	return 1;
}

int lkp_fail_unknown_event(const struct lkp_spec *spec)
{
	struct lkp_nearest nearest = { .wanted = spec->name };

	lkp_list_generic(KINPERF_KIND_SOFTWARE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_HARDWARE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_CACHE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_TOOL, lkp_consider_name, &nearest);
	/* A slip of a letter or two in a common name needs no search through thousands. */
	if (nearest.distance > 2 && lkp_list_tracepoints(consider_tracepoint, &nearest) != 1)
		kinperf_list_names(KINPERF_KIND_PMU, lkp_consider_name, &nearest);
	return lkp_fail(
		spec->error, EINVAL,
		"unknown event '%.128s'; did you mean '%.128s'? 'kinperf list' shows them all",
		spec->name, nearest.name);
}
