// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU for guests that have none, whose overflows come in real NMIs.
 *
 * Its one event counts the NMIs that a CPU takes. A thread on CPU 0 wakes on a timer and sends one
 * to each other CPU that has the event. As an oracle, the module also counts for itself the NMIs
 * that interrupt one process.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include <asm/apic.h>
#include <asm/nmi.h>

#include "bound_thread.h"

#define PMU_NAME "test_nmi"
#define COUNTERS 4
#define SENDER_CPU 0

struct cpu_pmu {
	struct perf_event *events[COUNTERS];
	/* From the sending of an NMI to its handler, which so knows ours from others. */
	bool expected;
	unsigned long watched_nmis;
};

static DEFINE_PER_CPU(struct cpu_pmu, cpu_pmus);
static struct task_struct *sender;

static unsigned int interval_us = 500;
module_param(interval_us, uint, 0644);
MODULE_PARM_DESC(interval_us, "The time between two NMIs on a CPU");

static int watched_pid = -1;
module_param(watched_pid, int, 0644);
MODULE_PARM_DESC(watched_pid, "The process that watched_nmis is about");

static int get_watched_nmis(char *buffer, const struct kernel_param *param)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(cpu_pmus, cpu).watched_nmis);
	return sysfs_emit(buffer, "%lu\n", sum);
}

static const struct kernel_param_ops watched_nmis_ops = { .get = get_watched_nmis };
module_param_cb(watched_nmis, &watched_nmis_ops, NULL, 0444);
MODULE_PARM_DESC(watched_nmis, "NMIs that interrupted a thread of watched_pid");

static void count_nmi(struct perf_event *event, struct pt_regs *regs)
{
	struct hw_perf_event *hw = &event->hw;
	struct perf_sample_data data;

	if (READ_ONCE(hw->state) & PERF_HES_STOPPED)
		return;
	if (user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel)
		return;

	local64_inc(&event->count);
	if (!is_sampling_event(event))
		return;

	/* Each NMI overflows, whatever the period: kinperf refuses one of 1. */
	perf_sample_data_init(&data, 0, 1);
	/* perf_event_overflow() is not exported. */
	event->overflow_handler(event, &data, regs);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct cpu_pmu *pmu = this_cpu_ptr(&cpu_pmus);

	if (!READ_ONCE(pmu->expected))
		return NMI_DONE;

	if (current->tgid == READ_ONCE(watched_pid))
		WRITE_ONCE(pmu->watched_nmis, pmu->watched_nmis + 1);
	for (int i = 0; i < COUNTERS; i++) {
		struct perf_event *event = READ_ONCE(pmu->events[i]);

		if (event)
			count_nmi(event, regs);
	}
	WRITE_ONCE(pmu->expected, false);
	return NMI_HANDLED;
}

static bool wants_nmi(struct cpu_pmu *pmu)
{
	for (int i = 0; i < COUNTERS; i++)
		if (READ_ONCE(pmu->events[i]))
			return !READ_ONCE(pmu->expected);
	return false;
}

static void send_nmis(void)
{
	int cpu;

	/* With preemption off, no CPU goes offline between the check and its NMI. */
	preempt_disable();
	for_each_online_cpu(cpu) {
		struct cpu_pmu *pmu = per_cpu_ptr(&cpu_pmus, cpu);

		if (cpu == SENDER_CPU || !wants_nmi(pmu))
			continue;
		/* The handler must see this when the NMI arrives. */
		smp_store_mb(pmu->expected, true);
		apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	}
	preempt_enable();
}

static int run_sender(void *unused)
{
	while (!kthread_should_stop()) {
		unsigned int pause = READ_ONCE(interval_us);

		send_nmis();
		usleep_range(pause, pause + pause / 8);
	}
	return 0;
}

static int init_event(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type || event->attr.config)
		return -ENOENT;
	return event->attr.freq ? -EINVAL : 0;
}

static void start_event(struct perf_event *event, int flags)
{
	WRITE_ONCE(event->hw.state, 0);
}

static void stop_event(struct perf_event *event, int flags)
{
	WRITE_ONCE(event->hw.state, PERF_HES_STOPPED | PERF_HES_UPTODATE);
}

static int add_event(struct perf_event *event, int flags)
{
	struct cpu_pmu *pmu = this_cpu_ptr(&cpu_pmus);

	for (int i = 0; i < COUNTERS; i++) {
		if (pmu->events[i])
			continue;
		event->hw.idx = i;
		if (flags & PERF_EF_START)
			start_event(event, flags);
		else
			stop_event(event, flags);
		WRITE_ONCE(pmu->events[i], event);
		return 0;
	}
	return -EAGAIN;
}

static void delete_event(struct perf_event *event, int flags)
{
	stop_event(event, flags);
	WRITE_ONCE(this_cpu_ptr(&cpu_pmus)->events[event->hw.idx], NULL);
}

/* The handler keeps the count up to date. */
static void read_event(struct perf_event *event)
{
}

static struct pmu nmi_pmu = {
	.module = THIS_MODULE,
	/* Before 6.2, only a machine's own PMU may have the hardware context. */
	.task_ctx_nr = perf_sw_context,
	.event_init = init_event,
	.add = add_event,
	.del = delete_event,
	.start = start_event,
	.stop = stop_event,
	.read = read_event,
};

/* An NMI that came after its handler had gone would be reported as a hardware fault. */
static void wait_for_nmis_in_flight(void)
{
	int cpu;

	for_each_online_cpu(cpu)
		while (READ_ONCE(per_cpu(cpu_pmus, cpu).expected))
			usleep_range(1000, 2000);
}

static int __init nmi_pmu_init(void)
{
	int err;

	err = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, PMU_NAME);
	if (err)
		return err;

	sender = run_bound_thread(run_sender, SENDER_CPU);
	if (IS_ERR(sender)) {
		err = PTR_ERR(sender);
		goto unregister_handler;
	}

	err = perf_pmu_register(&nmi_pmu, PMU_NAME, -1);
	if (!err)
		return 0;

	kthread_stop(sender);
unregister_handler:
	unregister_nmi_handler(NMI_LOCAL, PMU_NAME);
	return err;
}

static void __exit nmi_pmu_exit(void)
{
	perf_pmu_unregister(&nmi_pmu);
	kthread_stop(sender);
	wait_for_nmis_in_flight();
	unregister_nmi_handler(NMI_LOCAL, PMU_NAME);
}

module_init(nmi_pmu_init);
module_exit(nmi_pmu_exit);

MODULE_DESCRIPTION("A PMU for kinperf's tests that overflows in real NMIs");
MODULE_LICENSE("GPL");
