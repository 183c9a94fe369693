// SPDX-License-Identifier: LGPL-2.1-or-later
/* The CPU vendors' event names, through libpfm4. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"

/* After kinperf.h, or it would bring a struct perf_event_attr of its own. */
#include <perfmon/pfmlib_perf_event.h>

/* libpfm4 takes either between an event and its attributes. */
#define SEPARATORS ".:"

/* The names that some release of libpfm4 encodes differently from perf, with perf's encoding. */
static const struct dispute {
	const char *model;
	const char *name;
	uint64_t config;
	uint64_t config1;
} disputes[] = {
#include "disputed.inc"
};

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

static bool is_same_word(const char *left, const char *right)
{
	const size_t length = strcspn(left, SEPARATORS "=");

	return length == strcspn(right, SEPARATORS "=") && !strncasecmp(left, right, length);
}

static bool has_attribute(const char *name, const char *attribute)
{
	while ((name = strpbrk(name, SEPARATORS)))
		if (is_same_word(++name, attribute))
			return true;
	return false;
}

/* libpfm4 has attributes of its own for guests. AMD's g shows only in the full name. */
static uint32_t guest_flags(const char *name, const char *full_name,
			    const struct perf_event_attr *attr)
{
	if (has_attribute(name, "mg") && !attr->exclude_guest)
		return attr->exclude_host ? LKP_GUEST_ONLY : KINPERF_EVENT_WITH_GUEST;
	return full_name && strstr(full_name, ":g=1") ? LKP_GUEST_ONLY : 0;
}

static pfm_err_t encode(const char *name, struct kinperf_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	char *full_name = NULL; /* with every attribute and its value; a few events have none */
	pfm_perf_encode_arg_t request = { .attr = &attr,
					  .fstr = &full_name,
					  .size = sizeof(request) };
	const pfm_err_t result =
		pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);

	*event = (struct kinperf_event){
		.type = attr.type,
		.config = attr.config,
		.config1 = attr.config1,
		.config2 = attr.config2,
		.flags = (attr.exclude_user ? KINPERF_EVENT_EXCLUDE_USER : 0) |
			 (attr.exclude_kernel ? KINPERF_EVENT_EXCLUDE_KERNEL : 0) |
			 guest_flags(name, full_name, &attr),
	};
	free(full_name);
	return result;
}

static const char *without_model(const char *name)
{
	const char *end = strstr(name, "::");

	return end ? end + strlen("::") : name;
}

/* Whether @name has the event and the unit masks of @perf_name, in any order and among others. */
static bool builds_on(const char *name, const char *perf_name)
{
	name = without_model(name);
	if (!is_same_word(name, perf_name))
		return false;
	while ((perf_name = strchr(perf_name, '.')))
		if (!has_attribute(name, ++perf_name))
			return false;
	return true;
}

/* libpfm4's number for the event, which differs from model to model. */
static int event_index(const char *name)
{
	char bare[LKP_NAME_SIZE];

	snprintf(bare, sizeof(bare), "%.*s",
		 (int)(without_model(name) - name + strcspn(without_model(name), SEPARATORS)),
		 name);
	return pfm_find_event(bare);
}

/* The libpfm4 at hand is asked, so that a name works as soon as a release of it agrees. */
static bool applies(const struct dispute *dispute, const char *name)
{
	char in_model[LKP_NAME_SIZE];
	struct kinperf_event event;

	snprintf(in_model, sizeof(in_model), "%s::%s", dispute->model, dispute->name);
	return event_index(in_model) == event_index(name) &&
	       encode(in_model, &event) == PFM_SUCCESS &&
	       (event.config != dispute->config || event.config1 != dispute->config1);
}

static bool is_disputed(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(disputes); i++)
		if (builds_on(name, disputes[i].name) && applies(&disputes[i], name))
			return true;
	return false;
}

int lkp_add_pfm(const struct lkp_spec *spec)
{
	struct kinperf_event event;
	pfm_err_t result;

	initialise_once();
	result = encode(spec->name, &event);
	if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_NOINIT || result == PFM_ERR_INVAL ||
	    result == PFM_ERR_NOTSUPP)
		return 0;
	/* libpfm4 takes a subsystem for an event, and a mistyped tracepoint for its unit mask. */
	if (result != PFM_SUCCESS && lkp_names_subsystem(spec->name))
		return 0;
	if (result != PFM_SUCCESS)
		return lkp_fail(
			spec->error, EINVAL,
			"libpfm4 cannot encode '%.128s': %s; 'kinperf list' shows the events with their unit masks. " LKP_VENDOR_ADVICE,
			spec->text, pfm_strerror(result));
	if (is_disputed(spec->name))
		return lkp_fail(
			spec->error, EOPNOTSUPP,
			"'%.128s' is refused, because libpfm4 encodes it differently from perf's tables; " LKP_TERMS_ADVICE,
			spec->name);
	return lkp_append_with_terms(spec, event, spec->text);
}

static int list_if_valid(const char *name, kinperf_name_fn *visit, void *context)
{
	struct kinperf_event event;

	if (encode(name, &event) != PFM_SUCCESS || is_disputed(name))
		return 0;
	return visit(name, NULL, context);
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
	/* Not up to PFM_PMU_MAX, since the libpfm4 at hand may be newer than its header was. */
	for (int id = PFM_PMU_NONE; !stop; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		const pfm_err_t result = pfm_get_pmu_info(id, &pmu);

		if (result != PFM_SUCCESS && result != PFM_ERR_NOTSUPP)
			break;
		if (result != PFM_SUCCESS || !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int i = pmu.first_event; !stop && i != -1; i = pfm_get_event_next(i))
			stop = list_event(i, visit, context);
	}
	return stop;
}
