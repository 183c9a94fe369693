// SPDX-License-Identifier: GPL-2.0
/*
 * While "hold" is set, stops a CPU now and then inside kinperf's switch probe, as a host stops a
 * virtual CPU. The probe has read the clock there, and has not yet ended or begun any wait.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#define SWITCHES_PER_STOP 5
#define STOP_MS 2

static bool hold;
module_param(hold, bool, 0644);

static atomic_t nr_stops;
module_param_named(stops, nr_stops.counter, int, 0444);

static int stop_sometimes(struct kprobe *probe, struct pt_regs *regs)
{
	static atomic_t nr_switches;

	if (READ_ONCE(hold) && atomic_inc_return(&nr_switches) % SWITCHES_PER_STOP == 0) {
		atomic_inc(&nr_stops);
		mdelay(STOP_MS);
	}
	return 0;
}

static struct kprobe stop = {
	.symbol_name = "kinperf:start_resources",
	.pre_handler = stop_sometimes,
};

static int __init switch_holdup_init(void)
{
	return IS_ENABLED(CONFIG_KPROBES) ? register_kprobe(&stop) : -EOPNOTSUPP;
}

static void __exit switch_holdup_exit(void)
{
	unregister_kprobe(&stop);
}

module_init(switch_holdup_init);
module_exit(switch_holdup_exit);

MODULE_DESCRIPTION("For kinperf's tests: stops CPUs in the middle of its switch probe");
MODULE_LICENSE("GPL");
