/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_EVENT_H
#define KP_EVENT_H

#include <linux/ptrace.h>

#include <kinperf.h>

/*
 * x86 has tracepoints for page faults. They cost an outsider a small part of what a counter does,
 * and leave a fold nothing to read.
 */
#define KP_HAS_FAULT_PROBES IS_ENABLED(CONFIG_X86)

#define KP_EVENT_FILTERS (KINPERF_EVENT_EXCLUDE_USER | KINPERF_EVENT_EXCLUDE_KERNEL)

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
	KP_NOT_TALLIED = KP_NR_TALLIES,
};

/* What takes an event's samples. */
enum kp_trigger {
	KP_TRIGGER_NONE,
	KP_TRIGGER_TIMER,
	KP_TRIGGER_FAULT_PROBE,
	KP_TRIGGER_EACH_EVENT, /* a software counter that calls for each; the period is ours */
	KP_TRIGGER_OVERFLOW, /* a hardware counter with the period */
};

/* What a family asks of the CPUs that run its members, beyond adding up tallies. */
#define KP_NEEDS_COUNTERS BIT(0)
#define KP_NEEDS_OWN_COUNTS BIT(1)
#define KP_NEEDS_CGROUP_SWITCHES BIT(2)
#define KP_NEEDS_TIMER_SAMPLES BIT(3)
#define KP_NEEDS_FAULT_SAMPLES BIT(4)
#define KP_NEEDS_FAULT_PROBES BIT(5)
/* Without these, a fold only adds tallies to slots. */
#define KP_NEEDS_FULL_FOLDS (KP_NEEDS_COUNTERS | KP_NEEDS_OWN_COUNTS | KP_NEEDS_TIMER_SAMPLES)

/*
 * A tally or a counter that gives a family counts. Events that count the same share one, so naming
 * an event many times adds little to a fold.
 */
struct kp_source {
	const struct kp_event *event; /* the first that has it */
	struct kp_counter *counter; /* NULL for a tally */
	struct kp_counter *sampler; /* for the last two triggers, otherwise NULL */
};

struct kp_event {
	struct kinperf_event request;
	u64 period; /* 0 if it is not sampled */
	enum kp_tally tally;
	enum kp_trigger trigger;
	unsigned int index; /* among its family's events */
	unsigned int source; /* an index among its family's sources */
};

static inline bool kp_event_excludes(const struct kp_event *event, struct pt_regs *regs)
{
	return event->request.flags &
	       (user_mode(regs) ? KINPERF_EVENT_EXCLUDE_USER : KINPERF_EVENT_EXCLUDE_KERNEL);
}

#endif /* KP_EVENT_H */
