// SPDX-License-Identifier: GPL-2.0
#include "compare.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "family/diagnosis.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/compare.h"
#include "trial.h"

#define ROUNDS 9
#define COUNTING_MS 6
#define SAMPLING_MS 80
#define SAMPLES_A_SECOND 2000
/* How far to stay below the limits on that. */
#define RATE_MARGIN 4
/* x86 refuses shorter periods on some models, and rounds them to less than this on one. */
#define PERIOD_STEP 128

#define TOLERANCE 0.01
#define CLOCK_TOLERANCE 0.02
#define LEAST_SHARE 0.999

#define CROWDED \
	"the two did not fit on the PMU at once; free some counters, and see 'kinperf doctor' for who holds them"

static bool is_hardware(const struct subject *subject)
{
	return subject->request.type == PERF_TYPE_HARDWARE;
}

static bool is_software(const struct subject *subject, enum perf_sw_ids config)
{
	return subject->request.type == PERF_TYPE_SOFTWARE && subject->request.config == config;
}

static struct work work_for(const struct subject *subject, unsigned int milliseconds)
{
	return (struct work){ milliseconds, is_software(subject, PERF_COUNT_SW_PAGE_FAULTS) };
}

static struct comparison without_figures(enum verdict verdict, char *remark)
{
	return (struct comparison){ .verdict = verdict, .remark = remark };
}

static bool means_absent(int code)
{
	return code == ENOENT || code == EOPNOTSUPP || code == EINVAL || code == ENODEV;
}

/* kinperf takes an event that any kind of CPU has, and reports a gap on the rest. */
static bool is_for_other_cpus(const struct trial *trial)
{
	return trial->family && !trial_run_round(trial).kinperf.time_running;
}

static struct comparison explain_refusal(const struct trial *trial)
{
	const bool kinperf_lacks = !trial->family && means_absent(trial->error.code);

	if (means_absent(trial->native_errno) && (kinperf_lacks || is_for_other_cpus(trial)))
		return without_figures(SKIPPED, xstrdup("neither has it on these CPUs"));
	if (kinperf_lacks && !trial->native_errno)
		return without_figures(BROKEN, xasprintf("only native perf has it: %s",
							 trial->error.message));
	if (!trial->family)
		return without_figures(IMPAIRED, diagnose(&trial->error));
	if (means_absent(trial->native_errno))
		return without_figures(BROKEN,
				       xasprintf("only kinperf has it; native perf says: %s",
						 strerror(trial->native_errno)));
	return without_figures(
		IMPAIRED,
		xasprintf("native perf says: %s; check 'ulimit -l' and 'ulimit -n', or run as root",
			  strerror(trial->native_errno)));
}

static bool ran_throughout(const struct reading *reading)
{
	return (double)reading->time_running >= LEAST_SHARE * (double)reading->time_enabled;
}

static bool is_fair(const struct round *round)
{
	return ran_throughout(&round->kinperf) && ran_throughout(&round->native);
}

static double excess(uint64_t kinperf, uint64_t native)
{
	return ((double)kinperf - (double)native) / (double)MAX(native, 1);
}

static double excess_in(const struct round *round)
{
	return excess(round->kinperf.value, round->native.value);
}

static int compare_rounds(const void *left, const void *right)
{
	return compare_reals(excess_in(left), excess_in(right));
}

/* Its count is a number of things that happen to a task, and does not grow with time. */
static bool is_discrete(const struct subject *subject)
{
	return !is_hardware(subject) && !is_software(subject, PERF_COUNT_SW_TASK_CLOCK);
}

/* The two start and stop at different points of a switch, so each switch may come between them. */
static double part_in_switches(const struct round *round, const struct site *site)
{
	return (double)(round->switches * site->switch_time) /
	       (double)MAX(round->native.time_enabled, 1);
}

/* How much longer or shorter kinperf measured. The comparison of task-clock bounds it. */
static double mismatch_of_times(const struct round *round)
{
	return fabs(excess(round->kinperf.time_enabled, round->native.time_enabled));
}

static double tolerance_of(const struct subject *subject, const struct round *round,
			   const struct site *site)
{
	if (is_discrete(subject))
		return TOLERANCE;
	return part_in_switches(round, site) +
	       (is_hardware(subject) ? TOLERANCE + mismatch_of_times(round) : CLOCK_TOLERANCE);
}

/*
 * A fault in counting moves every round the same way. An interrupt, or a host that holds up its guest
 * in the middle of a switch, moves some rounds either way, and only for events that grow with time.
 * So for those the closest round is judged, after the lowest and the highest are set aside.
 */
static const struct round *deciding_round(const struct subject *subject, struct round *rounds,
					  size_t count)
{
	const struct round *closest = &rounds[count / 2];

	qsort(rounds, count, sizeof(*rounds), compare_rounds);
	for (size_t i = 1; !is_discrete(subject) && i < count - 1; i++)
		if (fabs(excess_in(&rounds[i])) < fabs(excess_in(closest)))
			closest = &rounds[i];
	return closest;
}

