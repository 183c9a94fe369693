/* SPDX-License-Identifier: GPL-2.0 */
/* A family whose members keep working and keep their own account, while the machine changes. */
#ifndef HELPERS_STEADY_H
#define HELPERS_STEADY_H

#include <sys/param.h>
#include <time.h>

#include "icount.h"
#include "test.h"

#define STEADY_WORKERS 3
#define ANY_CPU (-1)

/* A round of work is one fault and one call. The last event is a PMU's, if there is one. */
enum {
	STEADY_CLOCK,
	STEADY_SWITCHES,
	STEADY_FAULTS,
	STEADY_MINOR_FAULTS,
	STEADY_CALLS,
	STEADY_PMU
};

struct steady {
	struct family family;
	struct child workers[STEADY_WORKERS];
	int native_clocks[STEADY_WORKERS];
	__u64 switches_before, time_before;
	struct steady_orders {
		bool keep_going;
		int cpu;
		__u64 rounds;
		/* For each event, the rounds during which its reported gap grew */
		__u64 rounds_with_gap[STEADY_PMU + 1];
	} * orders;
};

static __u64 steady_gap(const struct totals *totals, int event)
{
	return totals->time_enabled - totals->event[event].time_running;
}

/* read() is exact, so what a round does can be missed only if the gap grows between these two. */
static void steady_round(const struct steady *steady)
{
	struct totals before = family_read(&steady->family), after;

	touch_pages(1);
	call_getppid(1);
	after = family_read(&steady->family);
	for (__u32 event = 0; event < after.nr_events; event++)
		if (steady_gap(&after, event) != steady_gap(&before, event))
			increment(steady->orders->rounds_with_gap[event]);
	increment(steady->orders->rounds);
}

static void steady_work(const struct steady *steady, int nr_cpus, int turn)
{
	const struct steady_orders *orders = steady->orders;

	/* Its page would otherwise fault when a CPU first refuses. */
	errno = 0;
	for (;;) {
		do {
			/* Offline CPUs are tried too, so as to be there as soon as one returns. */
			move_to_cpu(orders->cpu == ANY_CPU ? turn++ % nr_cpus : orders->cpu);
			steady_round(steady);
			run_loop(20000);
			sleep_ms(2);
		} while (load(orders->keep_going));
		child_pause();
	}
}

static void steady_read_scheduler(const struct steady *steady, __u64 *switches, __u64 *time)
{
	*switches = *time = 0;
	for (int i = 0; i < STEADY_WORKERS; i++) {
		clockid_t clock;

		must(!clock_getcpuclockid(steady->workers[i].pid, &clock));
		*time += clock_ns(clock);
		*switches += switches_of(steady->workers[i].pid);
	}
}

/* Without a core PMU, x86 still has one for its time-stamp counter. */
static struct kinperf_event steady_pmu_event(void)
{
	if (native_supports(HARDWARE(INSTRUCTIONS)))
		return HARDWARE(INSTRUCTIONS);
	return EVENT(read_number("", "/sys/bus/event_source/devices/msr/type"), 0);
}

static void steady_start(struct steady *steady)
{
	struct kinperf_event events[] = {
		SOFTWARE(TASK_CLOCK), SOFTWARE(CONTEXT_SWITCHES),
		USER_FAULTS,	      SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY),
		getppid_calls(),      steady_pmu_event(),
	};
	int nr_cpus = device_info().nr_cpus;

	steady->family =
		FAMILY(EVENT_ARRAY(events, STEADY_PMU + native_supports(events[STEADY_PMU])));
	steady->orders = shared_memory(sizeof(*steady->orders));
	steady->orders->cpu = ANY_CPU;
	for (int i = 0; i < STEADY_WORKERS; i++) {
		if (child_fork(&steady->workers[i]))
			steady_work(steady, nr_cpus, i);
		child_step(&steady->workers[i]);
		steady->native_clocks[i] =
			native_open(SOFTWARE(TASK_CLOCK), steady->workers[i].pid);
	}
	steady->orders->rounds = 0;
	for (int i = 0; i < STEADY_WORKERS; i++)
		family_attach(&steady->family, steady->workers[i].pid, KINPERF_SCOPE_THREAD);
	steady_read_scheduler(steady, &steady->switches_before, &steady->time_before);
}

