// SPDX-License-Identifier: GPL-2.0
#include "metric.h"

#include "util/array.h"
#include "util/clock.h"

#define CACHE_READ(cache, result)                                         \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define MISS_RATE(cache, unit)                                                                   \
	{                                                                                        \
		PERF_TYPE_HW_CACHE, CACHE_READ(cache, MISS), CACHE_READ(cache, ACCESS), unit, 2, \
			true                                                                     \
	}

struct ratio {
	uint32_t type;
	uint64_t numerator;
	uint64_t denominator;
	const char *unit;
	int decimals;
	bool percent;
};

static const struct ratio ratios[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
	  "insn per cycle", 2, false },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  "of all branches", 2, true },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES,
	  "of all cache refs", 3, true },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES,
	  "frontend cycles idle", 2, true },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES,
	  "backend cycles idle", 2, true },
	MISS_RATE(L1D, "of all L1-dcache accesses"),
	MISS_RATE(L1I, "of all L1-icache accesses"),
	MISS_RATE(LL, "of all LL-cache accesses"),
	MISS_RATE(DTLB, "of all dTLB cache accesses"),
	MISS_RATE(ITLB, "of all iTLB cache accesses"),
};

static double whole_count(const struct part *part, size_t index)
{
	const struct figure *figure = &part->figures[index];

	return figure_stands_for_all(figure) ? (double)figure->count.value : 0;
}

static double clock_ns(const struct selection *selection, const struct part *part)
{
	for (size_t i = 0; i < selection->nr_events; i++)
		if (kinperf_event_is_clock(&selection->events[i].event))
			return whole_count(part, i);
	return 0;
}

/* 0 if there is none. One in the same group is best, since it was counted at the same times. */
static double denominator_of(const struct selection *selection, const struct part *part,
			     size_t index, const struct ratio *ratio)
{
	const struct selected_event *selected = &selection->events[index];
	double first = 0;

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct kinperf_event *other = &selection->events[i].event;

		if (other->type != ratio->type || other->config != ratio->denominator ||
		    other->flags != selected->event.flags || whole_count(part, i) <= 0)
			continue;
		if (selection->events[i].group == selected->group)
			return whole_count(part, i);
		if (first <= 0)
			first = whole_count(part, i);
	}
	return first;
}

static struct metric derive_ratio(const struct selection *selection, const struct part *part,
				  size_t index, const struct ratio *ratio)
{
	const double denominator = denominator_of(selection, part, index, ratio);

	if (denominator <= 0)
		return (struct metric){};

	const double value = whole_count(part, index) / denominator;

	return (struct metric){ ratio->unit, ratio->percent ? 100 * value : value, ratio->decimals,
				ratio->percent };
}

static struct metric derive_rate(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		per_second /= 1000;
	return (struct metric){ units[unit], per_second, 3, false };
}

struct metric metric_derive(const struct sheet *sheet, const struct part *part, size_t index)
{
	const struct kinperf_event *event = &sheet->selection->events[index].event;
	const double count = whole_count(part, index);
	const double cpu_time = clock_ns(sheet->selection, part);
	const double elapsed = (double)sheet->elapsed.value;

	if (!figure_stands_for_all(&part->figures[index]) || sheet->tasks_lost || elapsed <= 0)
		return (struct metric){};
	/* A time or a size for each second of CPU time says nothing. */
	if (event->type == KINPERF_TYPE_TOOL || event->type == KINPERF_TYPE_RESOURCE)
		return (struct metric){};
	if (kinperf_event_is_clock(event))
		return (struct metric){ "CPUs utilized", count / elapsed, 3, false };
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
		if (event->type == ratios[i].type && event->config == ratios[i].numerator)
			return derive_ratio(sheet->selection, part, index, &ratios[i]);
	if (cpu_time <= 0)
		return (struct metric){};
	if (event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES)
		return (struct metric){ "GHz", count / cpu_time, 3, false };
	return derive_rate(count / cpu_time * NSEC_PER_SEC);
}
