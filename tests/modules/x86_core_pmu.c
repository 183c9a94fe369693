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
#include <linux/sched/clock.h>
#include <linux/version.h>

#include <asm/irq_regs.h>

#include "x86_core_events.h"

#define MAX_COUNTERS 16
#define MIN_PERIOD 128
/* An emulated CPU would do nothing else if overflows came faster. */
#define MIN_OVERFLOW_NS (100 * NSEC_PER_USEC)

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

/* Not static per-CPU data, of which all modules together may have 8 KB. */
static struct cpu_pmu __percpu *cpu_pmus;
static struct pmu pmus[NR_KINDS];
static int hotplug_state;

static bool hybrid;
module_param(hybrid, bool, 0444);
MODULE_PARM_DESC(hybrid, "The odd CPUs are of a second kind");

static unsigned int counters[NR_KINDS] = { 4, 4 };
module_param_array(counters, uint, NULL, 0444);
MODULE_PARM_DESC(counters, "The general counters of each kind, beside the fixed one");

static bool watchdog = true;
module_param(watchdog, bool, 0444);
MODULE_PARM_DESC(watchdog, "A pinned event holds a general counter on each CPU");

static int miscount;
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

static enum kind kind_of(int cpu)
{
	return hybrid && cpu % 2 ? SMALL : BIG;
}

static bool is_ours(const struct perf_event *event)
{
	return event->pmu == &pmus[BIG] || event->pmu == &pmus[SMALL];
}

/* Never called. It tells the watchdog's events from others. */
static void bark(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
}

static bool is_watchdog(const struct perf_event *event)
{
	return event->overflow_handler == bark;
}

static u32 counts_per_ms(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const u64 mode_quarters = 3 * !attr->exclude_user + !attr->exclude_kernel;
	const u64 place_quarters = 4 * !attr->exclude_host + !attr->exclude_guest;
	const u64 percent = 100 + (event->hw.target ? 0 : READ_ONCE(miscount));

	return counts_per_us(event->hw.config) * mode_quarters * place_quarters * percent * 10 / 16;
}

struct demand {
	unsigned int all, for_fixed, for_first;
};

static void add_demand(struct demand *demand, const struct perf_event *event)
{
	if (!event || !is_ours(event))
		return;
	demand->all++;
	demand->for_fixed += event->hw.config == INSTRUCTIONS;
	demand->for_first += event->hw.config == ONE_COUNTER;
}

static bool fits(const struct demand *demand, enum kind kind)
{
	return demand->for_first <= 1 && demand->all - !!demand->for_fixed <= counters[kind];
}

static bool all_fit_here(void)
{
	struct demand demand = {};

	for (int i = 0; i < MAX_COUNTERS; i++)
		add_demand(&demand, this_cpu_ptr(cpu_pmus)->counters[i].event);
	return fits(&demand, kind_of(smp_processor_id()));
}

/* As on x86, a group is tried on an empty PMU, so one that the watchdog keeps out is accepted. */
static bool is_valid_group(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct demand demand = {};

	if (event->hw.config == NEEDS_LEADER && (!is_ours(leader) || leader->hw.config != LEADER))
		return false;
	if (leader == event)
		return true;
	if (is_ours(leader) && leader->pmu != event->pmu)
		return false;
	add_demand(&demand, event);
	add_demand(&demand, leader);
	for_each_sibling_event(sibling, leader) {
		if (sibling->state > PERF_EVENT_STATE_OFF)
			add_demand(&demand, sibling);
	}
	return fits(&demand, event->pmu - pmus);
}

static int check_period(struct perf_event *event, u64 period)
{
	return !event->attr.freq && period < MIN_PERIOD ? -EINVAL : 0;
}

static void destroy_event(struct perf_event *event)
{
	this_cpu_dec(cpu_pmus->figures.existing);
}

static int init_event(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const enum kind kind = event->pmu - pmus;
	struct hw_perf_event *hw = &event->hw;
	const int code = code_of(attr);

	if (attr->type != event->pmu->type && attr->type != PERF_TYPE_HARDWARE &&
	    attr->type != PERF_TYPE_HW_CACHE)
		return -ENOENT;
	/* perf then offers a generic event that names no PMU to the other kind. */
	if (hybrid && event->cpu >= 0 && (kind_of(event->cpu) != kind || !cpu_online(event->cpu)))
		return -ENOENT;
	if (attr->precise_ip || has_branch_stack(event))
		return -EOPNOTSUPP;
	if (code < 0)
		return code;
	if (code == BIG_ONLY && kind == SMALL)
		return -ENOENT;
	hw->config = code;
	if (!is_valid_group(event) ||
	    (is_sampling_event(event) && check_period(event, attr->sample_period)))
		return -EINVAL;

	/* perf would find this period from the overflows. From here on its tick adjusts it. */
	if (attr->freq && attr->sample_freq) {
		hw->sample_period = counts_per_ms(event) * 1000ULL / attr->sample_freq ?: 1;
		hw->last_period = hw->sample_period;
		local64_set(&hw->period_left, hw->sample_period);
	}
	if (!is_watchdog(event)) {
		this_cpu_inc(cpu_pmus->figures.created);
		this_cpu_inc(cpu_pmus->figures.existing);
		event->destroy = destroy_event;
	}
	return 0;
}

static struct counter *counter_of(const struct perf_event *event)
{
	return &this_cpu_ptr(cpu_pmus)->counters[event->hw.idx];
}

