// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU whose one event exists only on even CPUs, as a hybrid machine's exist on one kind of core.
 * It counts writes to the module's "poke" parameter, on the CPU that makes them.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

static DEFINE_PER_CPU(u64, pokes);

static int poke(const char *text, const struct kernel_param *parameter)
{
	this_cpu_inc(pokes);
	return 0;
}

module_param_call(poke, poke, NULL, NULL, 0200);

static int partial_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type || event->attr.config || event->cpu % 2)
		return -ENOENT;
	return is_sampling_event(event) ? -EOPNOTSUPP : 0;
}

static void partial_read(struct perf_event *event)
{
	u64 now = this_cpu_read(pokes);

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void partial_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, this_cpu_read(pokes));
}

static void partial_stop(struct perf_event *event, int flags)
{
	partial_read(event);
}

static int partial_add(struct perf_event *event, int flags)
{
	partial_start(event, flags);
	return 0;
}

static struct pmu partial_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.event_init = partial_event_init,
	.add = partial_add,
	.del = partial_stop,
	.start = partial_start,
	.stop = partial_stop,
	.read = partial_read,
};

static int __init partial_pmu_init(void)
{
	return perf_pmu_register(&partial_pmu, KBUILD_MODNAME, -1);
}

static void __exit partial_pmu_exit(void)
{
	perf_pmu_unregister(&partial_pmu);
}

module_init(partial_pmu_init);
module_exit(partial_pmu_exit);

MODULE_DESCRIPTION("For kinperf's tests: a PMU that only even CPUs have");
MODULE_LICENSE("GPL");
