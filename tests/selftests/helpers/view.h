/* SPDX-License-Identifier: GPL-2.0 */
/* Events through perf_event_open's interface, on the backend or on native perf as its oracle. */
#ifndef HELPERS_VIEW_H
#define HELPERS_VIEW_H

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "family.h"

enum side {
	BACKEND,
	NATIVE,
	NR_SIDES
};

#define for_each_side(side) for (enum side side = BACKEND; side < NR_SIDES; side++)

/* Inherited, and in user mode. */
#define ATTR(type_, config_, ...)                                           \
	(&(struct perf_event_attr){ .size = sizeof(struct perf_event_attr), \
				    .type = type_,                          \
				    .config = config_,                      \
				    .inherit = 1,                           \
				    .exclude_kernel = 1,                    \
				    .exclude_hv = 1,                        \
				    __VA_ARGS__ })
#define SOFTWARE_VIEW(name, ...) ATTR(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, __VA_ARGS__)
#define FAULT_VIEW(...) SOFTWARE_VIEW(PAGE_FAULTS, __VA_ARGS__)
#define BOTH_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* What decided this thread's last PERF_OPEN. */
extern __thread char view_field[KINPERF_FIELD_SIZE];

/* Returns the fd or a negative errno. */
int try_view_on(enum side side, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
int view_on(enum side side, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
/* On the backend, on any CPU and in no group. */
int try_view(struct perf_event_attr *attr, pid_t pid);
int view_open(struct perf_event_attr *attr, pid_t pid);

/* The words of a read(). */
struct readout {
	__u64 word[3 + 3 * 64];
};

struct readout view_read(int fd);
__u64 view_value(int fd);
__u64 view_id(int fd);
void view_control(int fd, unsigned long command, unsigned long argument);
int view_poll(int fd);

struct view_ring {
	struct perf_event_mmap_page *page;
	size_t size; /* of its data */
	__u64 record[65536 / sizeof(__u64)]; /* the last one that was taken */
};

/* Returns 0 or a negative errno. */
int try_view_map(int fd, size_t nr_pages, int protection, int flags, off_t offset);
struct view_ring *view_map(int fd, size_t nr_data_pages);
void view_unmap(struct view_ring *ring);
/* A copy of the next record, whose words follow the header, or NULL. It moves the tail. */
const struct perf_event_header *view_take(struct view_ring *ring);

#define words_of(header) ((const __u64 *)((header) + 1))

#endif
