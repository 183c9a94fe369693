// SPDX-License-Identifier: GPL-2.0
#include "cpus.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"
#include "report.h"

#define PMUS "/sys/bus/event_source/devices/"
#define EXCLUDED_CPUS "/sys/module/kinperf/parameters/excluded_cpus"
/* Enough for the most CPUs that a kernel can be built for. */
#define NR_SETS (8192 / CPU_SETSIZE)

struct cpu_mask {
	cpu_set_t sets[NR_SETS];
};

/* A list such as "0-3,8", or NULL if the file has none. The caller frees it. */
static char *read_list(const char *path)
{
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	char *list = NULL;

	if (!file)
		return NULL;
	if (getline(&list, &capacity, file) > 0 && isdigit((unsigned char)list[0])) {
		list[strcspn(list, "\n")] = '\0';
	} else {
		free(list);
		list = NULL;
	}
	fclose(file);
	return list;
}

static bool list_has(const char *list, long cpu)
{
	for (char *end; list && isdigit((unsigned char)*list); list = end + (*end == ',')) {
		const long first = strtol(list, &end, 10);
		const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	}
	return false;
}

/* From @list, or with NULL from all. */
static void choose_cpus(struct cpu_kind *kind, const char *list)
{
	char *excluded = read_list(EXCLUDED_CPUS);
	struct cpu_mask allowed;

	if (sched_getaffinity(0, sizeof(allowed), allowed.sets))
		die("cannot learn which CPUs this process may use: %s; check whether a seccomp "
		    "filter forbids it",
		    strerror(errno));
	for (int cpu = 0; cpu < (int)module_info()->nr_cpus; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed.sets) || list_has(excluded, cpu) ||
		    (list && !list_has(list, cpu)))
			continue;
		kind->nr_cpus = MIN(kind->nr_cpus + 1, MAX_TRIAL_CPUS);
		kind->cpus[kind->nr_cpus - 1] = cpu;
	}
	free(excluded);
}

/* Only a core's PMU has the file "cpus". That of x86 has it only on a hybrid machine. */
struct cpu_kind *cpu_kinds_find(size_t *count)
{
	struct cpu_kind *kinds;
	glob_t found = {};

	glob(PMUS "*/cpus", 0, NULL, &found);
	kinds = xcalloc(found.gl_pathc + 1, sizeof(*kinds));
	*count = 0;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = found.gl_pathv[i] + strlen(PMUS);
		char *list = read_list(found.gl_pathv[i]);

		if (!list)
			continue;
		kinds[*count].pmu = xstrndup(name, strcspn(name, "/"));
		choose_cpus(&kinds[(*count)++], list);
		free(list);
	}
	globfree(&found);
	if (!*count)
		choose_cpus(&kinds[(*count)++], NULL);
	return kinds;
}

void cpu_kinds_free(struct cpu_kind *kinds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(kinds[i].pmu);
	free(kinds);
}

bool run_on(int cpu)
{
	struct cpu_mask mask = {};

	CPU_SET_S(cpu, sizeof(mask), mask.sets);
	return !sched_setaffinity(0, sizeof(mask), mask.sets);
}

static bool covers(const char *list, const char *part)
{
	for (long cpu = 0; cpu < module_info()->nr_cpus; cpu++)
		if (list_has(part, cpu) && !list_has(list, cpu))
			return false;
	return true;
}

bool all_cpus_are_excluded(void)
{
	char *excluded = read_list(EXCLUDED_CPUS);
	char *online = read_list("/sys/devices/system/cpu/online");
	const bool result = online && covers(excluded, online);

	free(online);
	free(excluded);
	return result;
}

static void report_quiet_cpus(const char *subject, const char *path, const char *excluded)
{
	const bool can_exclude = module_info()->features & KINPERF_FEATURE_SHARING;
	char *list = read_list(path);

	if (list && covers(excluded, list))
		report(FINE, subject, "CPUs %s get no counters", list);
	else if (list)
		report(FINE, subject,
		       "CPUs %s are interrupted when a counter is set up; to prevent that, %s",
		       list,
		       can_exclude ? "list them in " EXCLUDED_CPUS : "load this release's module");
	free(list);
}

void report_cpus_set_apart(void)
{
	char *excluded = read_list(EXCLUDED_CPUS);

	if (excluded)
		report(FINE, "excluded",
		       "excluded_cpus keeps counters off CPUs %s, so hardware events miss what "
		       "tasks do there",
		       excluded);
	report_quiet_cpus("isolated", "/sys/devices/system/cpu/isolated", excluded);
	report_quiet_cpus("nohz_full", "/sys/devices/system/cpu/nohz_full", excluded);
	free(excluded);
}
