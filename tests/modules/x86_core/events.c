// SPDX-License-Identifier: GPL-2.0
/* The test PMU's events: their codes, how fast they count, and their names in sysfs. */
#include "pmu.h"

static const u16 generic_codes[PERF_COUNT_HW_MAX] = {
	[PERF_COUNT_HW_CPU_CYCLES] = CYCLES,
	[PERF_COUNT_HW_INSTRUCTIONS] = INSTRUCTIONS,
	[PERF_COUNT_HW_CACHE_REFERENCES] = CACHE_REFERENCES,
	[PERF_COUNT_HW_CACHE_MISSES] = CACHE_MISSES,
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = BRANCHES,
	[PERF_COUNT_HW_BRANCH_MISSES] = BRANCH_MISSES,
	[PERF_COUNT_HW_BUS_CYCLES] = BUS_CYCLES,
	[PERF_COUNT_HW_REF_CPU_CYCLES] = REF_CYCLES,
};

/* An access counts 200 + 8 * cache + operation in a microsecond, and a miss 190 fewer. */
static int cache_code(u64 config)
{
	const u8 cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= PERF_COUNT_HW_CACHE_MAX || operation >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return -EINVAL;
	/* x86 has both answers: one for what makes no sense, and one for what a model lacks. */
	if (cache == PERF_COUNT_HW_CACHE_L1I && operation == PERF_COUNT_HW_CACHE_OP_WRITE)
		return -EINVAL;
	if (cache == PERF_COUNT_HW_CACHE_NODE)
		return -ENOENT;
	return FIRST_CACHE_CODE + (result == PERF_COUNT_HW_CACHE_RESULT_MISS ? 10 : 200) +
	       8 * cache + operation;
}

/* Or a negative errno. As on x86, any raw code is an event. */
int code_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HW_CACHE)
		return cache_code(attr->config);
	if (attr->type != PERF_TYPE_HARDWARE)
		return (u16)attr->config;
	if (attr->config >= PERF_COUNT_HW_MAX)
		return -EINVAL;
	return generic_codes[attr->config] ?: -ENOENT;
}

/* On the host, in user and kernel mode together */
u32 counts_per_us(u16 code)
{
	switch (code) {
	case CYCLES:
		return 1000;
	case INSTRUCTIONS:
		return 2000;
	case CACHE_REFERENCES:
		return 40;
	case CACHE_MISSES:
		return 4;
	case BRANCHES:
		return 400;
	case BRANCH_MISSES:
		return 8;
	case BUS_CYCLES:
		return 100;
	case REF_CYCLES:
		return 800;
	default:
		return code & 0xff;
	}
}

#define NAMED_EVENT(name, text)                                                       \
	(&(&(struct perf_pmu_events_attr){                                            \
		   .attr = { .attr = { name, 0444 }, .show = perf_event_sysfs_show }, \
		   .event_str = text })                                               \
		  ->attr.attr)

/* The small kind's list starts at the second. */
static struct attribute *named_events[] = {
	NAMED_EVENT("big-only", "event=0x50,umask=0x01"),
	NAMED_EVENT("cpu-cycles", "event=0x3c"),
	NAMED_EVENT("instructions", "event=0xc0"),
	NAMED_EVENT("cache-references", "event=0x2e,umask=0x4f"),
	NAMED_EVENT("cache-misses", "event=0x2e,umask=0x41"),
	NAMED_EVENT("branch-instructions", "event=0xc4"),
	NAMED_EVENT("branch-misses", "event=0xc5"),
	NAMED_EVENT("bus-cycles", "event=0x3c,umask=0x01"),
	NAMED_EVENT("ref-cycles", "event=0x00,umask=0x03"),
	NAMED_EVENT("one-counter", "event=0x48,umask=0x01"),
	NAMED_EVENT("leader", "event=0x60,umask=0x01"),
	NAMED_EVENT("needs-leader", "event=0x61,umask=0x01"),
	NAMED_EVENT("lines-moved", "event=0x80,umask=0x01"),
	NAMED_EVENT("lines-moved.scale", "6.103515625e-5"),
	NAMED_EVENT("lines-moved.unit", "MiB"),
	NULL,
};

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");

static struct attribute *formats[] = { &format_attr_event.attr, &format_attr_umask.attr, NULL };

const struct attribute_group format_group = { .name = "format", .attrs = formats };
const struct attribute_group big_events = { .name = "events", .attrs = named_events };
const struct attribute_group small_events = { .name = "events", .attrs = named_events + 1 };
