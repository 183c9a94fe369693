/* SPDX-License-Identifier: GPL-2.0 */
/* Families that count resources, and bounds on times that hold however long a test is held up. */
#ifndef HELPERS_RESOURCE_H
#define HELPERS_RESOURCE_H

#include "ring.h"

#define NR_RESOURCES (KINPERF_RESOURCE_OFFCPU_TIME + 1)

/* Fills in every resource that this kernel has, and returns how many those are. */
int list_resources(struct kinperf_event events[NR_RESOURCES]);

/* The events of a struct times, and then any others. */
#define TIME_EVENTS(...)                                                             \
	EVENTS(SOFTWARE(TASK_CLOCK), RESOURCE(USER_CLOCK), RESOURCE(SYSTEM_CLOCK),   \
	       RESOURCE(RUNQUEUE_TIME), RESOURCE(IOWAIT_TIME), RESOURCE(SLEEP_TIME), \
	       RESOURCE(OFFCPU_TIME), __VA_ARGS__)
#define NR_TIMES 7

struct times {
	union {
		struct {
			__u64 cpu, user, system, runqueue, iowait, sleep, offcpu;
		};
		__u64 all[NR_TIMES];
	};
};

struct times times_in(struct totals totals);
struct times family_times(const struct family *family);
struct times own_times(const struct member *member);
/* Task-clock and the three waits. */
__u64 life_in(struct times times);
/* Whether the two clocks make task-clock, and the three waits off-CPU time. */
bool parts_add_up(struct times times);

/* By MEMBERS. The task must be a member. */
struct member family_member(const struct family *family, pid_t tid);
/* The member in a record of a birth, an exec or an exit. */
const struct member *member_in(const struct record *record);
/* The member in the first drained record of that type and task, which must exist. */
const struct member *recorded_member(const struct rings *rings, __u32 type, pid_t tid);

/* For a family that gives own counts in MEMBERS and in exit records. */
#define WITH_OWN_COUNTS                                                        \
	.flags = KINPERF_CREATE_OWN_COUNTS, .records = KINPERF_RECORDS_MEMBER, \
	.ring_size = 64 * 1024

/* When something happened, as closely as the clock's readings before and after it can say. */
struct moment {
	__u64 earliest, latest;
};

#define MOMENT_OF(action)                          \
	({                                         \
		struct moment moment_ = { now() }; \
		action;                            \
		moment_.latest = now();            \
		moment_;                           \
	})

/* The bounds on the time between two moments, with the 1% that a life may be off. */
__u64 shortest_between(struct moment from, struct moment to);
__u64 longest_between(struct moment from, struct moment to);

#define EXPECT_LASTED(what, seen, from, to) \
	EXPECT_BETWEEN(what, seen, shortest_between(from, to), longest_between(from, to))

#endif
