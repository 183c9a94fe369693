// SPDX-License-Identifier: GPL-2.0
/* Holds one process's exec_update_lock, as an exec does that waits for a slow file system. */
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "holdup.h"

static int process;
module_param(process, int, 0644);

static struct task_struct *locker;

static void hold_exec_lock(void)
{
	struct pid *pid = find_get_pid(READ_ONCE(process));
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);

	put_pid(pid);
	if (!task)
		return;
	down_write(&task->signal->exec_update_lock);
	hold_up(by_sleeping);
	up_write(&task->signal->exec_update_lock);
	put_task_struct(task);
}

static int lock_when_told(void *unused)
{
	while (!kthread_should_stop()) {
		if (READ_ONCE(hold))
			hold_exec_lock();
		by_sleeping();
	}
	return 0;
}

static int __init exec_holdup_init(void)
{
	locker = kthread_run(lock_when_told, NULL, "exec_holdup");
	return PTR_ERR_OR_ZERO(locker);
}

static void __exit exec_holdup_exit(void)
{
	kthread_stop(locker);
}

module_init(exec_holdup_init);
module_exit(exec_holdup_exit);

MODULE_DESCRIPTION("For kinperf's tests: holds a process's exec lock");
MODULE_LICENSE("GPL");
