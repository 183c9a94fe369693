/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the test PMU share. main.c describes it. */
#ifndef X86_CORE_PMU_H
#define X86_CORE_PMU_H

#include <linux/perf_event.h>

#define MAX_COUNTERS 16

/* A code is umask << 8 | event. Those of the generic events are Intel's architectural ones. */
enum event_code {
	CYCLES = 0x003c,
	INSTRUCTIONS = 0x00c0, /* alone may use the fixed counter */
	CACHE_REFERENCES = 0x4f2e,
	CACHE_MISSES = 0x412e,
	BRANCHES = 0x00c4,
	BRANCH_MISSES = 0x00c5,
	BUS_CYCLES = 0x013c,
	REF_CYCLES = 0x0300,
	ONE_COUNTER = 0x0148, /* only the first general counter can do it */
	BIG_ONLY = 0x0150, /* the small kind of CPU lacks it */
	LEADER = 0x0160,
	NEEDS_LEADER = 0x0161, /* only in a group that LEADER leads */
	FIRST_CACHE_CODE = 0xf000,
};

enum kind {
	BIG,
	SMALL,
	NR_KINDS
};

struct counter {
	struct perf_event *event;
	u32 counts_per_ms;
	struct hrtimer overflow;
};

struct figures {
	long events, pinned, created, existing, adds, overflows;
};

struct cpu_pmu {
	/* Which event would have which real counter is not kept, only that they all fit. */
	struct counter counters[MAX_COUNTERS];
	bool is_adding_group;
	struct perf_event *watchdog;
	struct figures figures;
};

/* main.c */
extern struct cpu_pmu __percpu *cpu_pmus;
extern struct pmu pmus[NR_KINDS];
extern bool hybrid;
extern unsigned int counters[NR_KINDS];
extern int miscount;

void bark(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs);

static inline enum kind kind_of(int cpu)
{
	return hybrid && cpu % 2 ? SMALL : BIG;
}

/* events.c */
extern const struct attribute_group format_group, big_events, small_events;

int code_of(const struct perf_event_attr *attr);
u32 counts_per_us(u16 code);

/* counters.c */
extern const struct pmu any_kind;

void set_up_timers(struct cpu_pmu *pmu);

#endif
