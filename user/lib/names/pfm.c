// SPDX-License-Identifier: LGPL-2.1-or-later
/* The CPU vendors' event names, through libpfm4. */
#include <pthread.h>
#include <stdio.h>

#include "names.h"

/* After kinperf.h, or it would bring a struct perf_event_attr of its own. */
#include <perfmon/pfmlib_perf_event.h>

static void initialise(void)
{
	/* If this fails, so does every later call, and libpfm4 knows no names. */
	pfm_initialize();
}

static void initialise_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialise);
}

static pfm_err_t encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof(request) };

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	return pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
}

int lkp_add_pfm(const struct lkp_spec *spec)
{
	struct perf_event_attr attr;
	struct kinperf_event event = {};
	pfm_err_t result;

	initialise_once();
	result = encode(spec->name, &attr);
	if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_NOINIT || result == PFM_ERR_INVAL ||
	    result == PFM_ERR_NOTSUPP)
		return 0;
	/* libpfm4 takes a subsystem for an event, and a mistyped tracepoint for its unit mask. */
	if (result != PFM_SUCCESS && lkp_names_subsystem(spec->name))
		return 0;
	if (result != PFM_SUCCESS)
		return lkp_fail(
			spec->error, EINVAL,
			"libpfm4 cannot encode '%.128s': %s; 'kinperf list' shows the events with their unit masks",
			spec->text, pfm_strerror(result));
	event.type = attr.type;
	event.config = attr.config;
	event.config1 = attr.config1;
	event.config2 = attr.config2;
	event.flags = (attr.exclude_user ? KINPERF_EVENT_EXCLUDE_USER : 0) |
		      (attr.exclude_kernel ? KINPERF_EVENT_EXCLUDE_KERNEL : 0);
	return lkp_append_with_terms(spec, event, spec->text);
}

static int list_if_valid(const char *name, kinperf_name_fn *visit, void *context)
{
	struct perf_event_attr attr;

	return encode(name, &attr) == PFM_SUCCESS ? visit(name, NULL, context) : 0;
}

static int list_event(int index, kinperf_name_fn *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	char name[LKP_NAME_SIZE];
	int stop;

	/* Of several PMUs that have a name, the first answers to it. */
	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS ||
	    pfm_find_event(event.name) != index)
		return 0;
	stop = list_if_valid(event.name, visit, context);
	for (int i = 0; !stop && i < event.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &attribute) !=
			    PFM_SUCCESS ||
		    attribute.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s:%s", event.name, attribute.name);
		stop = list_if_valid(name, visit, context);
	}
	return stop;
}

int lkp_list_pfm(kinperf_name_fn *visit, void *context)
{
	int stop = 0;

	initialise_once();
	for (pfm_pmu_t id = PFM_PMU_NONE; !stop && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int i = pmu.first_event; !stop && i != -1; i = pfm_get_event_next(i))
			stop = list_event(i, visit, context);
	}
	return stop;
}