static void steady_await_progress(const struct steady *steady)
{
	__u64 rounds = load(steady->orders->rounds);

	must(eventually(load(steady->orders->rounds) > rounds + 20));
}

static void steady_run(struct steady *steady)
{
	store(steady->orders->keep_going, true);
	for (int i = 0; i < STEADY_WORKERS; i++)
		child_release(&steady->workers[i]);
	steady_await_progress(steady);
}

/*
 * kinperf and the scheduler read the clock at different points of a switch. A plain guest's clock
 * runs on while its host is busy elsewhere, which can put any amount of time between the two.
 */
static bool steady_clock_can_be_trusted(void)
{
	return !getenv("KINPERF_LANE") || clock_counts_instructions();
}

static void steady_check_clock_and_switches(struct __test_metadata *_metadata,
					    const struct steady *steady,
					    const struct totals *totals)
{
	__u64 switches, time, native = 0;

	steady_read_scheduler(steady, &switches, &time);
	time -= steady->time_before;
	for (int i = 0; i < STEADY_WORKERS; i++)
		native += native_read(steady->native_clocks[i]).value;
	EXPECT_COUNT("switches", totals->event[STEADY_SWITCHES].value,
		     switches - steady->switches_before);
	/* Each oracle misses a different part of a switch, and this work switches often. */
	EXPECT_BETWEEN("task-clock", totals->event[STEADY_CLOCK].value,
		       MIN(native, time) / 100 * 97,
		       steady_clock_can_be_trusted() ? MAX(native, time) / 100 * 103 : UINT64_MAX);
	EXPECT_EQ(totals->time_enabled, totals->event[STEADY_CLOCK].time_running);
	EXPECT_EQ(totals->time_enabled, totals->event[STEADY_SWITCHES].time_running);
}

/* Each count is exact, but for the rounds that met a gap, which must have one of these causes. */
static void steady_stop_and_check(struct __test_metadata *_metadata, struct steady *steady,
				  __u32 causes)
{
	struct totals totals;

	store(steady->orders->keep_going, false);
	for (int i = 0; i < STEADY_WORKERS; i++)
		child_await_pause(&steady->workers[i]);
	totals = family_read(&steady->family);
	steady_check_clock_and_switches(_metadata, steady, &totals);
	for (__u32 event = STEADY_FAULTS; event < totals.nr_events; event++) {
		__u64 gap = steady_gap(&totals, event);
		__u32 reported = family_event_status(&steady->family, event)->causes;
		__u64 rounds = steady->orders->rounds;

		TH_LOG("event %u: a gap of %llu in %llu ns, causes %#x", event, gap,
		       totals.time_enabled, reported);
		EXPECT_EQ(0, reported & ~causes);
		EXPECT_TRUE(!gap ||
			    (reported && steady->family.status->flags & KINPERF_STATUS_GAP));
		if (event != STEADY_PMU)
			EXPECT_BETWEEN("count", totals.event[event].value,
				       rounds - steady->orders->rounds_with_gap[event], rounds);
	}
}

/* Whether one round on that CPU is counted there in full, by every event. */
static bool steady_counts_on(struct steady *steady, int cpu)
{
	struct totals before, after;

	steady->orders->cpu = cpu;
	child_step(&steady->workers[0]);
	before = family_slot(&steady->family, cpu);
	child_step(&steady->workers[0]);
	family_read(&steady->family);
	after = family_slot(&steady->family, cpu);
	for (__u32 event = 0; event < after.nr_events; event++) {
		__u64 counted = after.event[event].value - before.event[event].value;
		bool is_known = event >= STEADY_FAULTS && event <= STEADY_CALLS;

		if (is_known ? counted != 1 : !counted)
			return false;
		if (after.event[event].time_running - before.event[event].time_running !=
		    after.time_enabled - before.time_enabled)
			return false;
	}
	return true;
}

static void steady_check_every_cpu_counts(struct __test_metadata *_metadata, struct steady *steady)
{
	for (int i = 0; i < nr_online_cpus(); i++) {
		EXPECT_TRUE(eventually(steady_counts_on(steady, online_cpu(i))))
		TH_LOG("CPU %d is not counted", online_cpu(i));
	}
}

#endif
