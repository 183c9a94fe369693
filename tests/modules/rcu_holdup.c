// SPDX-License-Identifier: GPL-2.0
/* Holds RCU grace periods up, with a reader that other tasks can preempt. */
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "bound_thread.h"
#include "holdup.h"

static struct task_struct *reader;

static int read_when_told(void *unused)
{
	set_user_nice(current, MAX_NICE);
	while (!kthread_should_stop()) {
		if (READ_ONCE(hold)) {
			rcu_read_lock();
			hold_up(by_spinning);
			rcu_read_unlock();
		}
		by_sleeping();
	}
	return 0;
}

static bool can_preempt_readers(void)
{
#ifdef CONFIG_PREEMPT_RCU
	return preempt_model_preemptible();
#else
	return false;
#endif
}

static int __init rcu_holdup_init(void)
{
	if (!can_preempt_readers())
		return -EOPNOTSUPP;
	/* RCU may boost it to real time, so it keeps away from the first CPU, which tests use. */
	reader = run_bound_thread(read_when_told, cpumask_last(cpu_online_mask));
	return PTR_ERR_OR_ZERO(reader);
}

static void __exit rcu_holdup_exit(void)
{
	kthread_stop(reader);
}

module_init(rcu_holdup_init);
module_exit(rcu_holdup_exit);

MODULE_DESCRIPTION("For kinperf's tests: holds RCU grace periods up");
MODULE_LICENSE("GPL");
