// SPDX-License-Identifier: GPL-2.0
/* Sums of slots, for odd and even numbers of CPUs, and what rests on them. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "fake_module.h"
#include "tap.h"

#define MAX_EVENTS 11
#define MAX_CPUS 5

/* Since the last reset. The row after the CPUs' is their sum. */
static struct account {
	uint64_t time;
	struct kinperf_total totals[MAX_EVENTS];
} accounts[MAX_CPUS + 1];

static uint64_t turn_times[MAX_CPUS + 1][MAX_EVENTS];

static void share_the_pmu(void)
{
	fake.features |= KINPERF_FEATURE_SHARING;
	fake.family_flags = KINPERF_CREATE_SHARE_PMU;
}

static void run_members(bool with_gaps)
{
	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++) {
		struct account *both[] = { &accounts[cpu], &accounts[MAX_CPUS] };
		uint64_t time = 1000 + random_below(1 << 30) * 64ULL;

		fake_slot(cpu)->time_enabled += time;
		both[0]->time += time;
		both[1]->time += time;
		for (size_t i = 0; i < fake.layout->nr_events; i++) {
			uint64_t value = random_below(1 << 30) * 64ULL;
			uint64_t gap = with_gaps ? random_below(1000) : 0;

			fake_values(cpu)[i] += value;
			fake_gaps(cpu)[i].time += gap;
			if (fake.family_flags) {
				fake_turns(cpu)[i] += gap / 2;
				turn_times[cpu][i] += gap / 2;
				turn_times[MAX_CPUS][i] += gap / 2;
			}
			for (int j = 0; j < 2; j++) {
				both[j]->totals[i].value += value;
				both[j]->totals[i].time_running += time - gap;
			}
		}
	}
	if (with_gaps)
		fake.status->flags |= KINPERF_STATUS_GAP;
}

static void check_turns(struct kinperf_family *family, int source, int result)
{
	const int row = source < 0 ? MAX_CPUS : source;
	uint64_t turns[MAX_EVENTS] = { UINT64_MAX };
	struct account seen = {};

	CHECK_EQ(kinperf_read_turns(family, source, seen.totals, turns, &seen.time), result);
	CHECK(!memcmp(&seen, &accounts[row], sizeof(seen)));
	CHECK(!memcmp(turns, turn_times[row], sizeof(turns)));
}

static void check_totals(struct kinperf_family *family, int mapped_result)
{
	struct account seen = {};

	check_turns(family, KINPERF_READ_MAPPED, mapped_result);
	check_turns(family, KINPERF_READ_EXACT, 0);
	check_turns(family, KINPERF_READ_PARTIAL, mapped_result == -ENODATA);
	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++)
		check_turns(family, (int)cpu, mapped_result);
	/* Comparing whole accounts also shows a write past the last event. */
	CHECK_EQ(kinperf_read_mapped(family, seen.totals, &seen.time), mapped_result);
	CHECK(!memcmp(&seen, &accounts[MAX_CPUS], sizeof(seen)));
	CHECK_EQ(kinperf_read_mapped(family, seen.totals, NULL), mapped_result);
	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++) {
		CHECK_EQ(kinperf_read_cpu(family, cpu, seen.totals, &seen.time), mapped_result);
		CHECK(!memcmp(&seen, &accounts[cpu], sizeof(seen)));
	}
	CHECK_EQ(kinperf_read_cpu(family, fake.nr_cpus, seen.totals, NULL), -EINVAL);
	memset(&seen, 0, sizeof(seen));
	CHECK_EQ(kinperf_read(family, seen.totals, &seen.time), 0);
	CHECK(!memcmp(&seen, &accounts[MAX_CPUS], sizeof(seen)));
	memset(&seen, 0, sizeof(seen));
	CHECK_EQ(kinperf_read_partial(family, seen.totals, &seen.time), mapped_result == -ENODATA);
	CHECK(!memcmp(&seen, &accounts[MAX_CPUS], sizeof(seen)));
}

static void every_read_agrees_through_resets_gaps_and_failure(void)
{
	for (unsigned int events = 1; events <= MAX_EVENTS && !tap_failing(); events++) {
		struct kinperf_family *family;

		fake_reset();
		fake.nr_cpus = 1 + random_below(MAX_CPUS);
		if (events % 3)
			share_the_pmu();
		family = fake_family(events, 0, 0);
		for (int run = 0; run < 6; run++) {
			memset(accounts, 0, sizeof(accounts));
			memset(turn_times, 0, sizeof(turn_times));
			check_totals(family, 0);
			run_members(run == 3 || run == 4);
			check_totals(family, 0);
			CHECK_EQ(kinperf_reset(family), 0);
		}
		memset(accounts, 0, sizeof(accounts));
		run_members(false);
		fake.status->flags |= KINPERF_STATUS_FAILED;
		check_totals(family, -ENODATA);
		kinperf_close(family);
	}
}