static struct comparison judge(uint64_t kinperf, uint64_t native, double lowest, double highest)
{
	struct comparison result = {
		.has_figures = true,
		.kinperf = kinperf,
		.native = native,
		.lowest = (uint64_t)ceil(MAX(lowest, 0)),
		.highest = (uint64_t)highest,
	};

	result.verdict = kinperf >= result.lowest && kinperf <= result.highest ? FINE : BROKEN;
	return result;
}

static struct comparison judge_counts(const struct subject *subject, const struct site *site,
				      struct round *rounds, size_t count)
{
	if (count <= ROUNDS / 2)
		return without_figures(IMPAIRED, xstrdup(CROWDED));

	const struct round *round = deciding_round(subject, rounds, count);
	const double native = (double)round->native.value;
	const double slack = native * tolerance_of(subject, round, site);
	struct comparison result =
		judge(round->kinperf.value, round->native.value, native - slack, native + slack);

	if (is_hardware(subject) && !result.kinperf && !result.native)
		return without_figures(SKIPPED,
				       xstrdup("this machine's counter stays at 0 for both"));
	for (size_t i = 0; i < count; i++)
		result.rate =
			MAX(result.rate, (double)rounds[i].native.value /
						 (double)MAX(rounds[i].native.time_enabled, 1));
	return result;
}

struct comparison compare_counts(const struct subject *subject, const struct site *site)
{
	struct round rounds[ROUNDS];
	struct comparison result;
	struct trial trial;
	size_t nr_fair = 0;

	if (trial_start(&trial, subject->name, &subject->request, site,
			work_for(subject, COUNTING_MS))) {
		for (int i = 0; i < ROUNDS; i++) {
			rounds[nr_fair] = trial_run_round(&trial);
			nr_fair += is_fair(&rounds[nr_fair]);
		}
		result = judge_counts(subject, site, rounds, nr_fair);
	} else {
		result = explain_refusal(&trial);
	}
	trial_end(&trial);
	return result;
}

static uint64_t period_for(const struct subject *subject, double rate)
{
	const uint64_t limit = MIN(module_info()->limits[KINPERF_LIMIT_SAMPLE_RATE],
				   kernel_max_sample_rate() ?: UINT64_MAX);
	const double frequency = MIN(SAMPLES_A_SECOND, (double)limit / RATE_MARGIN);
	const uint64_t period = (uint64_t)(rate * NSEC_PER_SEC / frequency) + 1;

	return is_hardware(subject) ? roundup(period, PERIOD_STEP) : period;
}

static uint64_t sum_periods(struct kinperf_family *family, uint64_t *nr_samples)
{
	const struct perf_event_header *record;
	uint64_t sum = 0;

	while ((record = family_next_record(family))) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		sum += ((const struct kinperf_sample *)record)->period;
		++*nr_samples;
	}
	return sum;
}

/*
 * Each stretch between two switches holds up to one sample more or less than its share. Samples that
 * native perf missed, in kernel mode or through a late interrupt, are chance for both. By Hoeffding's
 * inequality, n such chances add up to more than 3 * sqrt(n) less than once in ten million runs.
 */
static double samples_by_chance(const struct round *round, double due, double taken)
{
	return 3 * sqrt((double)round->switches + 2 * MIN(MAX(due - taken, 0), taken));
}

/* kinperf's samples must stand for no more than was counted, and no less than native perf's do. */
static struct comparison judge_samples(const struct trial *trial, const struct round *round,
				       uint64_t period)
{
	const struct native_samples native = native_count_samples(&trial->native);
	const double counted = (double)round->native.value,
		     sampled = (double)(native.count * period);
	const double slack = counted * (TOLERANCE + mismatch_of_times(round) +
					part_in_switches(round, trial->workload.site)) +
			     (double)period * samples_by_chance(round, counted / (double)period,
								(double)native.count);
	uint64_t nr_samples = 0;
	const uint64_t sum = sum_periods(trial->family, &nr_samples);
	struct comparison result =
		judge(sum, native.count * period, sampled - slack, counted + slack);
	const bool is_short = kinperf_throttles(trial->family) ||
			      kinperf_lost_records(trial->family);

	if (!is_fair(round) && !native.is_short)
		return without_figures(IMPAIRED, xstrdup(CROWDED));
	if (!result.lowest || (sum < result.lowest && is_short) ||
	    (sum > result.highest && native.is_short))
		return without_figures(
			IMPAIRED,
			xstrdup("too many samples were throttled or lost; raise "
				"kernel.perf_event_max_sample_rate and 'ulimit -l', or try again when the machine is quieter"));
	result.remark = xasprintf("%" PRIu64 " samples, of %" PRIu64 " counted", nr_samples,
				  round->native.value);
	return result;
}

struct comparison compare_samples(const struct subject *subject, const struct site *site,
				  double rate)
{
	struct native_request request = subject->request;
	struct comparison result;
	struct trial trial;

	request.period = period_for(subject, rate);
	if (trial_start(&trial, subject->name, &request, site, work_for(subject, SAMPLING_MS))) {
		const struct round round = trial_run_round(&trial);

		result = judge_samples(&trial, &round, request.period);
	} else {
		result = explain_refusal(&trial);
	}
	trial_end(&trial);
	return result;
}
