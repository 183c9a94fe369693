// SPDX-License-Identifier: GPL-2.0
/* The probes that tally page faults on x86. They run before the handler enables interrupts. */
#include <linux/uaccess.h>

#include "probes/fault.h"
#include "probes/switch.h"
#include "probes/trigger.h"
#include "state/cpu.h"

static __always_inline void count_fault(enum kp_tally mode, unsigned long address,
					struct pt_regs *regs)
{
	__this_cpu_inc(kp_cpus.tallies[mode]);
	if (unlikely(__this_cpu_read(kp_cpus.plan.needs) & KP_NEEDS_FAULT_SAMPLES))
		kp_trigger_fault(regs, address);
}

/*
 * These probes see more faults than perf counts, so they leave out what it does: kernel addresses,
 * and faults that may not be handled.
 */
static __always_inline bool is_user_address(unsigned long address)
{
#ifdef CONFIG_X86_64
	if (unlikely(address >= TASK_SIZE_MAX))
		return (address & PAGE_MASK) == VSYSCALL_ADDR;
#endif
	return true;
}

void kp_on_user_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (__this_cpu_read(kp_cpus.member) && is_user_address(address))
		count_fault(KP_TALLY_USER_FAULTS, address, regs);
}

void kp_on_kernel_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (__this_cpu_read(kp_cpus.member) && !pagefault_disabled() && in_task() && current->mm &&
	    !kp_is_exiting(current) && is_user_address(address))
		count_fault(KP_TALLY_KERNEL_FAULTS, address, regs);
}