static void a_members_times_follow_its_values(void)
{
	struct {
		struct kinperf_member member;
		uint64_t counts[6];
	} entry = { { .size = sizeof(entry.member), .nr_counts = 6 }, { 1, 2, 10, 20, 100, 200 } };
	struct kinperf_family *family;
	struct kinperf_total total;
	uint64_t turn_time;

	fake_reset();
	share_the_pmu();
	family = fake_family(2, 0, 0);
	CHECK_EQ(kinperf_member_turns(family, &entry.member, 1, &total, &turn_time), 0);
	CHECK(total.value == 2 && total.time_running == 20 && turn_time == 200);
	CHECK_EQ(kinperf_member_turns(family, &entry.member, 2, &total, &turn_time), -EINVAL);
	entry.member.nr_counts = 0;
	CHECK_EQ(kinperf_member_turns(family, &entry.member, 1, &total, &turn_time), -ENODATA);
	kinperf_close(family);
}

static volatile long ticks;

/*
 * Stands for the module on another CPU, at whatever instruction the reader has come to. Each write
 * takes two ticks, so the reader also meets slots that are half written.
 */
static void write_half_a_slot(int number)
{
	struct kinperf_slot *slot = fake_slot(0);
	uint64_t *values = fake_values(0);

	if (slot->sequence++ % 2 == 0)
		values[0]++;
	else
		for (size_t i = 1; i < fake.layout->nr_events; i++)
			slot->time_enabled = ++values[i];
	ticks++;
}

static void mapped_totals_are_never_torn(void)
{
	const struct itimerval often = { { 0, 100 }, { 0, 100 } }, never = {};

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = write_half_a_slot }, NULL);
	for (unsigned int events = 4; events <= MAX_EVENTS; events += MAX_EVENTS - 4) {
		struct kinperf_family *family;
		struct account seen;
		bool is_last;

		fake_reset();
		family = fake_family(events, 0, 0);
		ticks = 0;
		setitimer(ITIMER_REAL, &often, NULL);
		do {
			is_last = ticks >= 2000;
			kinperf_read_mapped(family, seen.totals, &seen.time);
			CHECK_EQ(seen.totals[0].value, seen.time);
			CHECK_EQ(seen.totals[events - 1].value, seen.time);
		} while (!is_last && !tap_failing());
		setitimer(ITIMER_REAL, &never, NULL);
		CHECK(seen.time >= 1000);
		kinperf_close(family);
	}
}

static void a_budget_is_passed_by_the_sum_since_the_reset(void)
{
	struct kinperf_family *family;
	size_t event = 0;

	fake_reset();
	family = fake_family(3, 0, 0);
	fake_values(0)[2] = 1000;
	kinperf_reset(family);
	CHECK_EQ(kinperf_set_budget(family, 3, 100), -EINVAL);
	CHECK_EQ(kinperf_set_budget(family, 2, 100), 0);
	fake_values(0)[0] = UINT64_MAX;
	fake_values(0)[2] += 50;
	fake_values(1)[2] += 50;
	CHECK(!kinperf_over_budget(family, &event));
	CHECK_EQ(kinperf_wait_budget(family, 12, &event), 0);
	fake_values(1)[2]++;
	CHECK_EQ(kinperf_wait_budget(family, -1, &event), 1);
	CHECK_EQ(event, 2);
	kinperf_set_budget(family, 2, UINT64_MAX);
	CHECK(!kinperf_over_budget(family, NULL));
	kinperf_close(family);
}

static void status_and_causes_come_from_the_mapping(void)
{
	struct kinperf_status status = { .size = sizeof(status) };
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(2, 0, 0);
	*fake.status = (struct kinperf_status){ sizeof(status), 1, 2, 3, 4, 5, 6, {}, 8, 9, 10 };
	CHECK_EQ(kinperf_get_status(family, &status), 0);
	CHECK(!memcmp(&status, fake.status, sizeof(status)));

	fake_gaps(1)[1].causes = KINPERF_CAUSE_HOTPLUG;
	fake_event_status(1)->causes = KINPERF_CAUSE_EVICTED;
	CHECK_EQ(kinperf_gap_causes(family, 1, 1), KINPERF_CAUSE_HOTPLUG);
	CHECK_EQ(kinperf_gap_causes(family, 1, -1), KINPERF_CAUSE_EVICTED);
	CHECK_EQ(kinperf_gap_causes(family, 1, 0) | kinperf_gap_causes(family, 0, -1), 0);
	kinperf_close(family);
}

int main(void)
{
	RUN(every_read_agrees_through_resets_gaps_and_failure);
	RUN(a_members_times_follow_its_values);
	RUN(mapped_totals_are_never_torn);
	RUN(a_budget_is_passed_by_the_sum_since_the_reset);
	RUN(status_and_causes_come_from_the_mapping);
	return tap_done();
}
