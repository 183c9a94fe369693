// SPDX-License-Identifier: GPL-2.0
/*
 * Holds unregister_ftrace_function() up or, while "refuse" is set, makes it fail as it does once
 * ftrace has shut itself down. ftrace cannot hook its own code, so a kprobe diverts the call.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>

#include "holdup.h"

#if defined(CONFIG_KPROBES) && defined(CONFIG_FUNCTION_TRACER)

static bool refuse;
module_param(refuse, bool, 0644);

static atomic_t nr_refusals;
module_param_named(refusals, nr_refusals.counter, int, 0444);

static struct ftrace_ops *last_refused;

/* For a test to clean up after an owner that has forgotten its hook, and is still loaded. */
static int remove_refused_hook(const char *text, const struct kernel_param *parameter)
{
	struct ftrace_ops *hook = xchg(&last_refused, NULL);

	return hook ? unregister_ftrace_function(hook) : -ENOENT;
}

module_param_call(remove_refused_hook, remove_refused_hook, NULL, NULL, 0200);

static int unregister_reluctantly(struct ftrace_ops *hook)
{
	int err = -ENODEV;

	if (READ_ONCE(hold))
		hold_up(by_sleeping);
	if (READ_ONCE(refuse)) {
		WRITE_ONCE(last_refused, hook);
		atomic_inc(&nr_refusals);
	} else {
		err = unregister_ftrace_function(hook);
	}
	module_put(THIS_MODULE);
	return err;
}

static int divert(struct kprobe *probe, struct pt_regs *regs)
{
	if ((!READ_ONCE(hold) && !READ_ONCE(refuse)) || !try_module_get(THIS_MODULE))
		return 0;
	instruction_pointer_set(regs, (unsigned long)unregister_reluctantly);
	return 1;
}

/* A kprobe without this handler may be optimized into a jump, which ignores the new address. */
static void stay_a_breakpoint(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static struct kprobe diversion = {
	.addr = (kprobe_opcode_t *)unregister_ftrace_function,
	.pre_handler = divert,
	.post_handler = stay_a_breakpoint,
};

static int __init ftrace_holdup_init(void)
{
	return register_kprobe(&diversion);
}

static void __exit ftrace_holdup_exit(void)
{
	unregister_kprobe(&diversion);
	/* A diverted task runs a few instructions here after its module_put(). */
	synchronize_rcu_tasks();
}

module_exit(ftrace_holdup_exit);

#else

static int __init ftrace_holdup_init(void)
{
	return -EOPNOTSUPP;
}

#endif

module_init(ftrace_holdup_init);

MODULE_DESCRIPTION("For kinperf's tests: delays or refuses the removal of ftrace hooks");
MODULE_LICENSE("GPL");
