// SPDX-License-Identifier: GPL-2.0
/*
 * Sets a new family's system calls apart from its other events, since probes count them and folds
 * pass them over. Process context only.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/syscall_ids.h"
#include "calls/syscall_events.h"
#include "state/family.h"

/*
 * Hands a system call's tracepoint to the probes. Two cases keep their counter. One is an event that
 * excludes user mode, where all calls come from: perf decides what that counts. The other is a family
 * whose samples carry totals, since those are taken by source.
 */
int kp_take_if_syscall(struct kp_family *family, struct kp_event *event)
{
	const bool may_be = event->request.type == PERF_TYPE_TRACEPOINT &&
			    !(event->request.flags & KINPERF_EVENT_EXCLUDE_USER) &&
			    !(family->sample_parts & KINPERF_SAMPLE_TOTALS);
	const int point = may_be ? kp_syscall_point_of(event->request.config) : -1;

	if (point < 0)
		return 0;
	if (!family->events_at_syscall)
		family->events_at_syscall = kvcalloc(KP_NR_SYSCALL_POINTS,
						     sizeof(struct kp_event *), GFP_KERNEL_ACCOUNT);
	if (!family->events_at_syscall)
		return -ENOMEM;
	event->tally = KP_TALLY_NEVER;
	event->needs = point < KP_FIRST_SYSCALL_RETURN ? KP_NEEDS_SYSCALL_ENTRIES :
							 KP_NEEDS_SYSCALL_RETURNS;
	event->next_at_syscall = family->events_at_syscall[point];
	family->events_at_syscall[point] = event;
	family->nr_syscall_events++;
	return 0;
}

/*
 * Once the events have their sources: gives each its own count, and lists those that folds add to.
 * It goes backwards, so that the list is in the order of a slot's deltas.
 */
void kp_place_counts(struct kp_family *family)
{
	unsigned int own_end = kp_nr_own_words(family);

	for (unsigned int i = family->nr_events; i--;) {
		struct kp_event *event = &family->events[i];

		if (event->needs & KP_NEEDS_SYSCALLS) {
			event->own_count = kp_keeps_own_counts(family) ? --own_end : 0;
			continue;
		}
		event->own_count = event->source;
		event->next_folded = family->first_folded;
		family->first_folded = event;
	}
}
