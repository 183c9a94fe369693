/* SPDX-License-Identifier: GPL-2.0 */
/* A family through the raw ABI. A try_ call returns a negative errno; the others must succeed. */
#ifndef HELPERS_FAMILY_H
#define HELPERS_FAMILY_H

#include <kinperf.h>
#include <stdint.h>

#include "machine.h"

#define MAX_EVENTS 32

#define EVENT(type_, config_, ...)                                     \
	((struct kinperf_event){ .size = sizeof(struct kinperf_event), \
				 .type = type_,                        \
				 .config = config_,                    \
				 __VA_ARGS__ })
#define SOFTWARE(name, ...) EVENT(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, __VA_ARGS__)
#define HARDWARE(name, ...) EVENT(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, __VA_ARGS__)
#define RESOURCE(name, ...) EVENT(KINPERF_TYPE_RESOURCE, KINPERF_RESOURCE_##name, __VA_ARGS__)
#define USER_ONLY .flags = KINPERF_EVENT_EXCLUDE_KERNEL
#define KERNEL_ONLY .flags = KINPERF_EVENT_EXCLUDE_USER
#define USER_FAULTS SOFTWARE(PAGE_FAULTS, USER_ONLY)

/* Designators for a struct kinperf_create, from a list of events or from an array. */
#define EVENTS(...)                                                     \
	.events = (uintptr_t)((struct kinperf_event[]){ __VA_ARGS__ }), \
	.nr_events =                                                    \
		sizeof((struct kinperf_event[]){ __VA_ARGS__ }) / sizeof(struct kinperf_event)
#define EVENT_ARRAY(array, count) .events = (uintptr_t)(array), .nr_events = (count)
#define REQUEST(...) \
	(&(struct kinperf_create){ .size = sizeof(struct kinperf_create), __VA_ARGS__ })

/* As in: FAMILY(EVENTS(USER_FAULTS, SOFTWARE(TASK_CLOCK)), .flags = KINPERF_CREATE_DISABLED) */
#define FAMILY(...) family_create(REQUEST(__VA_ARGS__))

struct family {
	int fd;
	const struct kinperf_mapping *map;
	const struct kinperf_status *status;
	void *tails; /* NULL without rings */
};

struct totals {
	__u32 size;
	__u32 nr_events;
	__aligned_u64 time_enabled;
	struct kinperf_total event[MAX_EVENTS];
	__u64 turn_time[MAX_EVENTS]; /* 0 without KINPERF_CREATE_SHARE_PMU */
};

/* A MEMBERS entry, or the end of an exit record. */
struct member {
	struct kinperf_member task;
	__u64 counts[MAX_EVENTS];
};

/* Software events of which no two count the same, so that each takes room in own counts. */
#define DISTINCT_EVENTS 15
void list_distinct_events(struct kinperf_event events[DISTINCT_EVENTS]);

int device_open(void);
struct kinperf_info device_info(void);
/* For root: returns when the families that have been closed are gone, with their counters. */
void await_teardowns(void);
/* Likewise, and first waits for them all to close: an earlier test's children may still be dying. */
bool no_family_is_left(void);
int try_ioctl(int fd, unsigned long command, void *argument);

/* Returns the family's fd. */
int try_create(struct kinperf_create *request);
struct family family_map(int fd);
struct family family_create(struct kinperf_create *request);
void family_close(struct family *family);

/* Both return how many joined. */
int try_attach(const struct family *family, pid_t target, enum kinperf_scope scope);
int family_attach(const struct family *family, pid_t target, enum kinperf_scope scope);

void family_enable(const struct family *family);
void family_disable(const struct family *family);
void family_ack(const struct family *family);

int try_read(const struct family *family, struct totals *totals);
struct totals family_read(const struct family *family);
__u64 family_count(const struct family *family, int event);

/* From the mapping: one slot, and the sum of them all. */
struct totals family_slot(const struct family *family, int cpu);
struct totals family_mapped(const struct family *family);
const struct kinperf_event_status *family_event_status(const struct family *family, int event);
const struct kinperf_gap *family_gap(const struct family *family, int cpu, int event);
const struct kinperf_ring_state *family_ring_state(const struct family *family, int cpu);

/* The poll() conditions that hold now, and whether these come to hold. */
int family_poll(const struct family *family);
bool family_await(const struct family *family, int conditions);

/* Directs the family's SIGIO to this process, blocked; and whether one then comes. */
void family_ask_for_sigio(const struct family *family);
bool sigio_comes(void);

/* Every living member, fetched so many to a page. The caller frees the array. */
int family_members(const struct family *family, int per_page, struct member **members);
const struct member *find_member(const struct member *members, int count, pid_t tid);

#endif
