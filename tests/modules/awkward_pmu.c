// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU that does on demand what a real one does only by bad luck: it has no counter left on one
 * CPU, or takes long to create an event, or long to read one. Any config names an event,
 * which counts nothing.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

/* A test that crashes must not hold a kernel worker for ever. */
#define LONGEST_STALL (60 * HZ)

static int full_cpu = -1;
module_param(full_cpu, int, 0644);
MODULE_PARM_DESC(full_cpu, "The CPU on which a new event gets no counter");

static bool stall;
module_param(stall, bool, 0644);
MODULE_PARM_DESC(stall, "Creating an event waits until this is cleared");

static unsigned int read_ns;
module_param(read_ns, uint, 0644);
MODULE_PARM_DESC(read_ns, "How long reading an event takes");

static atomic_t nr_events;

static int get_nr_events(char *buffer, const struct kernel_param *parameter)
{
	return sysfs_emit(buffer, "%d\n", atomic_read(&nr_events));
}

module_param_call(nr_events, NULL, get_nr_events, NULL, 0444);
MODULE_PARM_DESC(nr_events, "The events that exist, on all CPUs");

static void awkward_destroy(struct perf_event *event)
{
	atomic_dec(&nr_events);
}

static int awkward_event_init(struct perf_event *event)
{
	const unsigned long deadline = jiffies + LONGEST_STALL;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (is_sampling_event(event))
		return -EOPNOTSUPP;
	while (READ_ONCE(stall) && time_before(jiffies, deadline))
		msleep(20);
	atomic_inc(&nr_events);
	event->destroy = awkward_destroy;
	return 0;
}

static int awkward_add(struct perf_event *event, int flags)
{
	return smp_processor_id() == READ_ONCE(full_cpu) ? -EAGAIN : 0;
}

static void awkward_read(struct perf_event *event)
{
	const u64 end = local_clock() + READ_ONCE(read_ns);

	while (local_clock() < end)
		cpu_relax();
}

static void do_nothing(struct perf_event *event, int flags)
{
}

static struct pmu awkward_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.event_init = awkward_event_init,
	.add = awkward_add,
	.del = do_nothing,
	.start = do_nothing,
	.stop = do_nothing,
	.read = awkward_read,
};

static int __init awkward_pmu_init(void)
{
	return perf_pmu_register(&awkward_pmu, KBUILD_MODNAME, -1);
}

static void __exit awkward_pmu_exit(void)
{
	perf_pmu_unregister(&awkward_pmu);
}

module_init(awkward_pmu_init);
module_exit(awkward_pmu_exit);

MODULE_DESCRIPTION("For kinperf's tests: a PMU that is full or slow on demand");
MODULE_LICENSE("GPL");
