// SPDX-License-Identifier: LGPL-2.1-or-later
/* The names of software, hardware, cache and tool events, resources, and raw codes. */
#include <stdio.h>
#include <string.h>

#include "newer_perf.h"
#include "names.h"

struct meaning {
	enum kinperf_event_kind kind;
	uint32_t type;
	uint64_t config;
};

#define SOFTWARE(id)                                                          \
	{                                                                     \
		KINPERF_KIND_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
#define HARDWARE(id)                                                          \
	{                                                                     \
		KINPERF_KIND_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define TOOL(id)                                                        \
	{                                                               \
		KINPERF_KIND_TOOL, KINPERF_TYPE_TOOL, KINPERF_TOOL_##id \
	}
#define RESOURCE(id)                                                                \
	{                                                                           \
		KINPERF_KIND_RESOURCE, KINPERF_TYPE_RESOURCE, KINPERF_RESOURCE_##id \
	}

static const struct symbol {
	const char *name;
	const char *alias;
	struct meaning means;
} symbols[] = {
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "duration_time", NULL, TOOL(DURATION_TIME) },
	{ "user_time", NULL, TOOL(USER_TIME) },
	{ "system_time", NULL, TOOL(SYSTEM_TIME) },
	{ "user-clock", NULL, RESOURCE(USER_CLOCK) },
	{ "system-clock", NULL, RESOURCE(SYSTEM_CLOCK) },
	{ "runqueue-time", NULL, RESOURCE(RUNQUEUE_TIME) },
	{ "iowait-time", NULL, RESOURCE(IOWAIT_TIME) },
	{ "sleep-time", NULL, RESOURCE(SLEEP_TIME) },
	{ "offcpu-time", NULL, RESOURCE(OFFCPU_TIME) },
	{ "read-bytes", NULL, RESOURCE(READ_BYTES) },
	{ "write-bytes", NULL, RESOURCE(WRITE_BYTES) },
	{ "disk-read-bytes", NULL, RESOURCE(DISK_READ_BYTES) },
	{ "disk-write-bytes", NULL, RESOURCE(DISK_WRITE_BYTES) },
	{ "rss", NULL, RESOURCE(RSS) },
	{ "peak-rss", NULL, RESOURCE(PEAK_RSS) },
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each part has several spellings, the usual first. */
#define SPELLINGS 4

static const char *const caches[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "L1-data", "l1-d", "l1d" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "L1-instruction", "l1-i", "l1i" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "Data-TLB", "d-tlb" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "Instruction-TLB", "i-tlb" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpc", "bpu", "btb" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

static const char *const operations[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-load",
					      "speculative-read" },
};

static const char *const results[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "access", "ops", "reference", "refs" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

static bool cache_has_operation(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* The row whose spelling is at *@text, which then moves past it and its hyphen; or -1. */
static int take_part(const char **text, const char *const table[][SPELLINGS], int rows)
{
	for (int row = 0; row < rows; row++) {
		for (int i = 0; i < SPELLINGS && table[row][i]; i++) {
			size_t length = strlen(table[row][i]);
			const char *end;

			if (strncasecmp(*text, table[row][i], length) != 0)
				continue;
			end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = *end ? end + 1 : end;
				return row;
			}
		}
	}
	return -1;
}

static bool parse_cache(const char *name, uint64_t *config)
{
	int cache = take_part(&name, caches, ARRAY_SIZE(caches));
	int result = take_part(&name, results, ARRAY_SIZE(results));
	int operation = take_part(&name, operations, ARRAY_SIZE(operations));

	/* The result may stand on either side of the operation. */
	if (result < 0)
		result = take_part(&name, results, ARRAY_SIZE(results));
	if (result < 0)
		result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (cache < 0 || *name || !cache_has_operation(cache, operation))
		return false;
	*config = cache | operation << 8 | result << 16;
	return true;
}

bool lkp_parse_raw(const char *name, uint64_t *config)
{
	return (*name == 'r' || *name == 'R') && lkp_parse_number(name + 1, 16, config);
}

/* TYPE:CONFIG */
static bool parse_numeric(const char *name, uint64_t *type, uint64_t *config)
{
	const char *colon = strchr(name, ':');
	char first[LKP_NAME_SIZE];

	if (!colon)
		return false;
	snprintf(first, sizeof(first), "%.*s", (int)(colon - name), name);
	return lkp_parse_number(first, 10, type) && *type < KINPERF_TYPE_TOOL &&
	       lkp_parse_number(colon + 1, 10, config);
}

static const struct symbol *find_symbol(const char *name)
{
	for (const struct symbol *symbol = symbols; symbol < symbols + ARRAY_SIZE(symbols);
	     symbol++)
		if (!strcasecmp(name, symbol->name) ||
		    (symbol->alias && !strcasecmp(name, symbol->alias)))
			return symbol;
	return NULL;
}

bool lkp_find_generic(const char *name, struct kinperf_event *event)
{
	const struct symbol *symbol = find_symbol(name);
	uint64_t type, config;

	if (symbol) {
		type = symbol->means.type;
		config = symbol->means.config;
	} else if (parse_cache(name, &config)) {
		type = PERF_TYPE_HW_CACHE;
	} else if (lkp_parse_raw(name, &config)) {
		type = PERF_TYPE_RAW;
	} else if (!parse_numeric(name, &type, &config)) {
		return false;
	}
	*event = (struct kinperf_event){ .type = type, .config = config };
	return true;
}

static bool name_cache(uint64_t config, char name[LKP_NAME_SIZE])
{
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results) || !cache_has_operation(cache, operation))
		return false;
	if (result == PERF_COUNT_HW_CACHE_RESULT_MISS)
		sprintf(name, "%s-%s-misses", caches[cache][0], operations[operation][0]);
	else
		sprintf(name, "%s-%s", caches[cache][0], operations[operation][1]);
	return true;
}

void lkp_describe_event(const struct kinperf_event *event, char name[LKP_NAME_SIZE])
{
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		if (symbols[i].means.type == event->type &&
		    symbols[i].means.config == event->config) {
			strcpy(name, symbols[i].name);
			return;
		}
	}
	if (event->type == PERF_TYPE_RAW)
		sprintf(name, "r%llx", (unsigned long long)event->config);
	else if (event->type != PERF_TYPE_HW_CACHE || !name_cache(event->config, name))
		sprintf(name, "%u:%#llx", event->type, (unsigned long long)event->config);
}

static int list_caches(kinperf_name_fn *visit, void *context)
{
	char name[LKP_NAME_SIZE];
	int stop = 0;

	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++)
		for (size_t operation = 0; operation < ARRAY_SIZE(operations); operation++)
			for (size_t result = 0; result < ARRAY_SIZE(results); result++)
				if (!stop &&
				    name_cache(cache | operation << 8 | result << 16, name))
					stop = visit(name, NULL, context);
	return stop;
}

int lkp_list_generic(enum kinperf_event_kind kind, kinperf_name_fn *visit, void *context)
{
	int stop = 0;

	if (kind == KINPERF_KIND_CACHE)
		return list_caches(visit, context);
	for (size_t i = 0; !stop && i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].means.kind == kind)
			stop = visit(symbols[i].name, symbols[i].alias, context);
	return stop;
}
