// SPDX-License-Identifier: GPL-2.0
/*
 * Registers each group of probes while some family needs it, so that an idle module costs nothing.
 * Process context only.
 */
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat.h"
#include "family.h"
#include "fold.h"
#include "lifecycle.h"
#include "probe.h"
#include "refresh.h"
#include "table.h"
#include "vma.h"

/* After perf's own probes, so that a counted sched_switch or exit goes to the task that ran. */
#define PRIORITY (TRACEPOINT_DEFAULT_PRIO - 1)

struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

/* Registration takes a void pointer, so make a changed signature a compile error here. */
#define PROBE(tracepoint, probe)                                                               \
	{                                                                                      \
		.name = #tracepoint,                                                           \
		.function = __builtin_choose_expr(                                             \
			sizeof((check_trace_callback_type_##tracepoint(probe), 1)), probe, 0), \
	}

static struct probe task_probes[] = {
	PROBE(sched_switch, kp_on_switch),     PROBE(task_newtask, kp_on_birth),
	PROBE(sched_process_exit, kp_on_exit), PROBE(task_rename, kp_on_rename),
	PROBE(sched_process_exec, kp_on_exec), {},
};

static struct probe fault_probes[] = {
#if KP_HAS_FAULT_PROBES
	PROBE(page_fault_user, kp_on_user_fault),
	PROBE(page_fault_kernel, kp_on_kernel_fault),
#endif
	{},
};

static void match_tracepoint(struct tracepoint *tracepoint, void *probes)
{
	for (struct probe *probe = probes; probe->name; probe++) {
		if (!strcmp(probe->name, tracepoint->name))
			probe->tracepoint = tracepoint;
	}
}

/* Up to @end, or all for NULL. */
static void unregister_probes(const struct probe *probe, const struct probe *end)
{
	for (; probe != end && probe->name; probe++)
		tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
}

static int register_probes(struct probe *probes)
{
	if (!probes->tracepoint)
		for_each_kernel_tracepoint(match_tracepoint, probes)
			;

	for (const struct probe *probe = probes; probe->name; probe++) {
		int err = -EOPNOTSUPP;

		if (probe->tracepoint)
			err = tracepoint_probe_register_prio(probe->tracepoint, probe->function,
							     NULL, PRIORITY);
		if (err) {
			unregister_probes(probes, probe);
			return err;
		}
	}
	return 0;
}

/* The task probes are the last group to go, so this waits for the fault probes too. */
static void release_task_state(void)
{
	tracepoint_synchronize_unregister();
	kp_refresh_cancel();
	kp_cpus_stop();
	kp_members_stop();
	kp_table_stop();
}

static int start_task_probes(void)
{
	const int err = kp_table_start() ?: kp_members_start() ?: register_probes(task_probes);

	if (err)
		release_task_state();
	return err;
}

static void stop_task_probes(void)
{
	unregister_probes(task_probes, NULL);
	release_task_state();
}

static int start_fault_probes(void)
{
	return register_probes(fault_probes);
}

static void stop_fault_probes(void)
{
	unregister_probes(fault_probes, NULL);
}

enum {
	TASK_GROUP,
	FAULT_GROUP,
	VMA_GROUP,
	NR_GROUPS
};

static const struct {
	int (*start)(void);
	void (*stop)(void);
} groups[NR_GROUPS] = {
	[TASK_GROUP] = { start_task_probes, stop_task_probes },
	[FAULT_GROUP] = { start_fault_probes, stop_fault_probes },
	[VMA_GROUP] = { kp_vma_start, kp_vma_stop },
};

/* Outside the CPU hotplug lock, which patching the kernel's text takes. */
static DEFINE_MUTEX(probes_lock);
static unsigned int nr_users[NR_GROUPS];

static bool needs_group(const struct kp_family *family, unsigned int group)
{
	switch (group) {
	case FAULT_GROUP:
		return family->needs & KP_NEEDS_FAULT_PROBES;
	case VMA_GROUP:
		return family->records & KINPERF_RECORDS_MMAP;
	default:
		return true;
	}
}

static void put_groups_below(const struct kp_family *family, unsigned int group)
{
	lockdep_assert_held(&probes_lock);
	while (group--) {
		if (needs_group(family, group) && !--nr_users[group])
			groups[group].stop();
	}
}

int kp_probes_get(const struct kp_family *family)
{
	int err = 0;

	mutex_lock(&probes_lock);
	for (unsigned int group = 0; group < NR_GROUPS; group++) {
		if (!needs_group(family, group))
			continue;
		err = nr_users[group] ? 0 : groups[group].start();
		if (err) {
			put_groups_below(family, group);
			break;
		}
		nr_users[group]++;
	}
	mutex_unlock(&probes_lock);
	return err;
}

void kp_probes_put(const struct kp_family *family)
{
	mutex_lock(&probes_lock);
	put_groups_below(family, NR_GROUPS);
	mutex_unlock(&probes_lock);
}