static u64 reading(const struct counter *counter)
{
	return mul_u64_u32_div(local_clock(), counter->counts_per_ms, NSEC_PER_MSEC);
}

static void read_event(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	u64 before, now;

	if (hw->state & PERF_HES_STOPPED)
		return;
	do {
		before = local64_read(&hw->prev_count);
		now = reading(counter_of(event));
	} while (local64_cmpxchg(&hw->prev_count, before, now) != before);
	local64_add(now - before, &event->count);
	local64_sub(now - before, &hw->period_left);
}

static void arm_overflow(struct counter *counter)
{
	const u64 left = clamp_t(s64, local64_read(&counter->event->hw.period_left), 0, S32_MAX);

	if (is_sampling_event(counter->event) && counter->counts_per_ms)
		hrtimer_start(&counter->overflow,
			      max_t(u64, left * NSEC_PER_MSEC / counter->counts_per_ms,
				    MIN_OVERFLOW_NS),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart overflow(struct hrtimer *timer)
{
	struct counter *counter = container_of(timer, struct counter, overflow);
	struct perf_event *event = counter->event;
	struct hw_perf_event *hw = &event->hw;
	struct pt_regs *regs = get_irq_regs();
	struct perf_sample_data data;

	this_cpu_inc(cpu_pmus->figures.overflows);
	read_event(event);
	if (local64_read(&hw->period_left) <= 0) {
		perf_sample_data_init(&data, 0, hw->last_period);
		hw->last_period = hw->sample_period;
		if (local64_add_return(hw->sample_period, &hw->period_left) <= 0)
			local64_set(&hw->period_left, hw->sample_period);
		if (regs &&
		    !(user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel))
			event->overflow_handler(event, &data, regs);
	}
	if (!(hw->state & PERF_HES_STOPPED))
		arm_overflow(counter);
	return HRTIMER_NORESTART;
}

static void start_event(struct perf_event *event, int flags)
{
	struct counter *counter = counter_of(event);

	if (WARN_ON_ONCE(counter->event != event || !(event->hw.state & PERF_HES_STOPPED)))
		return;
	counter->counts_per_ms = counts_per_ms(event);
	local64_set(&event->hw.prev_count, reading(counter));
	WRITE_ONCE(event->hw.state, 0);
	arm_overflow(counter);
}

static void stop_event(struct perf_event *event, int flags)
{
	read_event(event);
	WRITE_ONCE(event->hw.state, PERF_HES_STOPPED | PERF_HES_UPTODATE);
	hrtimer_try_to_cancel(&counter_of(event)->overflow);
}

static void tally(const struct perf_event *event, int change)
{
	if (is_watchdog(event))
		return;
	this_cpu_add(cpu_pmus->figures.events, change);
	this_cpu_add(cpu_pmus->figures.pinned, event->group_leader->attr.pinned ? change : 0);
}

static int add_event(struct perf_event *event, int flags)
{
	struct cpu_pmu *here = this_cpu_ptr(cpu_pmus);
	int i = 0;

	here->figures.adds++;
	while (here->counters[i].event)
		if (++i > counters[kind_of(smp_processor_id())])
			return -EINVAL;
	here->counters[i].event = event;
	if (!here->is_adding_group && !all_fit_here()) {
		here->counters[i].event = NULL;
		return -EINVAL;
	}
	event->hw.idx = i;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	tally(event, 1);
	if (flags & PERF_EF_START)
		start_event(event, flags);
	return 0;
}

static void delete_event(struct perf_event *event, int flags)
{
	stop_event(event, flags);
	counter_of(event)->event = NULL;
	tally(event, -1);
}

static void start_group(struct pmu *pmu, unsigned int flags)
{
	this_cpu_write(cpu_pmus->is_adding_group, flags == PERF_PMU_TXN_ADD);
}

static void end_group(struct pmu *pmu)
{
	this_cpu_write(cpu_pmus->is_adding_group, false);
}

/* After a failure, perf deletes the group's events and cancels. */
static int commit_group(struct pmu *pmu)
{
	end_group(pmu);
	return all_fit_here() ? 0 : -EINVAL;
}

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
static int is_for_this_cpu(struct perf_event *event)
{
	return event->pmu == &pmus[kind_of(smp_processor_id())];
}
#else
static bool is_not_for_cpu(struct pmu *pmu, int cpu)
{
	return pmu != &pmus[kind_of(cpu)];
}
#endif

static const struct pmu any_kind = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
	.capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS,
	.filter_match = is_for_this_cpu,
#else
	.filter = is_not_for_cpu,
#endif
	.event_init = init_event,
	.add = add_event,
	.del = delete_event,
	.start = start_event,
	.stop = stop_event,
	.read = read_event,
	.start_txn = start_group,
	.commit_txn = commit_group,
	.cancel_txn = end_group,
	.check_period = check_period,
};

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
	if (hybrid)
		pmus[kind].capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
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

static void set_up_timers(struct cpu_pmu *pmu)
{
	for (int i = 0; i < MAX_COUNTERS; i++) {
		struct hrtimer *timer = &pmu->counters[i].overflow;

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		timer->function = overflow;
#else
		hrtimer_setup(timer, overflow, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#endif
	}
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
	free_percpu(cpu_pmus);
}

module_init(core_pmu_init);
module_exit(core_pmu_exit);

MODULE_DESCRIPTION("For kinperf's tests: a core PMU with the traits of x86's");
MODULE_LICENSE("GPL");
