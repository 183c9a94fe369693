// SPDX-License-Identifier: GPL-2.0
/*
 * The cgroups that are targets, and their families. Probes look them up with interrupts off. ATTACH
 * and the teardown worker change them, under kp_membership_lock.
 */
#include <linux/cgroup.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/magic.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "base/limit.h"
#include "state/cgroup.h"
#include "state/family.h"
#include "state/membership.h"

DEFINE_STATIC_KEY_FALSE(kp_follows_moves);
unsigned int kp_nr_cgroup_targets __read_mostly;
struct kp_moves kp_moves;

#ifdef CONFIG_CGROUPS

static DEFINE_READ_MOSTLY_HASHTABLE(targets_by_cgroup, 8);

bool kp_is_cgroup2(const struct cgroup *cgroup)
{
	return cgroup->root == &cgrp_dfl_root;
}

/* Under RCU or with interrupts off, which keeps the result from being freed. */
struct cgroup *kp_cgroup_of(const struct task_struct *task)
{
	return rcu_dereference_check(task->cgroups, rcu_read_lock_any_held())->dfl_cgrp;
}

/* Likewise, and by the ATTACH that has the family. */
bool kp_is_in_target(const struct kp_family *family, const struct task_struct *task)
{
	return cgroup_is_descendant(kp_cgroup_of(task), family->cgroup_target->cgroup);
}

static struct hlist_head *chain_of(u64 key)
{
	return &targets_by_cgroup[hash_64(key, HASH_BITS(targets_by_cgroup))];
}

/* In @key's chain. After NULL comes the first. */
static const struct kp_cgroup_target *next_target(const struct kp_cgroup_target *target, u64 key)
{
	struct hlist_node *next = target ? rcu_dereference_sched(hlist_next_rcu(&target->link)) :
					   rcu_dereference_sched(hlist_first_rcu(chain_of(key)));

	return hlist_entry_safe(next, struct kp_cgroup_target, link);
}

/* From the root down. No target lies deep, so nor does the walk go. */
struct kp_family *kp_next_cgroup_family(struct kp_cgroup_walk *walk)
{
	for (; walk->level <= min(walk->cgroup->level, KINPERF_MAX_CGROUP_DEPTH); walk->level++) {
		const u64 key = kp_ancestor_key(walk->cgroup, walk->level);

		do {
			walk->target = next_target(walk->target, key);
		} while (walk->target && walk->target->key != key);
		if (walk->target)
			return walk->target->family;
	}
	return NULL;
}

/* The kernel's own lookup takes an O_PATH fd, which proves no right to read the directory. */
static bool is_open_for_reading(int fd, struct cgroup *cgroup)
{
	struct file *file = fget(fd);
	bool is_same;

	if (!file)
		return false;
	is_same = file_inode(file)->i_sb->s_magic == CGROUP2_SUPER_MAGIC &&
		  file_inode(file)->i_ino == kernfs_ino(cgroup->kn);
	fput(file);
	return is_same;
}

/* The caller frees *@target, also after a failure. */
int kp_cgroup_target_open(struct kp_cgroup_target **target, int fd)
{
	struct cgroup *cgroup = cgroup_get_from_fd(fd);

	if (IS_ERR(cgroup))
		return cgroup == ERR_PTR(-ENOENT) ? -ESRCH : -EBADF;
	*target = kzalloc(sizeof(**target), GFP_KERNEL_ACCOUNT);
	if (!*target) {
		cgroup_put(cgroup);
		return -ENOMEM;
	}
	(*target)->cgroup = cgroup;
	(*target)->key = kp_ancestor_key(cgroup, cgroup->level);
	if (!is_open_for_reading(fd, cgroup))
		return -EBADF;
	return cgroup->level > KINPERF_MAX_CGROUP_DEPTH ? -EOPNOTSUPP : 0;
}

/* A walk only compares the cgroup's key, which is not reused within a grace period. */
void kp_cgroup_target_free(struct kp_cgroup_target *target)
{
	if (!target)
		return;
	cgroup_put(target->cgroup);
	kfree_rcu(target, rcu);
}

/* More could have none of its tasks, and every birth there would have to look at them. */
static bool is_crowded(u64 key, const struct kp_family *family)
{
	const struct kp_cgroup_target *other;
	unsigned int nr_peers = 0;

	hlist_for_each_entry(other, chain_of(key), link) {
		if (other->key == key && other->family->privileged == family->privileged)
			nr_peers += family->privileged ||
				    other->family->charge.user == family->charge.user;
	}
	return nr_peers >= kp_limit(KINPERF_LIMIT_TASK_FAMILIES);
}

/* By the ATTACH that has the family. What it leaves in *@target is the caller's to free. */
int kp_cgroup_target_set(struct kp_family *family, struct kp_cgroup_target **target,
			 struct kinperf_refusal *refusal)
{
	struct kp_cgroup_target *old = family->cgroup_target;

	if (old && old->cgroup == (*target)->cgroup)
		return 0;
	if (old && READ_ONCE(old->cgroup->self.flags) & CSS_ONLINE)
		return -EBUSY;
	if (mutex_lock_killable(&kp_membership_lock))
		return -EINTR;
	if (is_crowded((*target)->key, family)) {
		mutex_unlock(&kp_membership_lock);
		return kp_refuse(refusal, KINPERF_LIMIT_TASK_FAMILIES);
	}
	if (old)
		hlist_del_rcu(&old->link);
	else
		WRITE_ONCE(kp_nr_cgroup_targets, kp_nr_cgroup_targets + 1);
	swap(family->cgroup_target, *target);
	family->cgroup_target->family = family;
	hlist_add_head_rcu(&family->cgroup_target->link, chain_of(family->cgroup_target->key));
	mutex_unlock(&kp_membership_lock);
	return 0;
}

/* Returns whether the family had one. After a grace period no probe adds a task to it. */
bool kp_cgroup_target_drop(struct kp_family *family)
{
	if (!family->cgroup_target)
		return false;
	mutex_lock(&kp_membership_lock);
	hlist_del_rcu(&family->cgroup_target->link);
	WRITE_ONCE(kp_nr_cgroup_targets, kp_nr_cgroup_targets - 1);
	mutex_unlock(&kp_membership_lock);
	kp_cgroup_target_free(family->cgroup_target);
	family->cgroup_target = NULL;
	return true;
}

#else

bool kp_is_cgroup2(const struct cgroup *cgroup)
{
	return false;
}

struct cgroup *kp_cgroup_of(const struct task_struct *task)
{
	return NULL;
}

bool kp_is_in_target(const struct kp_family *family, const struct task_struct *task)
{
	return false;
}

struct kp_family *kp_next_cgroup_family(struct kp_cgroup_walk *walk)
{
	return NULL;
}

int kp_cgroup_target_open(struct kp_cgroup_target **target, int fd)
{
	return -EBADF;
}

void kp_cgroup_target_free(struct kp_cgroup_target *target)
{
}

int kp_cgroup_target_set(struct kp_family *family, struct kp_cgroup_target **target,
			 struct kinperf_refusal *refusal)
{
	return -EBADF;
}

bool kp_cgroup_target_drop(struct kp_family *family)
{
	return false;
}

#endif
