// SPDX-License-Identifier: GPL-2.0
/* Which probe belongs to which of the kernel's tracepoints, and puts it there. Only workers call it. */
#include <linux/tracepoint.h>
#ifdef CONFIG_CGROUPS
#include <linux/cgroup.h>
#include <trace/events/cgroup.h>
#endif
#include <trace/events/kmem.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "probes/birth.h"
#include "probes/exec.h"
#include "probes/exit.h"
#include "probes/fault.h"
#include "probes/move.h"
#include "probes/switch.h"
#include "probes/syscall.h"
#include "probes/wait.h"
#include "setup/tracepoints.h"
#include "state/event.h"
#include "state/space.h"

/* After perf's own probes, so that a counted sched_switch or exit goes to the task that ran. */
#define PRIORITY (TRACEPOINT_DEFAULT_PRIO - 1)

/* Registration takes a void pointer, so make a changed signature a compile error here. */
#define PROBE(tracepoint, probe)                                                               \
	{                                                                                      \
		.name = #tracepoint,                                                           \
		.function = __builtin_choose_expr(                                             \
			sizeof((check_trace_callback_type_##tracepoint(probe), 1)), probe, 0), \
	}

struct kp_probe kp_task_probes[] = {
	PROBE(sched_switch, kp_on_switch),     PROBE(task_newtask, kp_on_birth),
	PROBE(sched_process_exit, kp_on_exit), PROBE(task_rename, kp_on_rename),
	PROBE(sched_process_exec, kp_on_exec), {},
};

struct kp_probe kp_fault_probes[] = {
#if KP_HAS_FAULT_PROBES
	PROBE(page_fault_user, kp_on_user_fault),
	PROBE(page_fault_kernel, kp_on_kernel_fault),
#endif
	{},
};

struct kp_probe kp_move_probes[] = {
#ifdef CONFIG_CGROUPS
	PROBE(cgroup_attach_task, kp_on_move),
#endif
	{},
};

struct kp_probe kp_entry_probes[] = { PROBE(sys_enter, kp_on_syscall_entry), {} };
struct kp_probe kp_return_probes[] = { PROBE(sys_exit, kp_on_syscall_return), {} };
struct kp_probe kp_wait_probes[] = { PROBE(sched_wakeup, kp_on_wakeup), {} };
struct kp_probe kp_space_probes[] = { PROBE(rss_stat, kp_on_resize), {} };

static void match_tracepoint(struct tracepoint *tracepoint, void *probes)
{
	for (struct kp_probe *probe = probes; probe->name; probe++) {
		if (!strcmp(probe->name, tracepoint->name))
			probe->tracepoint = tracepoint;
	}
}

/* Up to @end, or all for NULL. */
static void unregister_up_to(const struct kp_probe *probe, const struct kp_probe *end)
{
	for (; probe != end && probe->name; probe++)
		tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
}

int kp_register_probes(struct kp_probe *probes)
{
	if (!probes->tracepoint)
		for_each_kernel_tracepoint(match_tracepoint, probes);

	for (const struct kp_probe *probe = probes; probe->name; probe++) {
		int err = -EOPNOTSUPP;

		if (probe->tracepoint)
			err = tracepoint_probe_register_prio(probe->tracepoint, probe->function,
							     NULL, PRIORITY);
		if (err) {
			unregister_up_to(probes, probe);
			return err;
		}
	}
	return 0;
}

/* Some may still be running on return. */
void kp_unregister_probes(const struct kp_probe *probes)
{
	unregister_up_to(probes, NULL);
}
