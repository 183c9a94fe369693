// SPDX-License-Identifier: GPL-2.0
/* Counts the tracepoint probes that anyone registers with a priority, as kinperf does, or removes. */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/tracepoint.h>

static atomic_t nr_registered, nr_removed;
module_param_named(registered, nr_registered.counter, int, 0444);
module_param_named(removed, nr_removed.counter, int, 0444);

#define REGISTER ((unsigned long)tracepoint_probe_register_prio)
#define REMOVE ((unsigned long)tracepoint_probe_unregister)

/* @ip is a few bytes into one of the two functions. */
static void notrace count_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *fregs)
{
	atomic_inc(ip - REGISTER < ip - REMOVE ? &nr_registered : &nr_removed);
}

static struct ftrace_ops hook = { .func = count_call };

static int __init probe_census_init(void)
{
	unsigned long functions[] = { REGISTER, REMOVE };
	int err = ftrace_set_filter_ips(&hook, functions, ARRAY_SIZE(functions), false, true);

	if (!err)
		err = register_ftrace_function(&hook);
	if (err)
		ftrace_free_filter(&hook);
	return err;
}

static void __exit probe_census_exit(void)
{
	WARN_ON(unregister_ftrace_function(&hook));
	ftrace_free_filter(&hook);
}

module_init(probe_census_init);
module_exit(probe_census_exit);

MODULE_DESCRIPTION("For kinperf's tests: counts registrations of tracepoint probes");
MODULE_LICENSE("GPL");
