// SPDX-License-Identifier: GPL-2.0
/*
 * Rooms, in which members wait. A room's total is the number waiting times the time now, plus the
 * ends of its waits less their starts, so read() visits no member. A wait ends in the room in which
 * it began, which makes each room's total right by itself whenever it is read.
 *
 * A switch reads the clock before it locks a room, and a host may stop a virtual CPU in between.
 * Other CPUs then move the room's time past that reading: the switch is overtaken.
 *
 * The switch and wake-up probes call this under a run-queue lock.
 */
#include <linux/sched/clock.h>

#include "base/compat.h"
#include "state/room.h"
#include "state/slot.h"

int kp_rooms_alloc(struct kp_family *family)
{
	unsigned int cpu;

	family->rooms = alloc_percpu_gfp(struct kp_room, GFP_KERNEL_ACCOUNT);
	if (!family->rooms)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		raw_spin_lock_init(&per_cpu_ptr(family->rooms, cpu)->lock);
	return 0;
}

static __always_inline s64 advance_room(struct kp_room *room, const struct kp_family *family,
					u64 now)
{
	room->time = max(room->time, kp_wait_clock(family, now));
	return room->time;
}

static __always_inline void sum_kinds(struct kp_wait_times *times)
{
	times->of[KP_WAIT_ANY] =
		times->of[KP_WAIT_RUNQUEUE] + times->of[KP_WAIT_IO] + times->of[KP_WAIT_SLEEP];
}

/* With interrupts on: all of the family's waits, with those that are under way. */
void kp_rooms_sum(const struct kp_family *family, struct kp_wait_times *times)
{
	unsigned int cpu;

	*times = (struct kp_wait_times){};
	for_each_possible_cpu(cpu) {
		struct kp_room *room = per_cpu_ptr(family->rooms, cpu);
		s64 time;

		raw_spin_lock_irq(&room->lock);
		time = advance_room(room, family, local_clock());
		for (unsigned int kind = 0; kind < KP_NR_WAITS; kind++)
			times->of[kind] +=
				room->ends_less_starts[kind] + (u64)time * room->nr_waiting[kind];
		raw_spin_unlock_irq(&room->lock);
	}
	sum_kinds(times);
}

static __always_inline void enter_room(struct kp_room *room, struct kp_wait *wait,
				       enum kp_wait_kind kind, s64 time)
{
	room->nr_waiting[kind]++;
	room->ends_less_starts[kind] -= time;
	wait->woken = time;
	WRITE_ONCE(wait->kind, kind);
}

static __always_inline void leave_room(struct kp_room *room, const struct kp_wait *wait)
{
	room->nr_waiting[wait->kind]--;
	room->ends_less_starts[wait->kind] += room->time;
}

static __always_inline void start_wait(struct kp_room *room, struct kp_wait *wait,
				       enum kp_wait_kind kind, s64 time)
{
	wait->since = time;
	wait->first_kind = kind;
	enter_room(room, wait, kind, time);
}

static __always_inline void measure_wait(const struct kp_room *room, const struct kp_wait *wait,
					 struct kp_wait_times *times)
{
	*times = (struct kp_wait_times){};
	times->of[wait->first_kind] = wait->woken - wait->since;
	times->of[wait->kind] += room->time - wait->woken;
	times->of[KP_WAIT_ANY] = room->time - wait->since;
}

/* Under the lock of @room, which is the account's. */
void kp_wait_so_far(const struct kp_account *account, struct kp_room *room,
		    struct kp_wait_times *times)
{
	*times = (struct kp_wait_times){};
	if (!kp_is_waiting(account))
		return;
	advance_room(room, account->family, local_clock());
	measure_wait(room, &account->resources->wait, times);
}

static void add_to_own_counts(const struct kp_account *account, const struct kp_wait_times *times)
{
	const struct kp_family *family = account->family;
	u64 *own_counts = kp_own_counts(account);

	for (unsigned int kind = 0; kind <= KP_WAIT_ANY; kind++) {
		const struct kp_event *event = family->wait_of_kind[kind];

		if (event)
			WRITE_ONCE(own_counts[event->source],
				   own_counts[event->source] + times->of[kind]);
	}
}

/* To this CPU's slot, and to the own counts. */
static __always_inline void credit_wait(const struct kp_account *account,
					const struct kp_wait_times *times)
{
	const struct kp_family *family = account->family;
	struct kinperf_slot *totals = this_cpu_ptr(family->slots)->totals;

	kp_slot_begin_write(totals);
	kp_wait_times_add(kp_slot_values(totals), family, times);
	kp_slot_end_write(totals);
	if (kp_keeps_own_counts(family))
		add_to_own_counts(account, times);
}

/* It ends at the room's time. Returns its length. */
static __always_inline u64 complete_wait(struct kp_room *room, struct kp_account *account)
{
	const struct kp_wait *wait = &account->resources->wait;
	struct kp_wait_times times;

	leave_room(room, wait);
	measure_wait(room, wait, &times);
	credit_wait(account, &times);
	return times.of[KP_WAIT_ANY];
}

