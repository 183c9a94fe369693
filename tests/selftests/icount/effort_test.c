// SPDX-License-Identifier: GPL-2.0
/* However much a user asks for, one fault or timer run keeps interrupts off only so long. */
#include <sys/resource.h>

#include "../helpers/icount.h"
#include "../helpers/sample.h"
#include "../helpers/test.h"
#include "../helpers/user.h"

/* What docs/security.md promises. */
#define MOST_INSTRUCTIONS 200000

#define FAMILIES 32
#define SAMPLED 16
#define ALL_EVENTS 512
/* With a few more, folds would use up all the effort, and leave none for a sample. */
#define MANY_EVENTS 320
#define DEPTH 130
#define OCCASIONS 9
#define RING_SIZE (256 * 1024)
#define CLOCK_PERIOD (2 * MS)
#define USER_CLOCK SOFTWARE(TASK_CLOCK, USER_ONLY, .sample_period = CLOCK_PERIOD)

SUITE(effort);

struct demand {
	struct kinperf_event sampled;
	int nr_events;
	__u32 parts;
	__u32 flags;
};

static struct family families[FAMILIES];
static __u64 costs[OCCASIONS];

/* All CPUs share one clock, so the outsider's instructions would count as ours. */
static void become_lone_user(pid_t outsider)
{
	const struct rlimit unlimited = { 64 << 20, 64 << 20 };

	must(!kill(outsider, SIGSTOP) && !setrlimit(RLIMIT_MEMLOCK, &unlimited));
	must(!move_to_cpu(online_cpu(0)));
	grant_device_to_group();
	become_user(USER);
}

static void join_families(struct demand demand)
{
	static struct kinperf_event events[ALL_EVENTS];

	/* The others are all the software events that a user may count. */
	for (int i = 0; i < demand.nr_events; i++) {
		events[i] = i < SAMPLED ?
				    demand.sampled :
				    EVENT(PERF_TYPE_SOFTWARE, i % PERF_COUNT_SW_MAX, USER_ONLY);
	}
	for (int i = 0; i < FAMILIES; i++) {
		families[i] =
			FAMILY(EVENT_ARRAY(events, demand.nr_events), .ring_size = RING_SIZE,
			       .flags = demand.flags | KINPERF_CREATE_DISABLED,
			       .sample_parts = demand.parts, .publish_interval = SECOND,
			       .stack_size = demand.parts & KINPERF_SAMPLE_USER_STACK ? 60000 : 0);
		family_attach(&families[i], 0, KINPERF_SCOPE_THREAD);
	}
}

static void for_all_families(void (*call)(const struct family *family))
{
	for (int i = 0; i < FAMILIES; i++)
		call(&families[i]);
}

static __attribute__((noinline)) void descend(int depth, void (*then)(void))
{
	/* So that there is a whole stack to copy. */
	volatile char frame[512];

	frame[0] = 0;
	if (depth)
		descend(depth - 1, then);
	else
		then();
	(void)frame[0];
}

static void time_faults(void)
{
	char *pages = reserve_pages(OCCASIONS);

	for (int i = 0; i < OCCASIONS; i++) {
		const __u64 start = now();

		touch_reserved(pages, i, 1);
		costs[i] = now() - start;
	}
}

/* The longest interruption in each period is the timer's. */
static void time_timer_runs(void)
{
	for (int i = 0; i < OCCASIONS; i++) {
		__u64 before = now();
		const __u64 end = before + CLOCK_PERIOD;

		for (costs[i] = 0; before < end;) {
			const __u64 after = now();

			costs[i] = after - before > costs[i] ? after - before : costs[i];
			before = after;
		}
	}
}

static int compare_costs(const void *a, const void *b)
{
	return (*(const __u64 *)a > *(const __u64 *)b) - (*(const __u64 *)a < *(const __u64 *)b);
}

/* The median, since the scheduler's tick or a publishing fold can fall into any one of them. */
static __u64 cost_of(struct demand demand, void (*measure)(void))
{
	join_families(demand);
	descend(DEPTH, measure);
	for_all_families(family_enable);
	descend(DEPTH, measure);
	for_all_families(family_disable);
	qsort(costs, OCCASIONS, sizeof(costs[0]), compare_costs);
	return costs[OCCASIONS / 2];
}

