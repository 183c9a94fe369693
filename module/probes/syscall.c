// SPDX-License-Identifier: GPL-2.0
/*
 * The probes that count single system calls. A family may name hundreds, so they add straight to
 * its slot, and a fold passes those events over. They run in the calling task with interrupts on,
 * and newer kernels may preempt them.
 */
#include <linux/compat.h>
#include <linux/ftrace.h>
#include <linux/nospec.h>
#include <asm/syscall.h>

#include "base/syscall_ids.h"
#include "probes/syscall.h"
#include "state/cpu.h"
#include "state/member.h"
#include "state/slot.h"

/*
 * A change of the sequence makes readers start again, and they would never finish beside a member
 * that keeps calling. Only a 32-bit reader can tear one word, and only when its upper half changes.
 */
static void add_one(struct kinperf_slot *totals, unsigned int event)
{
	u64 *value = &kp_slot_values(totals)[event];
	const u64 sum = *value + 1;

	if (likely(lower_32_bits(sum))) {
		WRITE_ONCE(*value, sum);
		return;
	}
	kp_slot_begin_write(totals);
	WRITE_ONCE(*value, sum);
	kp_slot_end_write(totals);
}

static void credit_syscall(const struct kp_member *member, const struct kp_family *family,
			   const struct kp_event *event)
{
	const struct kp_account *account = kp_account_of(member, family);
	u64 *count;

	/* Gone only if the family is closing. */
	if (unlikely(!account))
		return;
	count = &kp_own_counts(account)[event->own_count];
	WRITE_ONCE(*count, *count + 1);
}

static void count_for_family(const struct kp_slot *slot, const struct kp_member *member,
			     unsigned int point)
{
	const struct kp_family *family = slot->family;

	if (!family->events_at_syscall)
		return;
	for (const struct kp_event *event = family->events_at_syscall[point]; event;
	     event = event->next_at_syscall) {
		add_one(slot->totals, event->index);
		if (kp_keeps_own_counts(family))
			credit_syscall(member, family, event);
	}
}

/* As perf does, leave out the calls of 32-bit programs, whose numbers mean something else. */
static unsigned int number_of_syscall(struct pt_regs *regs)
{
#ifdef ARCH_TRACE_IGNORE_COMPAT_SYSCALLS
	if (unlikely(arch_trace_is_compat_syscall(regs)))
		return UINT_MAX;
#endif
	return syscall_get_nr(current, regs);
}

static noinline void count_syscall(struct pt_regs *regs, unsigned int first_point)
{
	unsigned int number = number_of_syscall(regs);
	const struct kp_cpu *cpu;

	if (number >= NR_syscalls)
		return;
	number = array_index_nospec(number, NR_syscalls);
	lockdep_assert_irqs_enabled();
	local_irq_disable();
	cpu = this_cpu_ptr(&kp_cpus);
	for (unsigned int i = 0; cpu->member && i < cpu->plan.nr_slots; i++)
		count_for_family(cpu->plan.slots[i], cpu->member, first_point + number);
	local_irq_enable();
}

void kp_on_syscall_entry(void *data, struct pt_regs *regs, long number)
{
	if (this_cpu_read(kp_cpus.member))
		count_syscall(regs, 0);
}

void kp_on_syscall_return(void *data, struct pt_regs *regs, long result)
{
	if (this_cpu_read(kp_cpus.member))
		count_syscall(regs, KP_FIRST_SYSCALL_RETURN);
}
