/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ROOM_H
#define KP_ROOM_H

#include "base/compat.h"
#include "state/account.h"

/* The members of one family that last ran on one CPU, and are waiting now. */
struct kp_room {
	raw_spinlock_t lock; /* a leaf */
	u32 nr_waiting[KP_NR_WAITS];
	/* The ends of all its waits so far, less their starts. */
	u64 ends_less_starts[KP_NR_WAITS];
	/* The latest that anyone has seen on the wait clock. CPUs' clocks may differ a little. */
	s64 time;
} ____cacheline_aligned_in_smp;

struct kp_wait_times {
	u64 of[KP_WAIT_ANY + 1];
};

int kp_rooms_alloc(struct kp_family *family);
void kp_rooms_sum(const struct kp_family *family, struct kp_wait_times *times);

/* The rest needs interrupts off. Each @now is a reading of local_clock(). */
void kp_wait_so_far(const struct kp_account *account, struct kp_room *room,
		    struct kp_wait_times *times);

void kp_wait_begin(struct kp_account *account, enum kp_wait_kind kind, u64 now);
void kp_wait_learn(struct kp_account *account, const struct task_struct *task);
void kp_wait_wake(struct kp_account *account, u64 now);
u64 kp_wait_end(struct kp_account *account, u64 now, bool *is_overtaken);
u64 kp_wait_extend(struct kp_account *account, u64 planned, u64 now);
void kp_wait_abandon(struct kp_account *account);
u64 kp_wait_split(struct kp_account *account, s64 since);

static inline void kp_room_unlock(struct kp_room *room)
{
	raw_spin_unlock(&room->lock);
}

/* Each further try follows a migration of the member. */
static __always_inline struct kp_room *kp_room_lock(const struct kp_account *account)
{
	const struct kp_wait *wait = &account->resources->wait;

	for (;;) {
		const unsigned int cpu = READ_ONCE(wait->cpu);
		struct kp_room *room = per_cpu_ptr(account->family->rooms, cpu);

		raw_spin_lock(&room->lock);
		/* Pairs with kp_wait_end(). */
		if (likely(smp_load_acquire(&wait->cpu) == cpu))
			return room;
		kp_room_unlock(room);
	}
}

static inline bool kp_is_waiting(const struct kp_account *account)
{
	return READ_ONCE(account->resources->wait.kind) < KP_NR_WAITS;
}

/* For a task that has stopped running in @state. */
static inline enum kp_wait_kind kp_wait_kind_of(const struct task_struct *task, unsigned int state)
{
	if (!(state & ~(TASK_WAKING | TASK_NEW)))
		return KP_WAIT_RUNQUEUE;
	/* Apart from the first, these are what /proc shows as D. */
	if (task->in_iowait || state & TASK_RTLOCK_WAIT ||
	    (state & TASK_IDLE) == TASK_UNINTERRUPTIBLE)
		return KP_WAIT_IO;
	return KP_WAIT_SLEEP;
}

/* @values has an element for each of @family's events. */
static inline void kp_wait_times_add(u64 *values, const struct kp_family *family,
				     const struct kp_wait_times *times)
{
	for (const struct kp_event *event = family->first_wait; event; event = event->next_wait)
		WRITE_ONCE(values[event->index],
			   values[event->index] + times->of[event->wait_kind]);
}

#endif /* KP_ROOM_H */
