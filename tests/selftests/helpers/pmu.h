/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A core PMU for tests of sharing it: the machine's own, or else that of tests/modules/x86_core/.
 * That one is given seven free counters, as many as the arm64 lane has.
 */
#ifndef HELPERS_PMU_H
#define HELPERS_PMU_H

#include "test_pmu.h"
#include "user.h"

#define CORE_PMU "x86_core_pmu"
#define SEVEN_FREE_COUNTERS "counters=7,7"

/* As SUITE(). Its tests start with no counter held by kinperf, and run on the first CPU. */
#define PMU_SUITE(name) SUITE_WITH_PMU(name, pmu_provide(), "needs a PMU, or the x86 test PMU")
/* The same with the test PMU, loaded with these parameters. */
#define TEST_PMU_SUITE(name, parameters) \
	SUITE_WITH_PMU(name, core_pmu_load(parameters), "needs an x86 guest without a PMU")

/* The outsider starts first. Its timer keeps an idle clock from jumping while a module is read. */
#define SUITE_WITH_PMU(name, is_there, reason)     \
	FIXTURE(name)                              \
	{                                          \
		struct machine_state machine;      \
	};                                         \
	FIXTURE_SETUP(name)                        \
	{                                          \
		NEED_KINPERF();                    \
		machine_save(&self->machine);      \
		must(no_family_is_left());         \
		outsider_start();                  \
		NEED(is_there, reason);            \
		must(!move_to_cpu(online_cpu(0))); \
	}                                          \
	FIXTURE_TEARDOWN_PARENT(name)              \
	{                                          \
		machine_restore(&self->machine);   \
		core_pmu_unload();                 \
	}                                          \
	struct machine_state

bool pmu_provide(void);
bool core_pmu_load(const char *parameters);
bool core_pmu_is_loaded(void);
void core_pmu_unload(void);

#define SHARING .flags = KINPERF_CREATE_SHARE_PMU
#define USER_INSTRUCTIONS HARDWARE(INSTRUCTIONS, USER_ONLY)
#define USER_CYCLES HARDWARE(CPU_CYCLES, USER_ONLY)

/* More than any PMU of the lanes has counters. An ordinary user may have the first USER_EVENTS. */
#define PMU_EVENTS 16
#define USER_EVENTS 12
/* Hardware events of which no two can use one counter. The first two are those named above. */
const struct kinperf_event *pmu_events(void);
/* How many of them, from the first, fit on the PMU at once. Native perf finds that out. */
int pmu_room(void);
/* The overflow interrupts that all CPUs have taken. */
__u64 pmu_interrupts(void);

/* A gated child of that user, or of root for 0, that loops on the last CPU. */
struct looper {
	struct child child;
	__u64 *steps;
};

/* Under --icount, a step takes as long as that. */
#define LOOPER_STEP (50 * MS)

struct looper looper_start(uid_t user);
void looper_move(const struct looper *looper, int cpu);
/* Lets it run for so many steps without a pause. The second also waits for that. */
void looper_release(const struct looper *looper, int steps);
void looper_run(const struct looper *looper, int steps);
/* Once it is released for good: returns when it has had that much more CPU time. */
void looper_await(const struct looper *looper, __u64 cpu_time);
/* Its instructions in user mode so far, by arithmetic or by the scheduler's clock. */
__u64 looper_instructions(const struct looper *looper);

/* The percentage of the time enabled in which an event was counted. */
__u64 percent_running(const struct totals *totals, int event);
/* The value, scaled up for the time that it waited for its turn. */
__u64 estimate(const struct totals *totals, int event);
/* What was counted between two reads. */
struct totals totals_since(const struct totals *before, const struct family *family);

#endif
