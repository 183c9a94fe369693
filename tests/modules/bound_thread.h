/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BOUND_THREAD_H
#define BOUND_THREAD_H

#include <linux/kthread.h>

/* The kernel's own helper for this is too new for some lanes. */
static inline struct task_struct *run_bound_thread(int (*function)(void *), unsigned int cpu)
{
	struct task_struct *thread = kthread_create(function, NULL, KBUILD_MODNAME "/%u", cpu);

	if (!IS_ERR(thread)) {
		kthread_bind(thread, cpu);
		wake_up_process(thread);
	}
	return thread;
}

#endif /* BOUND_THREAD_H */
