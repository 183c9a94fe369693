// SPDX-License-Identifier: GPL-2.0
/*
 * Holds one creator up in the task_newtask tracepoint. This probe has the default priority, so the
 * child is on the task list and kinperf's birth probe has not run yet. The creator keeps its CPU.
 */
#include <linux/tracepoint.h>

#include "holdup.h"

static int creator;
module_param(creator, int, 0644);

static struct tracepoint *births;

static void on_birth(void *data, struct task_struct *task, unsigned long clone_flags)
{
	if (current->pid == READ_ONCE(creator))
		hold_up(by_spinning);
}

static void match_births(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "task_newtask"))
		births = tracepoint;
}

static int __init birth_holdup_init(void)
{
	for_each_kernel_tracepoint(match_births, NULL);
	return births ? tracepoint_probe_register(births, on_birth, NULL) : -EOPNOTSUPP;
}

static void __exit birth_holdup_exit(void)
{
	tracepoint_probe_unregister(births, on_birth, NULL);
	tracepoint_synchronize_unregister();
}

module_init(birth_holdup_init);
module_exit(birth_holdup_exit);

MODULE_DESCRIPTION("For kinperf's tests: holds a birth up before kinperf sees it");
MODULE_LICENSE("GPL");
