// SPDX-License-Identifier: GPL-2.0
/* The test PMU's counters: what perf calls to create, schedule, read and sample an event. */
#include <linux/module.h>
#include <linux/sched/clock.h>

#include <asm/irq_regs.h>

#include "pmu.h"

#define MIN_PERIOD 128
/* An emulated CPU would do nothing else if overflows came faster. */
#define MIN_OVERFLOW_NS (100 * NSEC_PER_USEC)

static bool is_ours(const struct perf_event *event)
{
	return event->pmu == &pmus[BIG] || event->pmu == &pmus[SMALL];
}

static bool is_watchdog(const struct perf_event *event)
{
	return event->overflow_handler == bark;
}

static u32 counts_per_ms(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const u64 mode_quarters = 3 * !attr->exclude_user + !attr->exclude_kernel;
	const u64 place_quarters = 4 * !attr->exclude_host + !attr->exclude_guest;
	const u64 percent = 100 + (event->hw.target ? 0 : READ_ONCE(miscount));

	return counts_per_us(event->hw.config) * mode_quarters * place_quarters * percent * 10 / 16;
}

struct demand {
	unsigned int all, for_fixed, for_first;
};

static void add_demand(struct demand *demand, const struct perf_event *event)
{
	if (!event || !is_ours(event))
		return;
	demand->all++;
	demand->for_fixed += event->hw.config == INSTRUCTIONS;
	demand->for_first += event->hw.config == ONE_COUNTER;
}

static bool fits(const struct demand *demand, enum kind kind)
{
	return demand->for_first <= 1 && demand->all - !!demand->for_fixed <= counters[kind];
}

static bool all_fit_here(void)
{
	struct demand demand = {};

	for (int i = 0; i < MAX_COUNTERS; i++)
		add_demand(&demand, this_cpu_ptr(cpu_pmus)->counters[i].event);
	return fits(&demand, kind_of(smp_processor_id()));
}

/* As on x86, a group is tried on an empty PMU, so one that the watchdog keeps out is accepted. */
static bool is_valid_group(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct demand demand = {};

	if (event->hw.config == NEEDS_LEADER && (!is_ours(leader) || leader->hw.config != LEADER))
		return false;
	if (leader == event)
		return true;
	if (is_ours(leader) && leader->pmu != event->pmu)
		return false;
	add_demand(&demand, event);
	add_demand(&demand, leader);
	for_each_sibling_event(sibling, leader) {
		if (sibling->state > PERF_EVENT_STATE_OFF)
			add_demand(&demand, sibling);
	}
	return fits(&demand, event->pmu - pmus);
}

static int check_period(struct perf_event *event, u64 period)
{
	return !event->attr.freq && period < MIN_PERIOD ? -EINVAL : 0;
}

static void destroy_event(struct perf_event *event)
{
	this_cpu_dec(cpu_pmus->figures.existing);
}

static int init_event(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const enum kind kind = event->pmu - pmus;
	struct hw_perf_event *hw = &event->hw;
	const int code = code_of(attr);

	if (attr->type != event->pmu->type && attr->type != PERF_TYPE_HARDWARE &&
	    attr->type != PERF_TYPE_HW_CACHE)
		return -ENOENT;
	/* perf then offers a generic event that names no PMU to the other kind. */
	if (hybrid && event->cpu >= 0 && (kind_of(event->cpu) != kind || !cpu_online(event->cpu)))
		return -ENOENT;
	if (attr->precise_ip || has_branch_stack(event))
		return -EOPNOTSUPP;
	if (code < 0)
		return code;
	if (code == BIG_ONLY && kind == SMALL)
		return -ENOENT;
	hw->config = code;
	if (!is_valid_group(event) ||
	    (is_sampling_event(event) && check_period(event, attr->sample_period)))
		return -EINVAL;

	/* perf would find this period from the overflows. From here on its tick adjusts it. */
	if (attr->freq && attr->sample_freq) {
		hw->sample_period = counts_per_ms(event) * 1000ULL / attr->sample_freq ?: 1;
		hw->last_period = hw->sample_period;
		local64_set(&hw->period_left, hw->sample_period);
	}
	if (!is_watchdog(event)) {
		this_cpu_inc(cpu_pmus->figures.created);
		this_cpu_inc(cpu_pmus->figures.existing);
		event->destroy = destroy_event;
	}
	return 0;
}

static struct counter *counter_of(const struct perf_event *event)
{
	return &this_cpu_ptr(cpu_pmus)->counters[event->hw.idx];
}

static u64 reading(const struct counter *counter)
{
	return mul_u64_u32_div(local_clock(), counter->counts_per_ms, NSEC_PER_MSEC);
}

static void read_event(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	u64 before, now;

	if (hw->state & PERF_HES_STOPPED)
		return;
	do {
		before = local64_read(&hw->prev_count);
		now = reading(counter_of(event));
	} while (local64_cmpxchg(&hw->prev_count, before, now) != before);
	local64_add(now - before, &event->count);
	local64_sub(now - before, &hw->period_left);
}