/* Returns whether the room has passed @time. Otherwise that becomes the room's. */
static __always_inline bool has_overtaken(struct kp_room *room, s64 time)
{
	if (unlikely(room->time > time))
		return true;
	room->time = time;
	return false;
}

/*
 * The start of a wait that should have begun at @time. The room may also be ahead because another
 * CPU's clock is, so go back by no more than this CPU has really been delayed, nor to before ENABLE.
 */
static noinline s64 backdate(const struct kp_room *room, const struct kp_family *family, s64 time)
{
	const s64 delay = kp_wait_clock(family, local_clock()) - time;
	s64 earliest;

	/* Pairs with change_enabled(): the start is no older than the clock that gave @time. */
	smp_rmb();
	earliest = max(time, READ_ONCE(family->wait_clock_start));
	return min(max(room->time - delay, earliest), room->time);
}

/* The member stops running. */
__always_inline void kp_wait_begin(struct kp_account *account, enum kp_wait_kind kind, u64 now)
{
	struct kp_room *room = kp_room_lock(account);

	/* Only a family that is closing can have missed the end of the last one. */
	if (likely(!kp_is_waiting(account))) {
		s64 time = kp_wait_clock(account->family, now);

		if (has_overtaken(room, time))
			time = backdate(room, account->family, time);
		start_wait(room, &account->resources->wait, kind, time);
	}
	kp_room_unlock(room);
}

/* For a member that has just joined. If a probe has met it since, that probe knew better. */
void kp_wait_learn(struct kp_account *account, const struct task_struct *task)
{
	struct kp_wait *wait = &account->resources->wait;
	struct kp_room *room = kp_room_lock(account);

	if (wait->kind == KP_WAIT_UNKNOWN) {
		advance_room(room, account->family, local_clock());
		start_wait(room, wait, kp_wait_kind_of(task, kp_task_state(task)), room->time);
	}
	kp_room_unlock(room);
}

/* From now on it waits only for a CPU. */
__always_inline void kp_wait_wake(struct kp_account *account, u64 now)
{
	struct kp_wait *wait = &account->resources->wait;
	struct kp_room *room = kp_room_lock(account);

	if (wait->kind == KP_WAIT_IO || wait->kind == KP_WAIT_SLEEP) {
		advance_room(room, account->family, now);
		leave_room(room, wait);
		enter_room(room, wait, KP_WAIT_RUNQUEUE, room->time);
	}
	kp_room_unlock(room);
}

/*
 * The member runs here from @now on. Returns how long it has waited. A reader may have been told
 * that it waited beyond @now. Then the wait ends that much later, and @is_overtaken is set.
 */
__always_inline u64 kp_wait_end(struct kp_account *account, u64 now, bool *is_overtaken)
{
	struct kp_wait *wait = &account->resources->wait;
	struct kp_room *room = kp_room_lock(account);
	u64 length = 0;

	if (kp_is_waiting(account)) {
		if (has_overtaken(room, kp_wait_clock(account->family, now)))
			*is_overtaken = true;
		length = complete_wait(room, account);
		wait->ended = room->time;
	} else {
		wait->ended = 0;
	}
	WRITE_ONCE(wait->kind, KP_WAIT_NONE);
	/* Pairs with kp_room_lock(): from here on, this CPU's lock covers the wait. */
	smp_store_release(&wait->cpu, smp_processor_id());
	kp_room_unlock(room);
	return length;
}

/* After kp_wait_end() at @planned: the member is queued until @now. Returns the time that this adds. */
u64 kp_wait_extend(struct kp_account *account, u64 planned, u64 now)
{
	const struct kp_wait *wait = &account->resources->wait;
	const struct kp_family *family = account->family;
	struct kp_room *room = kp_room_lock(account);
	struct kp_wait_times times = {};

	/* Otherwise it has joined this family since. */
	if (wait->kind == KP_WAIT_NONE) {
		const s64 start = max(wait->ended, kp_wait_clock(family, planned));

		times.of[KP_WAIT_RUNQUEUE] = max_t(s64, kp_wait_clock(family, now) - start, 0);
		sum_kinds(&times);
		room->ends_less_starts[KP_WAIT_RUNQUEUE] += times.of[KP_WAIT_RUNQUEUE];
		credit_wait(account, &times);
	}
	kp_room_unlock(room);
	return times.of[KP_WAIT_ANY];
}

/* The member leaves the family, perhaps in its sleep. Under its bucket's lock, or out of reach. */
void kp_wait_abandon(struct kp_account *account)
{
	bool is_overtaken; /* no matter, since no running follows */

	if (kp_is_waiting(account))
		kp_wait_end(account, local_clock(), &is_overtaken);
}

/* If the wait that began at @since is still under way, ends it, starts another, and returns its length. */
u64 kp_wait_split(struct kp_account *account, s64 since)
{
	struct kp_wait *wait = &account->resources->wait;
	struct kp_room *room = kp_room_lock(account);
	u64 length = 0;

	if (kp_is_waiting(account) && wait->since == since) {
		advance_room(room, account->family, local_clock());
		length = complete_wait(room, account);
		start_wait(room, wait, wait->kind, room->time);
	}
	kp_room_unlock(room);
	return length;
}
