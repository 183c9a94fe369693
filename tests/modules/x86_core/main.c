// SPDX-License-Identifier: GPL-2.0
/*
 * A core PMU for x86 guests that have none, which answers perf as arch/x86/events does. It is "cpu",
 * or with hybrid=1 "cpu_core" on the even CPUs and "cpu_atom" on the odd ones.
 *
 * An event counts at a steady rate while it has a counter, whatever the CPU does. Three quarters of
 * the host's counts are in user mode, and a guest that is always there adds a quarter to them.
 * Overflows come from a timer. perf_event_overflow() is not exported, so nothing is throttled.
 *
 * Before Linux 6.2, a task that has had one of its events points at it for life. Unload it only
 * when those tasks have exited.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "pmu.h"

/* Not static per-CPU data, of which all modules together may have 8 KB. */
struct cpu_pmu __percpu *cpu_pmus;
struct pmu pmus[NR_KINDS];
static int hotplug_state;

bool hybrid;
module_param(hybrid, bool, 0444);
MODULE_PARM_DESC(hybrid, "The odd CPUs are of a second kind");

unsigned int counters[NR_KINDS] = { 4, 4 };
module_param_array(counters, uint, NULL, 0444);
MODULE_PARM_DESC(counters, "The general counters of each kind, beside the fixed one");

static bool watchdog = true;
module_param(watchdog, bool, 0444);
MODULE_PARM_DESC(watchdog, "A pinned event holds a general counter on each CPU");

int miscount;
module_param(miscount, int, 0644);
MODULE_PARM_DESC(miscount, "The percentage that events without a task count too much");

static long figure_on(int cpu, const struct kernel_param *parameter)
{
	const void *figures = &per_cpu_ptr(cpu_pmus, cpu)->figures;

	return READ_ONCE(*(const long *)(figures + (uintptr_t)parameter->arg));
}

/* Prints the sum, and then each CPU's own figure. */
static int get_figure(char *buffer, const struct kernel_param *parameter)
{
	int cpu, length;
	long sum = 0;

	for_each_possible_cpu(cpu)
		sum += figure_on(cpu, parameter);
	length = sysfs_emit(buffer, "%ld", sum);
	for_each_possible_cpu(cpu)
		length += sysfs_emit_at(buffer, length, " %ld", figure_on(cpu, parameter));
	return length + sysfs_emit_at(buffer, length, "\n");
}

#define FIGURE(name, text)                                                                       \
	module_param_call(name, NULL, get_figure, (void *)offsetof(struct figures, name), 0444); \
	MODULE_PARM_DESC(name, text)

FIGURE(events, "The events that have a counter now, without the watchdog's");
FIGURE(pinned, "Those of them that are pinned");
FIGURE(adds, "How often an event was offered a counter");
FIGURE(overflows, "The overflow interrupts taken");
FIGURE(created, "The events ever created; only the sum has a meaning");
FIGURE(existing, "Those of them that still exist");

/* Never called. It tells the watchdog's events from others. */
void bark(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
}

static ssize_t cpus_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	const struct pmu *pmu = dev_get_drvdata(device);
	DECLARE_BITMAP(cpus, 256) = {};
	int cpu;

	for_each_online_cpu(cpu) {
		if (cpu < 256 && pmu == &pmus[kind_of(cpu)])
			__set_bit(cpu, cpus);
	}
	return sysfs_emit(buffer, "%*pbl\n", 256, cpus);
}

static DEVICE_ATTR_RO(cpus);
static struct attribute *cpus_attributes[] = { &dev_attr_cpus.attr, NULL };
static const struct attribute_group cpus_group = { .attrs = cpus_attributes };

/* Only a hybrid machine's PMUs have the first. */
static const struct attribute_group *groups[NR_KINDS][4] = {
	[BIG] = { &cpus_group, &format_group, &big_events },
	[SMALL] = { &cpus_group, &format_group, &small_events },
};

static int register_kind(enum kind kind, const char *name, int type)
{
	pmus[kind] = any_kind;
	pmus[kind].attr_groups = groups[kind] + !hybrid;
#ifdef PERF_PMU_CAP_EXTENDED_HW_TYPE
	if (hybrid)
		pmus[kind].capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
#else
	if (hybrid)
		return -EOPNOTSUPP;
#endif
	return perf_pmu_register(&pmus[kind], name, type);
}

static struct perf_event *pin_cycles(unsigned int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };

	return perf_event_create_kernel_counter(&attr, cpu, NULL, bark, NULL);
}

/* The watchdog's events give up their hold on the module, which could not be unloaded otherwise. */
static int start_watchdog(unsigned int cpu)
{
	struct perf_event *event = watchdog ? pin_cycles(cpu) : NULL;

	if (IS_ERR_OR_NULL(event))
		return PTR_ERR_OR_ZERO(event);
	per_cpu_ptr(cpu_pmus, cpu)->watchdog = event;
	module_put(THIS_MODULE);
	return 0;
}

static int stop_watchdog(unsigned int cpu)
{
	if (watchdog) {
		__module_get(THIS_MODULE);
		perf_event_release_kernel(per_cpu_ptr(cpu_pmus, cpu)->watchdog);
	}
	return 0;
}

static int __init core_pmu_init(void)
{
	struct perf_event *real;
	int cpu, err;

	if (!counters[BIG] || !counters[SMALL] ||
	    max(counters[BIG], counters[SMALL]) >= MAX_COUNTERS)
		return -EINVAL;
	real = pin_cycles(0);
	if (!IS_ERR(real)) {
		perf_event_release_kernel(real);
		return -EBUSY;
	}
	cpu_pmus = alloc_percpu(struct cpu_pmu);
	if (!cpu_pmus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		set_up_timers(per_cpu_ptr(cpu_pmus, cpu));

	err = register_kind(BIG, hybrid ? "cpu_core" : "cpu", PERF_TYPE_RAW);
	if (err)
		goto free;
	err = hybrid ? register_kind(SMALL, "cpu_atom", -1) : 0;
	if (err)
		goto unregister_big;
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, start_watchdog,
					  stop_watchdog);
	if (hotplug_state >= 0)
		return 0;

	err = hotplug_state;
	if (hybrid)
		perf_pmu_unregister(&pmus[SMALL]);
unregister_big:
	perf_pmu_unregister(&pmus[BIG]);
free:
	free_percpu(cpu_pmus);
	return err;
}

static void __exit core_pmu_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	if (hybrid)
		perf_pmu_unregister(&pmus[SMALL]);
	perf_pmu_unregister(&pmus[BIG]);
	/* Up to Linux 6.1, the callback that frees a task's context reads its PMU. */
	rcu_barrier();
	free_percpu(cpu_pmus);
}

module_init(core_pmu_init);
module_exit(core_pmu_exit);

MODULE_DESCRIPTION("For kinperf's tests: a core PMU with the traits of x86's");
MODULE_LICENSE("GPL");