/* Each fault that a family counted owes it a sample of each event. */
static void expect_all_reported(struct __test_metadata *_metadata)
{
	__u64 owed = 0, delivered = 0, lost = 0;

	for (int i = 0; i < FAMILIES; i++) {
		const struct family *family = &families[i];
		const __u64 *values = (void *)family->map + family->map->slot_offset +
				      online_cpu(0) * family->map->slot_stride +
				      family->map->slot_values_offset;
		struct rings rings = rings_of(family);

		rings_drain(&rings);
		owed += SAMPLED * values[0];
		delivered += rings_count(&rings, PERF_RECORD_SAMPLE);
		lost += rings_lost(&rings);
		rings_free(&rings);
	}
	EXPECT_BETWEEN("samples owed", owed, FAMILIES * SAMPLED * OCCASIONS, UINT32_MAX);
	EXPECT_BETWEEN("delivered", delivered, OCCASIONS, owed);
	EXPECT_COUNT("delivered and lost", delivered + lost, owed);
}

#define EXPECT_BOUNDED(measure, ...)                                                             \
	do {                                                                                     \
		NEED_ICOUNT();                                                                   \
		become_lone_user(self->outsider);                                                \
		EXPECT_BETWEEN("instructions", cost_of((struct demand){ __VA_ARGS__ }, measure), \
			       10000, MOST_INSTRUCTIONS);                                        \
	} while (0)

#define EVERY_PART (KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_USER_CHAIN | KINPERF_SAMPLE_USER_STACK)

CASE(effort, of_a_fault_with_deep_chains_is_bounded)
{
	EXPECT_BOUNDED(time_faults, SAMPLED_FAULTS(1), SAMPLED, KINPERF_SAMPLE_USER_CHAIN);
	expect_all_reported(_metadata);
}

CASE(effort, of_a_fault_with_plain_samples_is_bounded)
{
	EXPECT_BOUNDED(time_faults, SAMPLED_FAULTS(1), SAMPLED);
	expect_all_reported(_metadata);
}

CASE(effort, of_a_fault_at_every_limit_is_bounded)
{
	EXPECT_BOUNDED(time_faults, SAMPLED_FAULTS(1), ALL_EVENTS, EVERY_PART,
		       KINPERF_CREATE_OWN_COUNTS);
}

CASE(effort, of_a_fault_with_long_folds_and_the_largest_sample_is_bounded)
{
	struct rings rings;
	size_t samples = 0;

	EXPECT_BOUNDED(time_faults, SAMPLED_FAULTS(1), MANY_EVENTS, EVERY_PART,
		       KINPERF_CREATE_OWN_COUNTS);
	for (int i = 0; i < FAMILIES; i++) {
		rings = rings_of(&families[i]);
		rings_drain(&rings);
		samples += rings_count(&rings, PERF_RECORD_SAMPLE);
	}
	EXPECT_BETWEEN("samples", samples, OCCASIONS, 2 * OCCASIONS);
}

CASE(effort, of_a_timer_run_with_deep_chains_is_bounded)
{
	EXPECT_BOUNDED(time_timer_runs, USER_CLOCK, SAMPLED, KINPERF_SAMPLE_USER_CHAIN);
}

CASE(effort, of_a_timer_run_at_every_limit_is_bounded)
{
	EXPECT_BOUNDED(time_timer_runs, USER_CLOCK, ALL_EVENTS, EVERY_PART,
		       KINPERF_CREATE_OWN_COUNTS);
}

CASE(effort, that_a_user_asks_for_costs_root_no_sample)
{
	struct family family;
	struct rings rings;
	struct child child;

	if (child_fork(&child)) {
		become_lone_user(self->outsider);
		join_families((struct demand){ SAMPLED_FAULTS(1), SAMPLED, EVERY_PART });
		for_all_families(family_enable);
		for (;;) {
			descend(DEPTH, time_faults);
			child_pause();
		}
	}
	child_step(&child);
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1), SAMPLED_FAULTS(1)), .ring_size = RING_SIZE,
			.sample_parts = KINPERF_SAMPLE_USER_CHAIN);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);

	rings_drain(&rings);
	EXPECT_BETWEEN("faults", family_count(&family, 0), OCCASIONS, 2 * OCCASIONS);
	EXPECT_COUNT("samples", rings_count(&rings, PERF_RECORD_SAMPLE),
		     2 * family_count(&family, 0));
	child_kill(&child);
}

TEST_HARNESS_MAIN
