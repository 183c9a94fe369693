// SPDX-License-Identifier: GPL-2.0
/*
 * Turns: each CPU has a dealer, a worker that changes which counters of sharing families are seated
 * there. It sleeps until a fold finds that members miss a counter, and goes back to sleep when all
 * that they want fits, or they have gone. Process context only, but for the call that wakes it.
 */
#include <linux/cred.h>

#include "base/compat.h"
#include "base/queue.h"
#include "probes/refresh.h"
#include "setup/groups.h"
#include "setup/seats.h"
#include "setup/turns.h"
#include "state/slot.h"

#define TURN msecs_to_jiffies(10)
/* A family keeps its place in line for this long after its members last ran on a CPU. */
#define PATIENCE (HZ / 4)
/* However long the line is, native events get the PMU after this many turns. */
#define MAX_ROUND 8

struct dealer {
	struct delayed_work work;
	struct work_struct on_its_cpu;
	struct completion has_run_there;
	unsigned int cpu;
	unsigned long turn_end;

	/* Under kp_seats_lock. */
	bool is_rotating;
	bool has_served_a_user; /* with all their groups, in this round */
	unsigned int nr_turns; /* in this round */
	u64 next_user;
};

static DEFINE_PER_CPU(struct dealer, dealers);
/* Sorted by user. Under kp_seats_lock. */
static LIST_HEAD(sharers);

#define for_each_sharer(family) list_for_each_entry(family, &sharers, turns_link)

static u64 user_of(const struct kp_family *family)
{
	return __kuid_val(family->charge.uid);
}

static struct kp_hand *hand_on(const struct kp_family *family, unsigned int cpu)
{
	return &per_cpu_ptr(family->slots, cpu)->hand;
}

static bool wants_turns(const struct kp_family *family, unsigned int cpu)
{
	return hand_on(family, cpu)->is_in_line;
}

/* Returns whether any members have run there since the last look. It interrupts nobody. */
static bool look_at_sharers(unsigned int cpu)
{
	const struct kp_family *family;
	bool has_any_run = false;

	for_each_sharer(family) {
		const u64 time = READ_ONCE(kp_totals_on(family, cpu)->time_enabled);
		struct kp_hand *hand = hand_on(family, cpu);

		if (time != hand->seen_time || kp_cpu_counts_for(cpu, family)) {
			hand->seen_time = time;
			hand->patience_end = jiffies + PATIENCE;
			has_any_run = true;
		}
		hand->is_in_line = time_before(jiffies, hand->patience_end);
	}
	return has_any_run;
}

/* The first family in line whose user is @user or a later one, or NULL. */
static const struct kp_family *first_in_line(u64 user, unsigned int cpu)
{
	const struct kp_family *family;

	for_each_sharer(family) {
		if (user_of(family) >= user && wants_turns(family, cpu))
			return family;
	}
	return NULL;
}

/* Without unseating anything, so that those who have their counters lose nothing. */
static bool seat_everyone(unsigned int cpu)
{
	const struct kp_family *family;

	for_each_sharer(family) {
		if (wants_turns(family, cpu) && kp_groups_seat(family, 0, cpu) < family->nr_sources)
			return false;
	}
	return kp_seats_all_run(cpu);
}

/*
 * Goes on where that user's last turn ended, and returns whether it came to the end of their groups.
 * Clears *@is_whole if it did not start at their beginning.
 */
static bool deal_to_user(u64 user, unsigned int cpu, bool *is_whole)
{
	const struct kp_family *family;

	for_each_sharer(family) {
		struct kp_hand *hand = hand_on(family, cpu);

		if (user_of(family) != user || !hand->is_in_line)
			continue;
		*is_whole &= !hand->next_source;
		hand->next_source = kp_groups_seat(family, hand->next_source, cpu);
		if (hand->next_source == family->nr_sources)
			continue;
		/* It does not even fit alone, for now, and must not hold up the line. */
		if (!kp_seats_have(cpu, KINPERF_CLAIM_TURNS))
			hand->next_source = kp_next_leader(family, hand->next_source);
		return false;
	}
	for_each_sharer(family) {
		if (user_of(family) == user)
			hand_on(family, cpu)->next_source = 0;
	}
	return true;
}

