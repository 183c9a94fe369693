// SPDX-License-Identifier: GPL-2.0
#include "pmu.h"

#include <errno.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "native.h"
#include "workload.h"

#define ROUNDS_A_STEP (LOOPER_STEP / 2)
#define PIECES_A_STEP 2500

bool core_pmu_is_loaded(void)
{
	return !access("/sys/module/" CORE_PMU, F_OK);
}

void core_pmu_unload(void)
{
	must(!core_pmu_is_loaded() || test_pmu_unload(CORE_PMU));
}

bool core_pmu_load(const char *parameters)
{
	int error;

	core_pmu_unload();
	error = load_test_module(CORE_PMU, parameters);
	must(!error || error == -ENOENT || error == -EBUSY || error == -EOPNOTSUPP);
	return !error;
}

bool pmu_provide(void)
{
	return core_pmu_load(SEVEN_FREE_COUNTERS) || native_supports(USER_INSTRUCTIONS);
}

/* QEMU's PMU has four generic events, so the filters make up the number. */
const struct kinperf_event *pmu_events(void)
{
	static const __u64 configs[] = { PERF_COUNT_HW_INSTRUCTIONS,
					 PERF_COUNT_HW_CPU_CYCLES,
					 PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					 PERF_COUNT_HW_BRANCH_MISSES,
					 PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
					 PERF_COUNT_HW_STALLED_CYCLES_BACKEND };
	static const __u32 filters[PMU_EVENTS / 4] = {
		KINPERF_EVENT_EXCLUDE_KERNEL,
		KINPERF_EVENT_EXCLUDE_KERNEL | KINPERF_EVENT_WITH_GUEST,
		KINPERF_EVENT_EXCLUDE_KERNEL | KINPERF_EVENT_WITH_GUEST |
			KINPERF_EVENT_EXCLUDE_HOST,
		0,
	};
	static struct kinperf_event events[PMU_EVENTS];

	for (int i = 0, found = 0; !events[PMU_EVENTS - 1].size; i++) {
		must(i < (int)(sizeof(configs) / sizeof(configs[0])));
		if (!native_supports(EVENT(PERF_TYPE_HARDWARE, configs[i])))
			continue;
		for (int j = 0; j < PMU_EVENTS / 4; j++)
			events[4 * j + found] =
				EVENT(PERF_TYPE_HARDWARE, configs[i], .flags = filters[j]);
		found++;
	}
	return events;
}

int pmu_room(void)
{
	struct native_count count;
	int fds[PMU_EVENTS], opened = 0;

	/* A pinned event that got no counter reads as end of file. */
	do {
		struct perf_event_attr attr;

		must(opened < PMU_EVENTS);
		attr = native_attr(pmu_events()[opened]);
		attr.pinned = 1;
		fds[opened] = try_native_open(&attr, -1, last_cpu());
		must(fds[opened] >= 0);
	} while (read(fds[opened++], &count, sizeof(count)) > 0);
	for (int i = 0; i < opened; i++)
		close(fds[i]);
	return opened - 1;
}

__u64 pmu_interrupts(void)
{
	__u64 sum = 0;

	if (core_pmu_is_loaded())
		return test_pmu_get(CORE_PMU, "overflows");
	for (int i = 0; i < nr_online_cpus(); i++)
		sum += interrupts_on(online_cpu(i), "arm-pmu") +
		       interrupts_on(online_cpu(i), "Performance monitoring");
	return sum;
}

enum {
	STEPS_ASKED,
	STEPS_DONE,
	STEPS_TIME,
	NR_STEP_FIGURES
};

/* An emulator's CPUs take turns. Without the hints, the dealer's timer on another would be late. */
static __u64 take_step(void)
{
	const __u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (int i = 0; i < PIECES_A_STEP; i++) {
		run_loop(ROUNDS_A_STEP / PIECES_A_STEP);
		relax();
	}
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

struct looper looper_start(uid_t user)
{
	struct looper looper = { .steps = shared_memory(NR_STEP_FIGURES * sizeof(__u64)) };

	if (user ? user_child_fork(&looper.child, user) : child_fork(&looper.child)) {
		for (;;) {
			for (; looper.steps[STEPS_DONE] < looper.steps[STEPS_ASKED];
			     looper.steps[STEPS_DONE]++)
				looper.steps[STEPS_TIME] += take_step();
			child_pause();
		}
	}
	looper_move(&looper, last_cpu());
	return looper;
}

void looper_move(const struct looper *looper, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(!sched_setaffinity(looper->child.pid, sizeof(cpus), &cpus));
}

void looper_release(const struct looper *looper, int steps)
{
	looper->steps[STEPS_ASKED] += steps;
	child_release(&looper->child);
}

void looper_run(const struct looper *looper, int steps)
{
	looper_release(looper, steps);
	child_await_pause(&looper->child);
}

void looper_await(const struct looper *looper, __u64 cpu_time)
{
	clockid_t clock;
	__u64 end;

	must(!clock_getcpuclockid(looper->child.pid, &clock));
	end = clock_ns(clock) + cpu_time;
	must(eventually(clock_ns(clock) >= end));
}

__u64 looper_instructions(const struct looper *looper)
{
	/* The test PMU counts one and a half in each nanosecond, even in one of an interrupt. */
	if (core_pmu_is_loaded())
		return looper->steps[STEPS_TIME] * 3 / 2;
	return 2 * ROUNDS_A_STEP * looper->steps[STEPS_DONE];
}

__u64 percent_running(const struct totals *totals, int event)
{
	must(totals->time_enabled);
	return 100 * totals->event[event].time_running / totals->time_enabled;
}

__u64 estimate(const struct totals *totals, int event)
{
	const struct kinperf_total *total = &totals->event[event];

	if (!total->time_running)
		return 0;
	return (double)total->value * (total->time_running + totals->turn_time[event]) /
	       total->time_running;
}

struct totals totals_since(const struct totals *before, const struct family *family)
{
	struct totals totals = family_read(family);

	totals.time_enabled -= before->time_enabled;
	for (__u32 i = 0; i < totals.nr_events; i++) {
		totals.event[i].value -= before->event[i].value;
		totals.event[i].time_running -= before->event[i].time_running;
		totals.turn_time[i] -= before->turn_time[i];
	}
	return totals;
}
