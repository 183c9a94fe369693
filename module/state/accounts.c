// SPDX-License-Identifier: GPL-2.0
/*
 * Accounts: giving a member one for each family that needs it, reading them, and taking them away.
 * Each @list is a member's. All but starting and stopping is done with interrupts off.
 */
#include "base/compat.h"
#include "state/accounts.h"
#include "state/room.h"
#include "state/slot.h"
#include "state/space.h"

#define MAX_READ_TRIES 8

/* For CREATE. After a failure too, kp_accounts_stop() releases what there is. */
int kp_accounts_start(struct kp_family *family)
{
	const struct kp_account *account;

	if (!kp_keeps_accounts(family))
		return 0;
	if (family->needs & KP_NEEDS_WAITS && kp_rooms_alloc(family))
		return -ENOMEM;
	family->own_counts_offset =
		struct_size(account, resources, family->needs & KP_NEEDS_RESOURCES ? 1 : 0);
	return kp_pool_init(&family->account_pool, NULL,
			    family->own_counts_offset + kp_nr_own_words(family) * sizeof(u64));
}

void kp_accounts_stop(struct kp_family *family)
{
	kp_pool_destroy(&family->account_pool);
	free_percpu(family->rooms);
}

static __always_inline void init_account(struct kp_account *account, struct kp_family *family)
{
	struct kp_resources *resources = account->resources;

	account->family = family;
	account->time_enabled = 0;
	if (kp_keeps_own_counts(family))
		memset(kp_own_counts(account), 0, kp_nr_own_words(family) * sizeof(u64));
	if (!(family->needs & KP_NEEDS_RESOURCES))
		return;
	/* The rest of these two is set when a wait starts, and when it gets a space. */
	resources->wait.cpu = smp_processor_id();
	resources->wait.kind = KP_WAIT_UNKNOWN;
	resources->space.mm = NULL;
	resources->space.peak_pages = 0;
	resources->modes = (struct kp_modes){};
}

static void link_account(struct kp_account *account, struct kp_account __rcu **list)
{
	RCU_INIT_POINTER(account->next, rcu_dereference_sched(*list));
	rcu_assign_pointer(*list, account);
}

/* Under the member's bucket's lock, or before it is in the table. kp_account_open() follows. */
__always_inline void kp_account_add(struct kp_account *account, struct kp_account __rcu **list,
				    struct kp_family *family)
{
	init_account(account, family);
	link_account(account, list);
}

/*
 * Starts its resources from what @task has and is doing now. @task keeps its memory meanwhile, and
 * is current or will be seen as a member by the switch probe before it next runs.
 */
__always_inline void kp_account_open(struct kp_account *account, struct task_struct *task)
{
	if (account->family->needs & KP_NEEDS_LEVELS)
		kp_space_join(account, task);
	if (account->family->needs & KP_NEEDS_WAITS && task != current)
		kp_wait_learn(account, task);
}

/* For a member that is not in the table yet. A task that is not being born may still be running. */
noinline bool kp_accounts_add_new(struct kp_account __rcu **list,
				  const struct kp_membership *membership, struct task_struct *task)
{
	struct kp_family *family;

	kp_for_each_family(family, membership) {
		struct kp_account *account;

		if (!kp_keeps_accounts(family))
			continue;
		account = kp_pool_take(&family->account_pool);
		if (!account)
			return false;
		kp_account_add(account, list, family);
		if (family->needs & KP_NEEDS_RESOURCES && kp_task_state(task) == TASK_NEW)
			kp_account_open(account, task);
	}
	return true;
}

/* For the cgroup families that a member gains. The caller frees what is left in @taken. */
bool kp_accounts_take(struct kp_account **taken, const struct kp_membership *from,
		      const struct kp_membership *to)
{
	struct kp_family *family;

	kp_for_each_family(family, to) {
		struct kp_account *account;

		if (!kp_keeps_accounts(family) || !kp_has_cgroup(family) ||
		    kp_membership_has(from, family))
			continue;
		account = kp_pool_take(&family->account_pool);
		if (!account)
			return false;
		init_account(account, family);
		RCU_INIT_POINTER(account->next, *taken);
		*taken = account;
	}
	return true;
}

/* Under the member's bucket's lock. It leaves @taken empty. */
void kp_accounts_add_taken(struct kp_account __rcu **list, struct kp_account **taken)
{
	while (*taken) {
		struct kp_account *account = *taken;

		*taken = rcu_dereference_sched(account->next);
		link_account(account, list);
	}
}

static void copy_own_counts(const struct kp_account *account, u64 *values)
{
	const struct kp_family *family = account->family;
	const u64 *own_counts = kp_own_counts(account);

	for (unsigned int i = 0; i < family->nr_events; i++)
		values[i] = READ_ONCE(own_counts[family->events[i].own_count]);
}

