// SPDX-License-Identifier: GPL-2.0
/*
 * Plans: which slots a CPU folds into while it runs the members of one membership. A CPU makes its
 * own with interrupts off, perhaps under the run-queue lock. Any context may outdate them all.
 */
#include "probes/effort.h"
#include "probes/gap.h"
#include "probes/plan.h"
#include "state/cgroup.h"
#include "state/membership.h"
#include "state/slot.h"

atomic_long_t kp_plan_generation __read_mostly;

void kp_plans_outdate(void)
{
	/* Pairs with kp_make_plan(), which must see what made the old plans wrong. */
	atomic_long_inc_return_release(&kp_plan_generation);
}

static unsigned int fixed_effort_of(const struct kp_family *family)
{
	const unsigned int usage = family->needs & KP_NEEDS_USAGE ? KP_EFFORT_USAGE : 0;
	const unsigned int nr_folded = family->nr_events - family->nr_syscall_events;

	return KP_EFFORT_FAMILY + usage + nr_folded * KP_EFFORT_EVENT +
	       family->nr_sources * KP_EFFORT_SOURCE + family->nr_sampled * KP_EFFORT_SAMPLED_EVENT;
}

/* Returns its fixed effort. */
static unsigned int add_family(struct kp_plan *plan, const struct kp_family *family)
{
	struct kp_slot *slot = this_cpu_ptr(family->slots);

	if (unlikely(slot->revision != atomic_read(&family->revision)))
		kp_slot_catch_up(slot);
	plan->slots[plan->nr_slots++] = slot;
	plan->needs |= family->needs;
	plan->publish_interval = min(plan->publish_interval, family->publish_interval);
	return fixed_effort_of(family);
}

/* Returns their fixed effort. */
static unsigned int add_families(struct kp_plan *plan, bool privileged)
{
	const struct kp_family *family;
	unsigned int effort = 0;

	kp_for_each_family(family, plan->membership) {
		/* A family that is disabled must still know who is waiting. */
		plan->needs |= family->needs & KP_NEEDS_WAITS;
		if (family->privileged == privileged &&
		    kp_family_is(family, KINPERF_STATUS_ENABLED))
			effort += add_family(plan, family);
	}
	return effort;
}

static struct kp_plan *begin_plan(struct kp_cpu *cpu, const struct kp_membership *membership)
{
	struct kp_plan *plan = &cpu->plan;

	/* An NMI uses the plan only if it sees a member. */
	WRITE_ONCE(cpu->member, NULL);
	barrier();

	/* Pairs with kp_plans_outdate(). */
	plan->generation = atomic_long_read_acquire(&kp_plan_generation);
	plan->membership = membership;
	plan->nr_slots = 0;
	plan->needs = 0;
	plan->publish_interval = KINPERF_MAX_PUBLISH_INTERVAL;
	return plan;
}

static void end_plan(struct kp_plan *plan)
{
	/* Leave the timer some time to be late. */
	plan->publish_interval -= plan->publish_interval / 16;
	barrier();
}

noinline void kp_make_plan(struct kp_cpu *cpu, const struct kp_membership *membership)
{
	struct kp_plan *plan = begin_plan(cpu, membership);

	plan->privileged_effort = add_families(plan, true);
	plan->nr_privileged = plan->nr_slots;
	plan->unprivileged_effort = add_families(plan, false);
	end_plan(plan);
}

/*
 * The task's last record is written, so own counts could not have this part, nor samples follow. Nor
 * can its rights be judged any more, so an unprivileged family must have had it until just now.
 */
static bool takes_exit(const struct kp_family *family, const struct kp_membership *had)
{
	return !kp_keeps_own_counts(family) && !family->nr_sampled &&
	       kp_family_is(family, KINPERF_STATUS_ENABLED) &&
	       (family->privileged || kp_membership_has(had, family));
}

/* Whether some family of @task's cgroup counts the end of its exit. @had may be NULL. */
bool kp_has_takers_of_exit(const struct task_struct *task, const struct kp_membership *had)
{
	const struct kp_family *family;

	if (task->flags & PF_KTHREAD)
		return false;
	kp_for_each_cgroup_family(family, kp_cgroup_of(task)) {
		if (takes_exit(family, had))
			return true;
	}
	return false;
}

/* A walk can meet a family twice, while ATTACH gives it another cgroup. */
static bool is_in_plan(const struct kp_plan *plan, const struct kp_family *family)
{
	for (unsigned int i = 0; i < plan->nr_slots; i++) {
		if (plan->slots[i]->family == family)
			return true;
	}
	return false;
}

/* For those families. They can be more than a task may have. */
void kp_make_exit_plan(struct kp_cpu *cpu, const struct task_struct *task,
		       const struct kp_membership *had)
{
	struct kp_plan *plan = begin_plan(cpu, &kp_no_families);
	struct kp_family *family;

	kp_for_each_cgroup_family(family, kp_cgroup_of(task)) {
		if (!takes_exit(family, had) || is_in_plan(plan, family))
			continue;
		if (plan->nr_slots < ARRAY_SIZE(plan->slots))
			add_family(plan, family);
		else
			kp_note_lost_task(family);
	}
	end_plan(plan);
}
