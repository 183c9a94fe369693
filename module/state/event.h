/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_EVENT_H
#define KP_EVENT_H

#include <linux/ptrace.h>

#include "state/counter.h"

/*
 * x86 has tracepoints for page faults. They cost an outsider a small part of what a counter does,
 * and leave a fold nothing to read.
 */
#define KP_HAS_FAULT_PROBES IS_ENABLED(CONFIG_X86)

#define KP_EVENT_FILTERS (KINPERF_EVENT_EXCLUDE_USER | KINPERF_EVENT_EXCLUDE_KERNEL)
#define KP_EVENT_GUEST_FILTERS (KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST)

/* What each CPU adds up by itself between two folds, with no counter. */
enum kp_tally {
	KP_TALLY_SWITCHES,
	KP_TALLY_MIGRATIONS,
	KP_TALLY_CGROUP_SWITCHES,
	KP_TALLY_USER_FAULTS,
	KP_TALLY_KERNEL_FAULTS,
	KP_TALLY_TIME,
	KP_TALLY_FAULTS, /* worked out by the fold */
	KP_TALLY_NEVER,
	KP_NR_TALLIES,
	KP_NOT_TALLIED = KP_NR_TALLIES, /* it has a counter */
	KP_RESOURCE, /* it has neither */
};

/* What a member is waiting for. */
enum kp_wait_kind {
	KP_WAIT_RUNQUEUE,
	KP_WAIT_IO,
	KP_WAIT_SLEEP,
	KP_NR_WAITS,
	KP_WAIT_ANY = KP_NR_WAITS, /* only for events and times: the sum of the three */
	KP_WAIT_NONE, /* it is running */
	KP_WAIT_UNKNOWN, /* it has just joined */
};

/* The resources up to the bytes, among which are those that a fold reads from the task. */
#define KP_NR_FOLDED_RESOURCES (KINPERF_RESOURCE_DISK_WRITE_BYTES + 1)

/* What takes an event's samples. */
enum kp_trigger {
	KP_TRIGGER_NONE,
	KP_TRIGGER_TIMER,
	KP_TRIGGER_FAULT_PROBE,
	KP_TRIGGER_EACH_EVENT, /* a software counter that calls for each; the period is ours */
	KP_TRIGGER_OVERFLOW, /* a hardware counter with the period */
	KP_TRIGGER_RESUME, /* the end of a wait */
};

/* What a family asks of the CPUs that run its members, beyond adding up tallies. */
#define KP_NEEDS_COUNTERS BIT(0)
#define KP_NEEDS_OWN_COUNTS BIT(1)
#define KP_NEEDS_CGROUP_SWITCHES BIT(2)
#define KP_NEEDS_TIMER_SAMPLES BIT(3)
#define KP_NEEDS_FAULT_SAMPLES BIT(4)
#define KP_NEEDS_FAULT_PROBES BIT(5)
#define KP_NEEDS_USAGE BIT(6) /* time by mode, or bytes */
#define KP_NEEDS_WAITS BIT(7)
#define KP_NEEDS_WAIT_SAMPLES BIT(8)
#define KP_NEEDS_LEVELS BIT(9)
#define KP_NEEDS_HARDWARE BIT(10)
#define KP_NEEDS_OVERFLOWS BIT(11) /* of a hardware sampler */
#define KP_NEEDS_TURNS BIT(12)
#define KP_NEEDS_ALL_MAPPINGS BIT(13) /* records also of those that are neither code nor a file */
#define KP_NEEDS_SYSCALL_ENTRIES BIT(14)
#define KP_NEEDS_SYSCALL_RETURNS BIT(15)
#define KP_NEEDS_SYSCALLS (KP_NEEDS_SYSCALL_ENTRIES | KP_NEEDS_SYSCALL_RETURNS)
#define KP_NEEDS_RESOURCES (KP_NEEDS_USAGE | KP_NEEDS_WAITS | KP_NEEDS_LEVELS)
/* Without these, a switch between two members of the same families only changes the member. */
#define KP_NEEDS_EACH_SWITCH (KP_NEEDS_OWN_COUNTS | KP_NEEDS_USAGE | KP_NEEDS_WAITS)
/* Without these, an exit can pause. */
#define KP_NEEDS_PROMPT_FOLDS (KP_NEEDS_COUNTERS | KP_NEEDS_OWN_COUNTS)
/* Without these, a pause only stops the time. */
#define KP_NEEDS_FULL_PAUSES (KP_NEEDS_PROMPT_FOLDS | KP_NEEDS_USAGE)
/* Without these, a fold only adds tallies to slots. */
#define KP_NEEDS_FULL_FOLDS (KP_NEEDS_FULL_PAUSES | KP_NEEDS_TIMER_SAMPLES)

/*
 * A tally or a counter that gives a family counts. Events that count the same share one, so naming
 * an event many times adds little to a fold.
 */
struct kp_source {
	const struct kp_event *event; /* the first that has it */
	struct kp_counter *counter; /* NULL for a tally or a resource */
	struct kp_counter *sampler; /* for the triggers that are counters, otherwise NULL */
	bool takes_turns;
	unsigned int leader; /* likewise: the first source of its group that does, perhaps itself */
	unsigned int next_in_group; /* likewise: the next that does, or 0 */
};

struct kp_event {
	struct kinperf_event request;
	u64 period; /* 0 if it is not sampled */
	enum kp_tally tally;
	enum kp_trigger trigger;
	unsigned int index; /* among its family's events */
	unsigned int source; /* an index among its family's sources */
	unsigned int own_count; /* an index among a member's own counts */
	unsigned int needs; /* KP_NEEDS_* */
	enum kp_wait_kind wait_kind; /* with KP_NEEDS_WAITS */
	const struct kp_event *next_wait; /* likewise: its family's next such event */
	/* With KP_NEEDS_SYSCALLS: its family's next event for the same point. */
	const struct kp_event *next_at_syscall;
	/* Without that: its family's next event that a fold adds to. Not in a growing family. */
	const struct kp_event *next_folded;

	/* Only in a growing family. */
	unsigned int group; /* the index of the event that leads it, perhaps its own */
	bool is_pinned;
};

/* Those that its counter has, if it has one. */
static inline u32 kp_event_filters(const struct kp_event *event)
{
	const u32 guests = kp_is_hardware(event->request.type) ? KP_EVENT_GUEST_FILTERS : 0;

	return event->request.flags & (KP_EVENT_FILTERS | guests);
}

static inline bool kp_event_excludes(const struct kp_event *event, struct pt_regs *regs)
{
	return event->request.flags &
	       (user_mode(regs) ? KINPERF_EVENT_EXCLUDE_USER : KINPERF_EVENT_EXCLUDE_KERNEL);
}

#endif /* KP_EVENT_H */