/* Users begin turns in rotation, so many groups only thin out their own user's share. */
static bool deal_to_users(struct dealer *dealer)
{
	const unsigned int cpu = dealer->cpu;
	bool is_whole = !dealer->next_user;
	const struct kp_family *family;

	while ((family = first_in_line(dealer->next_user, cpu))) {
		const bool begins_turn = !kp_seats_have(cpu, KINPERF_CLAIM_TURNS);
		const u64 user = user_of(family);

		if (!deal_to_user(user, cpu, &is_whole)) {
			dealer->next_user = user + begins_turn;
			return false;
		}
		dealer->has_served_a_user = true;
		dealer->next_user = user + 1;
	}
	return is_whole;
}

static void begin_round(struct dealer *dealer)
{
	dealer->has_served_a_user = false;
	dealer->nr_turns = 0;
}

/* Returns whether it has seated all that is wanted. A round ends with a turn that is empty. */
static bool deal_turn(struct dealer *dealer)
{
	bool ends_round = dealer->nr_turns >= MAX_ROUND;

	kp_unseat_turn_takers(dealer->cpu);
	if (!first_in_line(dealer->next_user, dealer->cpu)) {
		dealer->next_user = 0;
		ends_round |= dealer->has_served_a_user;
	}
	if (ends_round) {
		begin_round(dealer);
		return false;
	}
	dealer->nr_turns++;
	return deal_to_users(dealer);
}

static void stop_rotating(struct dealer *dealer)
{
	dealer->is_rotating = false;
	dealer->next_user = 0;
	begin_round(dealer);
}

static void deal(struct dealer *dealer)
{
	const unsigned int cpu = dealer->cpu;

	kp_trial_begin(cpu);
	dealer->is_rotating = dealer->is_rotating || !seat_everyone(cpu);
	if (dealer->is_rotating && deal_turn(dealer))
		stop_rotating(dealer);
	kp_trial_end(cpu);
	WRITE_ONCE(dealer->turn_end, jiffies + TURN);
}

static void call_after_turn(struct dealer *dealer)
{
	const long rest = READ_ONCE(dealer->turn_end) - jiffies;

	queue_delayed_work(kp_queues[KP_QUEUE_TURNS], &dealer->work, clamp_t(long, rest, 0, TURN));
}

static void keep_dealing(struct dealer *dealer)
{
	WRITE_ONCE(per_cpu_ptr(&kp_pmus, dealer->cpu)->is_dealer_due, true);
	queue_delayed_work(kp_queues[KP_QUEUE_TURNS], &dealer->work, TURN);
}

static void go_to_sleep(const struct dealer *dealer)
{
	WRITE_ONCE(per_cpu_ptr(&kp_pmus, dealer->cpu)->is_dealer_due, false);
	/* A member that has come since the last look could not call. */
	kp_cpu_refresh_if_counting(dealer->cpu);
}

static void run_dealer(struct dealer *dealer)
{
	const unsigned int cpu = dealer->cpu;

	down_read(&kp_seats_lock);
	kp_seats_tidy(cpu);
	if (look_at_sharers(cpu)) {
		deal(dealer);
	} else if (dealer->is_rotating && !first_in_line(0, cpu)) {
		kp_unseat_turn_takers(cpu);
		stop_rotating(dealer);
	}
	if (dealer->is_rotating)
		keep_dealing(dealer);
	else
		go_to_sleep(dealer);
	up_read(&kp_seats_lock);
}

static void run_on_its_cpu(struct work_struct *work)
{
	struct dealer *dealer = container_of(work, struct dealer, on_its_cpu);

	run_dealer(dealer);
	complete(&dealer->has_run_there);
}

/*
 * From another CPU each step would be an interrupt. Also, a trial can push an ordinary user's steady
 * counter out for a moment, and this way no member runs meanwhile, which is worth a longer wait.
 */
static bool try_on_its_cpu(struct dealer *dealer)
{
	const bool has_flexible = kp_seats_have(dealer->cpu, KINPERF_CLAIM_FLEXIBLE);

	reinit_completion(&dealer->has_run_there);
	queue_work_on(dealer->cpu, system_highpri_wq, &dealer->on_its_cpu);
	wait_for_completion_timeout(&dealer->has_run_there, has_flexible ? PATIENCE : TURN);
	return !cancel_work_sync(&dealer->on_its_cpu);
}

/* It stays off a CPU that runs no member, and a real-time task can keep it off any. */
static void run_anywhere(struct work_struct *work)
{
	struct dealer *dealer = container_of(work, struct dealer, work.work);

	if (!kp_cpu_is_involved(dealer->cpu) || !try_on_its_cpu(dealer))
		run_dealer(dealer);
}

