// SPDX-License-Identifier: GPL-2.0
/*
 * Groups: seats the counters of a family that take turns, a whole group or none of it. An event
 * outside braces is a group by itself. A group is named by its leader, which is the index of its
 * first source, and the family's number of sources stands for no group. Process context only.
 */
#include "setup/groups.h"
#include "setup/seats.h"
#include "state/family.h"

static struct perf_event *event_of(const struct kp_counter_cpu *state)
{
	return rcu_dereference_protected(state->event, lockdep_is_held(&kp_seats_lock));
}

#define for_each_in_group(source, family, leader)                                               \
	for ((source) = &(family)->sources[leader]; (source);                                   \
	     (source) = (source)->next_in_group ? &(family)->sources[(source)->next_in_group] : \
						  NULL)

/* NULL if that source has been dropped, or has no event on that CPU. */
static struct kp_counter_cpu *turn_taker_on(const struct kp_source *source, unsigned int cpu)
{
	struct kp_counter_cpu *state;

	if (!source->counter)
		return NULL;
	state = per_cpu_ptr(source->counter->cpus, cpu);
	return event_of(state) ? state : NULL;
}

static unsigned int leader_from(const struct kp_family *family, unsigned int index)
{
	while (index < family->nr_sources &&
	       !(family->sources[index].takes_turns && family->sources[index].leader == index))
		index++;
	return index;
}

/* The next leader. */
unsigned int kp_next_leader(const struct kp_family *family, unsigned int leader)
{
	return leader_from(family, leader + 1);
}

/* A counter that another group has seated already costs nothing. */
static bool seat_group(const struct kp_family *family, unsigned int leader, unsigned int cpu)
{
	const struct kp_source *source;
	unsigned int nr_seated = 0;

	for_each_in_group(source, family, leader) {
		struct kp_counter_cpu *state = turn_taker_on(source, cpu);

		if (!state || state->seated)
			continue;
		kp_seat(state, event_of(state));
		nr_seated++;
	}
	if (!nr_seated || kp_seats_all_run(cpu))
		return true;
	kp_seats_undo(cpu, nr_seated);
	return false;
}

/* In order, from the source @first on. Returns the group that did not fit. */
unsigned int kp_groups_seat(const struct kp_family *family, unsigned int first, unsigned int cpu)
{
	unsigned int leader = leader_from(family, first);

	while (leader < family->nr_sources && seat_group(family, leader, cpu))
		leader = kp_next_leader(family, leader);
	return leader;
}

/* Of the group's counters on @cpu, or NULL unless there are several. */
static const struct pmu *pmu_of_group(const struct kp_family *family, unsigned int leader,
				      unsigned int cpu)
{
	const struct kp_source *source;
	unsigned int count = 0;

	for_each_in_group(source, family, leader) {
		const struct kp_counter_cpu *state = turn_taker_on(source, cpu);

		if (state && ++count > 1)
			return event_of(state)->pmu;
	}
	return NULL;
}

/*
 * Returns a group that would never have a turn. Trying that clears the PMU, so it is done once for
 * each kind of CPU: *@checked is the last kind, and starts as NULL.
 */
unsigned int kp_groups_check(const struct kp_family *family, unsigned int cpu,
			     const struct pmu **checked)
{
	const struct pmu *const skipped = *checked;
	unsigned int leader;

	for (leader = leader_from(family, 0); leader < family->nr_sources;
	     leader = kp_next_leader(family, leader)) {
		const struct pmu *pmu = pmu_of_group(family, leader, cpu);

		if (!pmu || pmu == skipped)
			continue;
		*checked = pmu;
		kp_unseat_turn_takers(cpu);
		if (!seat_group(family, leader, cpu))
			break;
	}
	return leader;
}
