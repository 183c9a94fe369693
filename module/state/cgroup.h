/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CGROUP_H
#define KP_CGROUP_H

#include <linux/jump_label.h>
#include <linux/types.h>

struct cgroup;
struct kinperf_refusal;
struct kp_family;
struct task_struct;

/* A family's hold on its cgroup. Read under RCU or with interrupts off. */
struct kp_cgroup_target {
	struct hlist_node link;
	struct cgroup *cgroup;
	u64 key; /* what a walk knows that cgroup by */
	struct kp_family *family;
	struct rcu_head rcu;
};

/* A walk over the families whose cgroup is this one or lies above it. Zero all but @cgroup. */
struct kp_cgroup_walk {
	struct cgroup *cgroup;
	int level;
	const struct kp_cgroup_target *target;
};

/* Moves between cgroups are numbered, and settled in that order. */
struct kp_moves {
	unsigned long last_queued;
	unsigned long last_settled;
};

/* On while the move probe is registered, so that cgroups cost nothing until somebody asks. */
DECLARE_STATIC_KEY_FALSE(kp_follows_moves);
extern unsigned int kp_nr_cgroup_targets;
extern struct kp_moves kp_moves;

bool kp_is_cgroup2(const struct cgroup *cgroup);
struct cgroup *kp_cgroup_of(const struct task_struct *task);
bool kp_is_in_target(const struct kp_family *family, const struct task_struct *task);
struct kp_family *kp_next_cgroup_family(struct kp_cgroup_walk *walk);

int kp_cgroup_target_open(struct kp_cgroup_target **target, int fd);
void kp_cgroup_target_free(struct kp_cgroup_target *target);
int kp_cgroup_target_set(struct kp_family *family, struct kp_cgroup_target **target,
			 struct kinperf_refusal *refusal);
bool kp_cgroup_target_drop(struct kp_family *family);

#define kp_for_each_cgroup_family(family, start)                 \
	for (struct kp_cgroup_walk walk = { .cgroup = (start) }; \
	     ((family) = kp_next_cgroup_family(&walk));)

/* If so, the table of members lasts for as long as the caller has interrupts off. */
static __always_inline bool kp_has_cgroup_targets(void)
{
	return static_branch_unlikely(&kp_follows_moves) && READ_ONCE(kp_nr_cgroup_targets);
}

/* If not, every task has the families that its cgroup calls for. */
static __always_inline bool kp_has_unsettled_moves(void)
{
	/* Pairs with settle_moves(). */
	const unsigned long last_settled = smp_load_acquire(&kp_moves.last_settled);

	return last_settled != READ_ONCE(kp_moves.last_queued);
}

#endif /* KP_CGROUP_H */