/* In a hard interrupt, since a fold may hold the run-queue lock. */
static void on_call(struct irq_work *interrupt)
{
	struct kp_pmu *pmu = container_of(interrupt, struct kp_pmu, call_dealer);

	call_after_turn(per_cpu_ptr(&dealers, pmu->cpu));
}

/* Otherwise a user could have every turn by creating one family after another. */
static bool may_go_first(const struct kp_family *newcomer, unsigned int cpu)
{
	const struct kp_family *family;

	look_at_sharers(cpu);
	for_each_sharer(family) {
		if (user_of(family) != user_of(newcomer) && wants_turns(family, cpu))
			return newcomer->privileged;
	}
	return true;
}

/* So that a command is counted from its first instruction. Returns a group that can never fit. */
static unsigned int deal_first_turn(const struct kp_family *family, unsigned int cpu,
				    const struct pmu **checked)
{
	struct dealer *dealer = per_cpu_ptr(&dealers, cpu);
	struct kp_hand *hand = hand_on(family, cpu);
	unsigned int too_large;

	hand->patience_end = jiffies + PATIENCE;
	if (kp_groups_seat(family, 0, cpu) == family->nr_sources)
		return family->nr_sources;
	too_large = kp_groups_check(family, cpu, checked);
	if (too_large < family->nr_sources)
		return too_large;

	if (may_go_first(family, cpu)) {
		kp_unseat_turn_takers(cpu);
		hand->next_source = kp_groups_seat(family, 0, cpu);
	}
	dealer->is_rotating = true;
	keep_dealing(dealer);
	return family->nr_sources;
}

static void insert_sharer(struct kp_family *newcomer)
{
	struct kp_family *family;

	for_each_sharer(family) {
		if (user_of(family) > user_of(newcomer))
			break;
	}
	list_add_tail(&newcomer->turns_link, &family->turns_link);
}

/*
 * For a holder that has its counters, and again whenever it gets another. After a failure too,
 * kp_turns_leave() follows.
 */
int kp_turns_join(struct kp_family *family, struct kp_counter_refusal *refusal)
{
	const struct pmu *checked = NULL;
	unsigned int cpu;

	down_write(&kp_seats_lock);
	if (list_empty(&family->turns_link))
		insert_sharer(family);
	up_write(&kp_seats_lock);

	for_each_online_cpu(cpu) {
		unsigned int too_large;

		down_write(&kp_seats_lock);
		kp_trial_begin(cpu);
		too_large = deal_first_turn(family, cpu, &checked);
		kp_trial_end(cpu);
		up_write(&kp_seats_lock);
		if (too_large < family->nr_sources) {
			refusal->refusal.event = family->sources[too_large].event->index;
			refusal->refusal.cpu = cpu;
			refusal->reason = KINPERF_REASON_GROUP;
			return -ENOSPC;
		}
	}
	return 0;
}

/* It need not have joined. On return no dealer looks at it. */
void kp_turns_leave(struct kp_family *family)
{
	if (!(family->needs & KP_NEEDS_TURNS))
		return;
	down_write(&kp_seats_lock);
	list_del_init(&family->turns_link);
	up_write(&kp_seats_lock);
}

/* After counters have been made anew on @cpu: if all fit, members that come later miss nothing. */
void kp_turns_resume(unsigned int cpu)
{
	struct dealer *dealer = per_cpu_ptr(&dealers, cpu);
	const struct kp_family *family;

	down_write(&kp_seats_lock);
	kp_trial_begin(cpu);
	for_each_sharer(family) {
		if (dealer->is_rotating || kp_groups_seat(family, 0, cpu) < family->nr_sources) {
			dealer->is_rotating = true;
			keep_dealing(dealer);
			break;
		}
	}
	kp_trial_end(cpu);
	up_write(&kp_seats_lock);
}

void kp_turns_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct dealer *dealer = per_cpu_ptr(&dealers, cpu);
		struct kp_pmu *pmu = per_cpu_ptr(&kp_pmus, cpu);

		INIT_DELAYED_WORK(&dealer->work, run_anywhere);
		INIT_WORK(&dealer->on_its_cpu, run_on_its_cpu);
		init_completion(&dealer->has_run_there);
		dealer->cpu = cpu;
		INIT_LIST_HEAD(&pmu->seats);
		pmu->cpu = cpu;
		pmu->call_dealer = IRQ_WORK_INIT_HARD(on_call);
	}
}

/* After the last teardown. */
void kp_turns_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu_ptr(&kp_pmus, cpu)->call_dealer);
		cancel_delayed_work_sync(&per_cpu_ptr(&dealers, cpu)->work);
	}
}
