// SPDX-License-Identifier: GPL-2.0
/*
 * Makes other CPUs fold, or look again at what they count. The calls that interrupt them wait for
 * the answer, so they need interrupts on.
 */
#include "base/queue.h"
#include "probes/fold.h"
#include "probes/plan.h"
#include "probes/refresh.h"
#include "probes/switch.h"
#include "state/family.h"
#include "state/membership.h"

static void refresh_here(void *unused)
{
	struct kp_cpu *cpu = this_cpu_ptr(&kp_cpus);

	/* Pairs with the barrier before kp_cpu_summon(): a summons that this clears is followed. */
	smp_store_mb(cpu->is_summoned, false);
	kp_refresh();
	kp_retire_if_idle(cpu);
}

/* On return @cpu has left whatever it was doing with interrupts off, and has folded. */
void kp_cpu_refresh(unsigned int cpu)
{
	smp_call_function_single(cpu, refresh_here, NULL, true);
}

/*
 * Likewise, but only if it is counting. A change that took an interrupt on @cpu is seen by whatever
 * it starts to count after that.
 */
void kp_cpu_refresh_if_counting(unsigned int cpu)
{
	if (READ_ONCE(per_cpu_ptr(&kp_cpus, cpu)->membership))
		kp_cpu_refresh(cpu);
}

/* For a new member that may be running there. The caller has issued a barrier since it joined. */
void kp_cpu_summon(unsigned int cpu)
{
	WRITE_ONCE(per_cpu_ptr(&kp_cpus, cpu)->is_summoned, true);
}

bool kp_cpu_is_involved(unsigned int cpu)
{
	const struct kp_cpu *state = per_cpu_ptr(&kp_cpus, cpu);

	/* Pairs with refresh_here() and kp_retire_if_idle(). */
	return smp_load_acquire(&state->is_summoned) || smp_load_acquire(&state->is_involved);
}

static bool needs_refresh(int cpu, void *unused)
{
	return kp_cpu_is_involved(cpu);
}

/*
 * On return every CPU acts on the members, memberships and enabled families of now. It interrupts
 * only those that have run a member lately, so it does not wait for probes on the others.
 */
void kp_cpus_refresh(void)
{
	kp_plans_outdate();
	/* Pairs with get_involved(). */
	smp_mb();
	on_each_cpu_cond(needs_refresh, refresh_here, NULL, true);
}

static void refresh_from_worker(struct work_struct *work)
{
	kp_cpus_refresh();
}

static DECLARE_WORK(refresh_work, refresh_from_worker);

/* For a probe, which cannot wait for other CPUs. Any that switches first notices by itself. */
void kp_cpus_refresh_soon(bool others_may_be_running)
{
	kp_plans_outdate();
	kp_refresh();
	if (others_may_be_running)
		queue_work(kp_queues[KP_QUEUE_PROMPT], &refresh_work);
}

/* After the last probe has returned. */
void kp_refresh_cancel(void)
{
	cancel_work_sync(&refresh_work);
}

/* With preemption off. A member that has exited counts until it is switched out. */
static __always_inline bool runs_member(int cpu, void *family)
{
	const struct kp_cpu *state = per_cpu_ptr(&kp_cpus, cpu);
	/* Pairs with kp_fold_and_stop() and start_counting(). */
	const struct kp_membership *running = smp_load_acquire(&state->membership);

	/* Pairs with switch_from_waiter(). In between, the member neither runs nor waits. */
	if (unlikely(smp_load_acquire(&state->is_beginning_wait)) &&
	    ((const struct kp_family *)family)->needs & KP_NEEDS_WAITS)
		return true;
	if (!running)
		return false;
	return running == &kp_no_families ? kp_has_cgroup(family) :
					    kp_membership_has(running, family);
}

/* Only a hint, since it may switch at any moment. */
bool kp_cpu_counts_for(unsigned int cpu, const struct kp_family *family)
{
	bool runs;

	preempt_disable();
	runs = runs_member(cpu, (void *)family);
	preempt_enable();
	return runs && kp_family_is(family, KINPERF_STATUS_ENABLED);
}

static bool runs_elsewhere(const struct kp_family *family)
{
	const unsigned int self = smp_processor_id();

	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (cpu != self && cpu_online(cpu) && runs_member(cpu, (void *)family))
			return true;
	}
	return false;
}

static void fold_here(void *unused)
{
	kp_fold();
}

/* Bring @family's slots and own counts up to date. Needs interrupts on, and does not sleep. */
void kp_cpus_fold(const struct kp_family *family)
{
	preempt_disable();
	/* Asking costs far less than a cross call that finds nobody to interrupt. */
	if (runs_elsewhere(family)) {
		on_each_cpu_cond(runs_member, fold_here, (void *)family, true);
	} else if (runs_member(smp_processor_id(), (void *)family)) {
		local_irq_disable();
		kp_fold();
		local_irq_enable();
	}
	preempt_enable();
}