/* The room's lock keeps the wait from ending in between, and being counted twice or not at all. */
static void copy_with_wait(struct kp_account *account, u64 *values)
{
	struct kp_room *room = kp_room_lock(account);
	struct kp_wait_times times;

	copy_own_counts(account, values);
	kp_wait_so_far(account, room, &times);
	kp_room_unlock(room);
	kp_wait_times_add(values, account->family, &times);
}

static void put_levels(struct kp_account *account, u64 *values)
{
	const struct kp_family *family = account->family;
	u64 rss, peak;

	kp_space_read(account, &rss, &peak);
	for (unsigned int i = 0; i < family->nr_events; i++) {
		const struct kp_event *event = &family->events[i];

		if (event->needs & KP_NEEDS_LEVELS)
			values[i] = event->request.config == KINPERF_RESOURCE_RSS ? rss : peak;
	}
}

/* On a last try, the member may have folded again since @time_enabled was read. */
static void put_times(const struct kp_account *account, u64 time_enabled, u64 *running)
{
	const struct kp_family *family = account->family;
	u64 *turn_times = running + family->nr_events;

	for (unsigned int i = 0; i < family->nr_events; i++) {
		const unsigned int source = family->events[i].source;
		const u64 gap = min_t(u64, READ_ONCE(kp_own_gaps(account)[source]), time_enabled);

		running[i] = time_enabled - gap;
		turn_times[i] = min_t(u64, READ_ONCE(kp_own_turn_times(account)[source]), gap);
	}
}

static void copy_counts_and_times(struct kp_account *account, u64 time_enabled, u64 *values)
{
	if (account->family->needs & KP_NEEDS_WAITS)
		copy_with_wait(account, values);
	else
		copy_own_counts(account, values);
	if (kp_shares_pmu(account->family))
		put_times(account, time_enabled, values + account->family->nr_events);
}

/*
 * Under the member's bucket's lock: fills in its own counts, and returns its time enabled. It tries
 * again if a fold has added time meanwhile, but only a few times, since interrupts are off.
 */
u64 kp_account_read(struct kp_account *account, u64 *values)
{
	unsigned int tries = 0;
	u64 time_enabled;

	do {
		/* Pairs with the end of credit_member(). */
		time_enabled =
			smp_cond_load_acquire(&account->time_enabled, !(VAL & KP_ACCOUNT_FOLDING));
		copy_counts_and_times(account, time_enabled, values);
		/* Pairs with its start. */
		smp_rmb();
	} while (READ_ONCE(account->time_enabled) != time_enabled && ++tries < MAX_READ_TRIES);
	if (account->family->needs & KP_NEEDS_LEVELS)
		put_levels(account, values);
	return time_enabled;
}

static struct kp_account *unlink_account(struct kp_account __rcu **list,
					 const struct kp_family *family)
{
	struct kp_account __rcu **link = list;
	struct kp_account *account;

	while ((account = rcu_dereference_sched(*link)) && account->family != family)
		link = &account->next;
	if (account)
		rcu_assign_pointer(*link, rcu_dereference_sched(account->next));
	return account;
}

/* Under the member's bucket's lock, while the member may be running: free them after a grace period. */
void kp_accounts_unlink_dismissed(struct kp_account __rcu **list, struct kp_spares *unlinked)
{
	struct kp_account *account;

	for (account = rcu_dereference_sched(*list); account;
	     account = rcu_dereference_sched(account->next)) {
		if (!account->family->teardown.is_dismissed)
			continue;
		if (account->family->needs & KP_NEEDS_LEVELS)
			kp_space_leave(account);
		kp_spares_push(unlinked, unlink_account(list, account->family));
	}
}

/* Under the member's bucket's lock, while no other CPU runs it. It goes on @dropped, to be freed later. */
void kp_account_drop(struct kp_account __rcu **list, const struct kp_family *family,
		     struct kp_account **dropped)
{
	struct kp_account *account = unlink_account(list, family);

	if (!account)
		return;
	RCU_INIT_POINTER(account->next, *dropped);
	*dropped = account;
}

/* A whole list, while their task still exists. Its wait and its memory leave the family here. */
void kp_accounts_free(struct kp_account *account)
{
	while (account) {
		struct kp_account *next = rcu_dereference_sched(account->next);
		struct kp_family *family = account->family;

		if (family->needs & KP_NEEDS_USAGE)
			this_cpu_ptr(family->slots)->usage->orphaned_debt +=
				account->resources->modes.system_debt;
		if (family->needs & KP_NEEDS_WAITS)
			kp_wait_abandon(account);
		if (family->needs & KP_NEEDS_LEVELS)
			kp_space_leave(account);
		kp_pool_give(&family->account_pool, account);
		account = next;
	}
}
