// SPDX-License-Identifier: GPL-2.0
/*
 * No tracepoint reports new mappings, so this hooks perf_event_mmap(). ftrace is the cheap way, and
 * cannot be switched off. But older kernels keep all of perf's core from ftrace, which no header
 * tells, and there it takes a kprobe. Process context only, but for the hooks and the check.
 */
#include <linux/kprobes.h>

#include "base/compat.h"
#include "probes/gap.h"
#include "probes/vma.h"
#include "probes/vma_hook.h"
#include "state/cpu.h"
#include "state/slot.h"

#define HOOKED_FUNCTION "perf_event_mmap"

DEFINE_STATIC_KEY_FALSE(kp_hooks_by_kprobe);

#ifdef KP_CAN_HOOK_BY_FTRACE
static void notrace on_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			      struct ftrace_regs *fregs)
{
	if (this_cpu_read(kp_cpus.member))
		kp_on_mapping((struct vm_area_struct *)ftrace_regs_get_argument(fregs, 0));
}

/* Permanent, or the ftrace_enabled sysctl could switch it off in silence. */
static struct ftrace_ops hook = {
	.func = on_ftrace,
	.flags = FTRACE_OPS_FL_PERMANENT | KP_HOOK_FLAGS,
};

static bool has_filter;

/* The search by name is slow, so the filter is kept until the module is unloaded. */
static int set_filter(void)
{
	unsigned char function[] = HOOKED_FUNCTION;
	const int err = has_filter ? 0 : ftrace_set_filter(&hook, function, strlen(function), true);

	has_filter = !err;
	return err;
}

static int start_ftrace(void)
{
	return register_ftrace_function(&hook);
}

/* For ops in a module, this waits for callbacks that are running or preempted. */
static int stop_ftrace(void)
{
	return unregister_ftrace_function(&hook);
}

void kp_vma_hook_exit(void)
{
	if (has_filter)
		ftrace_set_filter(&hook, NULL, 0, true);
}
#else
#define has_filter false
#define start_ftrace() (-EOPNOTSUPP)
#define stop_ftrace() 0

static int set_filter(void)
{
	return -EOPNOTSUPP;
}

void kp_vma_hook_exit(void)
{
}
#endif

#ifdef KP_CAN_HOOK_BY_KPROBE
static struct kprobe breakpoint;

static int on_breakpoint(struct kprobe *probe, struct pt_regs *regs)
{
	if (this_cpu_read(kp_cpus.member))
		kp_on_mapping((struct vm_area_struct *)regs_get_kernel_argument(regs, 0));
	return 0;
}

static int start_kprobe(void)
{
	int err;

	breakpoint =
		(struct kprobe){ .symbol_name = HOOKED_FUNCTION, .pre_handler = on_breakpoint };
	err = register_kprobe(&breakpoint);
	if (!err)
		static_branch_enable(&kp_hooks_by_kprobe);
	return err;
}

/* Its grace period also covers the last check. */
static void stop_kprobe(void)
{
	static_branch_disable(&kp_hooks_by_kprobe);
	unregister_kprobe(&breakpoint);
}

/* Root can disarm all kprobes through debugfs, and their owners are not told. With interrupts off. */
void kp_vma_hook_check(const struct kp_plan *plan)
{
	if (READ_ONCE(*breakpoint.addr) != breakpoint.opcode)
		return;
	for (unsigned int i = 0; i < plan->nr_slots; i++) {
		struct kp_family *family = plan->slots[i]->family;

		if (family->records & KINPERF_RECORDS_MMAP &&
		    !kp_family_is(family, KINPERF_STATUS_MISSED_MAPPINGS))
			kp_note_missed_mapping(family);
	}
}
#else
#define start_kprobe() (-EOPNOTSUPP)
#define stop_kprobe() ((void)0)

void kp_vma_hook_check(const struct kp_plan *plan)
{
}
#endif

/* Where ftrace is the only way, INFO must know whether it will work. */
void kp_vma_hook_init(void)
{
	if (!__is_defined(KP_CAN_HOOK_BY_KPROBE))
		set_filter();
}

bool kp_can_see_mappings(void)
{
	return __is_defined(KP_CAN_HOOK_BY_KPROBE) || has_filter;
}

int kp_vma_hook_start(void)
{
	int err = set_filter();

	if (err != -ENOMEM)
		err = err ? start_kprobe() : start_ftrace();
	return !err || err == -ENOMEM ? err : -EOPNOTSUPP;
}

/* After a failure the hook is still in place. */
int kp_vma_hook_stop(void)
{
	if (!static_key_enabled(&kp_hooks_by_kprobe))
		return stop_ftrace();
	stop_kprobe();
	return 0;
}
