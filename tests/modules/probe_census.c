// SPDX-License-Identifier: GPL-2.0
/* Counts the tracepoint probes that anyone registers with a priority, as kinperf does, or removes. */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/tracepoint.h>

#ifndef HAVE_FTRACE_REGS
#define ftrace_regs pt_regs
#endif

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

static int add_function(char *name)
{
	return ftrace_set_filter(&hook, (unsigned char *)name, strlen(name), false);
}

static int __init probe_census_init(void)
{
	int err = add_function("tracepoint_probe_register_prio") ?:
			  add_function("tracepoint_probe_unregister");

	if (!err)
		err = register_ftrace_function(&hook);
	if (err)
		ftrace_set_filter(&hook, NULL, 0, true);
	return err;
}

static void __exit probe_census_exit(void)
{
	WARN_ON(unregister_ftrace_function(&hook));
	ftrace_set_filter(&hook, NULL, 0, true);
}

module_init(probe_census_init);
module_exit(probe_census_exit);

MODULE_DESCRIPTION("For kinperf's tests: counts registrations of tracepoint probes");
MODULE_LICENSE("GPL");