static void arm_overflow(struct counter *counter)
{
	const u64 left = clamp_t(s64, local64_read(&counter->event->hw.period_left), 0, S32_MAX);

	if (is_sampling_event(counter->event) && counter->counts_per_ms)
		hrtimer_start(&counter->overflow,
			      max_t(u64, left * NSEC_PER_MSEC / counter->counts_per_ms,
				    MIN_OVERFLOW_NS),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart overflow(struct hrtimer *timer)
{
	struct counter *counter = container_of(timer, struct counter, overflow);
	struct perf_event *event = counter->event;
	struct hw_perf_event *hw = &event->hw;
	struct pt_regs *regs = get_irq_regs();
	struct perf_sample_data data;

	this_cpu_inc(cpu_pmus->figures.overflows);
	read_event(event);
	if (local64_read(&hw->period_left) <= 0) {
		perf_sample_data_init(&data, 0, hw->last_period);
		hw->last_period = hw->sample_period;
		if (local64_add_return(hw->sample_period, &hw->period_left) <= 0)
			local64_set(&hw->period_left, hw->sample_period);
		if (regs &&
		    !(user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel))
			event->overflow_handler(event, &data, regs);
	}
	if (!(hw->state & PERF_HES_STOPPED))
		arm_overflow(counter);
	return HRTIMER_NORESTART;
}

static void start_event(struct perf_event *event, int flags)
{
	struct counter *counter = counter_of(event);

	if (WARN_ON_ONCE(counter->event != event || !(event->hw.state & PERF_HES_STOPPED)))
		return;
	counter->counts_per_ms = counts_per_ms(event);
	local64_set(&event->hw.prev_count, reading(counter));
	WRITE_ONCE(event->hw.state, 0);
	arm_overflow(counter);
}

static void stop_event(struct perf_event *event, int flags)
{
	read_event(event);
	WRITE_ONCE(event->hw.state, PERF_HES_STOPPED | PERF_HES_UPTODATE);
	hrtimer_try_to_cancel(&counter_of(event)->overflow);
}

static void tally(const struct perf_event *event, int change)
{
	if (is_watchdog(event))
		return;
	this_cpu_add(cpu_pmus->figures.events, change);
	this_cpu_add(cpu_pmus->figures.pinned, event->group_leader->attr.pinned ? change : 0);
}

static int add_event(struct perf_event *event, int flags)
{
	struct cpu_pmu *here = this_cpu_ptr(cpu_pmus);
	int i = 0;

	here->figures.adds++;
	while (here->counters[i].event)
		if (++i > counters[kind_of(smp_processor_id())])
			return -EINVAL;
	here->counters[i].event = event;
	if (!here->is_adding_group && !all_fit_here()) {
		here->counters[i].event = NULL;
		return -EINVAL;
	}
	event->hw.idx = i;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	tally(event, 1);
	if (flags & PERF_EF_START)
		start_event(event, flags);
	return 0;
}

static void delete_event(struct perf_event *event, int flags)
{
	stop_event(event, flags);
	counter_of(event)->event = NULL;
	tally(event, -1);
}

static void start_group(struct pmu *pmu, unsigned int flags)
{
	this_cpu_write(cpu_pmus->is_adding_group, flags == PERF_PMU_TXN_ADD);
}

static void end_group(struct pmu *pmu)
{
	this_cpu_write(cpu_pmus->is_adding_group, false);
}

/* After a failure, perf deletes the group's events and cancels. */
static int commit_group(struct pmu *pmu)
{
	end_group(pmu);
	return all_fit_here() ? 0 : -EINVAL;
}

#ifdef HAVE_FILTER_MATCH
static int is_for_this_cpu(struct perf_event *event)
{
	return event->pmu == &pmus[kind_of(smp_processor_id())];
}
#else
static bool is_not_for_cpu(struct pmu *pmu, int cpu)
{
	return pmu != &pmus[kind_of(cpu)];
}
#endif

const struct pmu any_kind = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
#ifdef HAVE_FILTER_MATCH
	.capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS,
	.filter_match = is_for_this_cpu,
#else
	.filter = is_not_for_cpu,
#endif
	.event_init = init_event,
	.add = add_event,
	.del = delete_event,
	.start = start_event,
	.stop = stop_event,
	.read = read_event,
	.start_txn = start_group,
	.commit_txn = commit_group,
	.cancel_txn = end_group,
	.check_period = check_period,
};

void set_up_timers(struct cpu_pmu *pmu)
{
	for (int i = 0; i < MAX_COUNTERS; i++) {
		struct hrtimer *timer = &pmu->counters[i].overflow;

#ifndef HAVE_HRTIMER_SETUP
		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		timer->function = overflow;
#else
		hrtimer_setup(timer, overflow, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#endif
	}
}
