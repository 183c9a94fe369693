// SPDX-License-Identifier: LGPL-2.1-or-later
/* All the names that the parser knows, and the nearest of them to one that it does not. */
#include <stdio.h>
#include <string.h>

#include "names.h"

int kinperf_list_names(enum kinperf_event_kind kind, kinperf_name_fn *visit, void *context)
{
	int stop;

	switch (kind) {
	case KINPERF_KIND_SOFTWARE:
	case KINPERF_KIND_HARDWARE:
	case KINPERF_KIND_CACHE:
	case KINPERF_KIND_TOOL:
	case KINPERF_KIND_RESOURCE:
		return lkp_list_generic(kind, visit, context);
	case KINPERF_KIND_PMU:
		stop = lkp_list_pmu_aliases(visit, context);
		return stop ? stop : lkp_list_pfm(visit, context);
	case KINPERF_KIND_TRACEPOINT:
		return lkp_list_tracepoints(visit, context);
	}
	return -EINVAL;
}

int lkp_consider_name(const char *name, const char *alias, void *context)
{
	lkp_nearest_consider(context, name);
	if (alias)
		lkp_nearest_consider(context, alias);
	return 0;
}

struct lkp_question lkp_ask_nearest(const struct lkp_nearest *nearest)
{
	struct lkp_question question = {};

	if (*nearest->name)
		snprintf(question.text, sizeof(question.text), "did you mean '%s'? ",
			 nearest->name);
	return question;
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

const char *lkp_advise_on_vendor(const char *name)
{
	return strpbrk(name, "._") && !lkp_names_subsystem(name) ? ". " LKP_VENDOR_ADVICE : "";
}

int lkp_fail_unknown_event(const struct lkp_spec *spec)
{
	struct lkp_nearest nearest = { .wanted = spec->name };
	const char *advice = "";

	/* The search is only for the message. */
	if (!spec->error)
		return -EINVAL;
	lkp_list_generic(KINPERF_KIND_SOFTWARE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_HARDWARE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_CACHE, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_TOOL, lkp_consider_name, &nearest);
	lkp_list_generic(KINPERF_KIND_RESOURCE, lkp_consider_name, &nearest);
	/* A slip of a letter or two in a common name needs no search through thousands. */
	if ((!*nearest.name || nearest.distance > 2) &&
	    lkp_list_tracepoints(consider_tracepoint, &nearest) != 1) {
		kinperf_list_names(KINPERF_KIND_PMU, lkp_consider_name, &nearest);
		advice = lkp_advise_on_vendor(spec->name);
	}
	return lkp_fail(spec->error, EINVAL,
			"unknown event '%.128s'; %s'kinperf list' shows them all%s", spec->name,
			lkp_ask_nearest(&nearest).text, advice);
}
