// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU whose events are slow at the steps that pmu_holdup.h lists. They all count writes to the
 * module's "poke" parameter, on the CPU that makes them.
 */
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include "holdup.h"
#include "pmu_holdup.h"

#define LONGEST_LINGER (5ULL * NSEC_PER_SEC)
#define LAST_LINGER (200ULL * NSEC_PER_MSEC)

static int holding_cpu;
module_param(holding_cpu, int, 0444);

static int overlaps;
module_param(overlaps, int, 0444);

static atomic_t nr_adds;
static DEFINE_PER_CPU(u64, pokes);

static int poke(const char *text, const struct kernel_param *parameter)
{
	this_cpu_inc(pokes);
	return 0;
}

module_param_call(poke, poke, NULL, NULL, 0200);

static void hold_release(struct perf_event *event)
{
	if (READ_ONCE(hold))
		hold_up(by_sleeping);
}

static void by_yielding(void)
{
	cond_resched();
	cpu_relax();
}

/* A sleeper could be due to wake on the CPU that is about to linger. */
static void hold_creation(void)
{
	migrate_disable();
	WRITE_ONCE(holding_cpu, smp_processor_id());
	hold_up(by_yielding);
	migrate_enable();
}

static void linger(void)
{
	const int adds = atomic_read(&nr_adds);
	u64 end = local_clock() + LONGEST_LINGER;

	WRITE_ONCE(hold, false);
	while (atomic_read(&nr_adds) == adds && local_clock() < end)
		by_spinning();
	overlaps += atomic_read(&nr_adds) != adds;
	for (end = local_clock() + LAST_LINGER; local_clock() < end;)
		by_spinning();
}

static int holdup_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type || event->attr.config > LINGERS_IN_ADD)
		return -ENOENT;
	if (is_sampling_event(event))
		return -EOPNOTSUPP;
	if (event->attr.config == HELD_IN_RELEASE)
		event->destroy = hold_release;
	if (event->attr.config == HELD_IN_CREATION && READ_ONCE(hold))
		hold_creation();
	return 0;
}

static void holdup_read(struct perf_event *event)
{
	const u64 total = this_cpu_read(pokes);

	local64_add(total - local64_xchg(&event->hw.prev_count, total), &event->count);
}

static void holdup_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, this_cpu_read(pokes));
}

static void holdup_stop(struct perf_event *event, int flags)
{
	holdup_read(event);
}

static int holdup_add(struct perf_event *event, int flags)
{
	atomic_inc(&nr_adds);
	if (event->attr.config == LINGERS_IN_ADD && READ_ONCE(hold))
		linger();
	holdup_start(event, flags);
	return 0;
}

static struct pmu holdup_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.event_init = holdup_event_init,
	.add = holdup_add,
	.del = holdup_stop,
	.start = holdup_start,
	.stop = holdup_stop,
	.read = holdup_read,
};

static int __init pmu_holdup_init(void)
{
	return perf_pmu_register(&holdup_pmu, KBUILD_MODNAME, -1);
}

static void __exit pmu_holdup_exit(void)
{
	perf_pmu_unregister(&holdup_pmu);
}

module_init(pmu_holdup_init);
module_exit(pmu_holdup_exit);

MODULE_DESCRIPTION("For kinperf's tests: a PMU that is slow on request");
MODULE_LICENSE("GPL");
