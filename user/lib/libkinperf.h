/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libkinperf: count and sample a process tree through the kinperf module.
 *
 * A call that returns int gives 0 or more on success and a negative errno on failure; one that
 * returns a pointer gives NULL and sets errno. Where it takes a struct kinperf_error, which may be
 * NULL, that then holds the cause and the next step. The library prints nothing, starts no thread
 * and installs no signal handler.
 *
 * The caller sets the size of each struct that begins with one. Those may grow at the end; the
 * others never change. Any size from the struct's KINPERF_FIRST_SIZE_* up will do, and a smaller one
 * gives EINVAL. Fields that the caller lacks count as zero, and replies are cut to its size. Fields
 * that this library does not know give E2BIG unless they are zero, or are zeroed where they are
 * output. The layout, members and holders are handed out as the module wrote them, so check their
 * size before reading a field that lies beyond the struct's first size.
 *
 * Calls marked "signal-safe" are async-signal-safe: they neither allocate nor lock.
 */
#ifndef LIBKINPERF_H
#define LIBKINPERF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <kinperf.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The size that each struct had when it was first released. kinperf.h has those of its own. */
#define KINPERF_FIRST_SIZE_OPTIONS 40
#define KINPERF_FIRST_SIZE_SAMPLE_PARTS (40 + 4 * sizeof(void *))

struct kinperf_error {
	int code; /* a positive errno, with the meaning that kinperf.h gives it */
	struct kinperf_refusal refusal;
	char message[492]; /* one line with no newline; it may quote the caller's own text */
};

/* The library's release, such as "1.2.3". */
const char *kinperf_version(void);

/* Ask the module what it offers. ENODEV: no module or no device. */
int kinperf_query(struct kinperf_info *info, struct kinperf_error *error);

/* A non-zero return stops the walk, and is its result. */
typedef int kinperf_holder_fn(const struct kinperf_holder *holder, void *context);
/*
 * Walk every family's uses of hardware counters, in no order. EOPNOTSUPP: the module is too old.
 * EOVERFLOW: there are more than the KINPERF_MAX_HOLDERS that were visited.
 */
int kinperf_list_holders(kinperf_holder_fn *visit, void *context, struct kinperf_error *error);

/* Events */

struct kinperf_events;

enum kinperf_event_kind {
	KINPERF_KIND_SOFTWARE,
	KINPERF_KIND_HARDWARE,
	KINPERF_KIND_CACHE,
	KINPERF_KIND_PMU, /* raw codes, sysfs and libpfm4 */
	KINPERF_KIND_TRACEPOINT,
	KINPERF_KIND_TOOL, /* duration_time, user_time, system_time: see KINPERF_TYPE_TOOL */
	KINPERF_KIND_RESOURCE, /* waits, bytes and memory: see enum kinperf_resource */
};

/*
 * perf's tool events parse to this type, with an enum kinperf_tool_event as their config. The
 * caller measures them itself, and removes them from the list before kinperf_create().
 */
#define KINPERF_TYPE_TOOL UINT32_MAX

enum kinperf_tool_event {
	KINPERF_TOOL_DURATION_TIME,
	KINPERF_TOOL_USER_TIME,
	KINPERF_TOOL_SYSTEM_TIME,
};

struct kinperf_events *kinperf_events_new(void);
void kinperf_events_free(struct kinperf_events *events);

/*
 * Append a comma-separated list in perf's syntax: names and aliases, :u, :k, :G, :H and :D,
 * {groups}, raw codes, pmu/term=value,name=label/, libpfm4's names, and tracepoints with globs.
 * Returns how many were added; on failure none is. An unknown name gives EINVAL and any known one
 * that is near, and a vendor's name that libpfm4 encodes differently from perf gives EOPNOTSUPP.
 * Each event of a group but its first has KINPERF_EVENT_GROUPED. The first event of a list never has
 * that flag, however it was added.
 */
int kinperf_events_parse(struct kinperf_events *events, const char *text,
			 struct kinperf_error *error);
/* Append a copy of one event, under @name, or with NULL under a name that says what it counts. */
int kinperf_events_add(struct kinperf_events *events, const struct kinperf_event *event,
		       const char *name);
/* Append an event of a list, with its name, :D and scale. EINVAL past the last. */
int kinperf_events_add_from(struct kinperf_events *events, const struct kinperf_events *from,
			    size_t index);
/* If the event led a group, the group's next event becomes the leader. */
void kinperf_events_remove(struct kinperf_events *events, size_t index);
size_t kinperf_events_count(const struct kinperf_events *events);
/* As it was typed, or its name= term. */
const char *kinperf_events_name(const struct kinperf_events *events, size_t index);
/* Whether it has :D, which asks that it take no turns. That is for the caller to arrange. */
bool kinperf_events_is_pinned(const struct kinperf_events *events, size_t index);
/*
 * What to multiply its counts by for display, and the @unit of the product, as its PMU gives them
 * in sysfs; otherwise 1 and "". @unit may be NULL, and its text is valid until the list changes.
 */
double kinperf_events_scale(const struct kinperf_events *events, size_t index, const char **unit);
/* Copy one event out, or replace it and keep its name. EINVAL past the last. */
int kinperf_events_get(const struct kinperf_events *events, size_t index,
		       struct kinperf_event *event);
int kinperf_events_set(struct kinperf_events *events, size_t index,
		       const struct kinperf_event *event);
/*
 * The event in place, valid until the list changes. Only the fields of the first release may be
 * read or changed through it, so prefer the two calls above.
 */
struct kinperf_event *kinperf_events_at(const struct kinperf_events *events, size_t index);

/*
 * For a caller without privilege: add :u, to the flags and to the name, wherever the module would
 * insist on it and no filter was typed. Call it after setting sample periods. Returns how many
 * events changed.
 */
int kinperf_events_restrict_to_user(struct kinperf_events *events);

enum kinperf_unit {
	KINPERF_UNIT_COUNT,
	KINPERF_UNIT_NANOSECONDS,
	KINPERF_UNIT_BYTES,
};

enum kinperf_unit kinperf_event_unit(const struct kinperf_event *event);
/* Whether it is task-clock or cpu-clock. */
bool kinperf_event_is_clock(const struct kinperf_event *event);
/* Whether it is rss or peak-rss, which can fall, belong to no CPU and take no baseline. */
bool kinperf_event_is_level(const struct kinperf_event *event);
/* Whether it is time off the CPU, which grows while no member runs. */
bool kinperf_event_is_wait(const struct kinperf_event *event);
/* Whether counting it ignores :u and :k: the clocks, switches, migrations and resources. */
bool kinperf_event_ignores_filters(const struct kinperf_event *event);
/* 0 if this caller could count the event now, or the reason why not. */
int kinperf_event_probe(const struct kinperf_event *event, struct kinperf_error *error);
/*
 * Likewise, but with KINPERF_CREATE_SHARE_PMU if the module has that. An event that is not sampled
 * then takes nobody's hardware counter, and needs none to be free. Use it to learn what exists.
 */
int kinperf_event_probe_shared(const struct kinperf_event *event, struct kinperf_error *error);

/* @alias may be NULL. A non-zero return stops the walk, and is its result. */
typedef int kinperf_name_fn(const char *name, const char *alias, void *context);
/* Walk the names of one kind that the parser knows on this machine. */
int kinperf_list_names(enum kinperf_event_kind kind, kinperf_name_fn *visit, void *context);

/* Families */

struct kinperf_family;

/*
 * The fields up to stack_size mean what they do in struct kinperf_create. Zeros give an enabled
 * family that only counts.
 */
struct kinperf_options {
	uint32_t size; /* sizeof(struct kinperf_options) */
	uint32_t flags;
	uint64_t publish_interval;
	uint32_t follow;
	uint32_t records;
	uint32_t sample_parts;
	uint32_t ring_size;
	uint32_t watermark;
	uint32_t stack_size;
	/*
	 * If not 0, rings that would pass the limit on locked memory are halved, with the watermark,
	 * until they fit or would be smaller than this or a page.
	 */
	uint32_t min_ring_size;
	uint32_t reserved; /* 0 */
};

/* Create and map a family with no members. It copies @events. @options may be NULL. */
struct kinperf_family *kinperf_create(const struct kinperf_events *events,
				      const struct kinperf_options *options,
				      struct kinperf_error *error);
/* Parse @events, restrict them to user mode if the caller has no privilege, and create. */
struct kinperf_family *kinperf_open(const char *events, const struct kinperf_options *options,
				    struct kinperf_error *error);
/*
 * Map the family of an fd that was inherited or received. It duplicates @fd, which stays the
 * caller's to close. The events get names that say what they count. EBADF: not a family's fd.
 */
struct kinperf_family *kinperf_from_fd(int fd, struct kinperf_error *error);
/* The members are not signalled, and run on. Accepts NULL. */
void kinperf_close(struct kinperf_family *family);

/* For poll() and fcntl(). Signal-safe, as are the next four. */
int kinperf_fd(const struct kinperf_family *family);
size_t kinperf_nr_events(const struct kinperf_family *family);
/* The options that it was created with, after any halving of its rings. */
int kinperf_get_options(const struct kinperf_family *family, struct kinperf_options *options);
const struct kinperf_events *kinperf_family_events(const struct kinperf_family *family);
const struct kinperf_mapping *kinperf_layout(const struct kinperf_family *family);

struct kinperf_attached {
	uint32_t joined;
	uint32_t denied;
};

/* @pid 0 is the calling thread. @result may be NULL. These try again while the tree outgrows them. */
int kinperf_attach(struct kinperf_family *family, pid_t pid, enum kinperf_scope scope,
		   struct kinperf_attached *result, struct kinperf_error *error);
int kinperf_attach_pidfd(struct kinperf_family *family, int pidfd, enum kinperf_scope scope,
			 struct kinperf_attached *result, struct kinperf_error *error);
/*
 * Make the family's members the tasks in a cgroup and below it, now and from now on. @cgroup_fd is
 * its directory in cgroup2, open for reading, and may be closed afterwards.
 */
int kinperf_attach_cgroup(struct kinperf_family *family, int cgroup_fd,
			  struct kinperf_attached *result, struct kinperf_error *error);
/* Attach the calling process, with all its threads. */
int kinperf_join(struct kinperf_family *family, struct kinperf_error *error);

/*
 * Run @argv, found on PATH, as a member, and return its pid for waitpid(). Create the family with
 * KINPERF_CREATE_ENABLE_ON_EXEC to count from the exec on, as perf does. The child starts with no
 * signal blocked. If the exec fails, the result is its errno, and *@exec_failed (which may be NULL)
 * tells that from a failure to attach. With a NULL @family, the child is attached to nothing.
 */
pid_t kinperf_spawn(struct kinperf_family *family, char *const argv[], bool *exec_failed,
		    struct kinperf_error *error);

/* Signal-safe. */
int kinperf_enable(struct kinperf_family *family);
int kinperf_disable(struct kinperf_family *family);
int kinperf_ack(struct kinperf_family *family);

/* Wait for the last member's exit: 1 if it has ended, 0 after @timeout_ms (-1: never), -EINTR. */
int kinperf_wait(struct kinperf_family *family, int timeout_ms);

/*
 * perf_event_attr. An attr describes an event and the family around it, whose part goes to or comes
 * from @options. A field that the other side cannot express gives EOPNOTSUPP with its name, and a
 * failure changes no output. Set the sizes of all three structs first.
 */

/* The options keep their publish interval and ring sizes. With NULL, the family's part must be 0. */
int kinperf_event_from_attr(struct kinperf_event *event, struct kinperf_options *options,
			    const struct perf_event_attr *attr, struct kinperf_error *error);
/* With NULL @options, the family's part is 0. EMSGSIZE: a field lies beyond attr->size. */
int kinperf_event_to_attr(const struct kinperf_event *event, const struct kinperf_options *options,
			  struct perf_event_attr *attr, struct kinperf_error *error);

/*
 * perf_event_open(2), with the backend serving inherited events on a task. What it declines goes to
 * native perf, and so does everything without the module. Unlike the other calls, and like the system
 * call, it returns -1 and sets errno. It takes a lock, for which its first use installs fork handlers.
 */
int kinperf_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			    unsigned long flags);

/* Totals. @totals has room for every event, @time_enabled may be NULL, and all are signal-safe. */

/* Exact as of the call. -ENODATA after a failure, until kinperf_ack(). */
int kinperf_read(struct kinperf_family *family, struct kinperf_total *totals,
		 uint64_t *time_enabled);
/*
 * Likewise, but it acknowledges failures and gives what was counted. Returns 1 if the family has
 * ever had a failure, so that the totals may be too low, and 0 if not.
 */
int kinperf_read_partial(struct kinperf_family *family, struct kinperf_total *totals,
			 uint64_t *time_enabled);
/*
 * With no system call, at most a publish interval old, and without the waits that are under way.
 * Once the family has had a failure the result is -ENODATA, and the partial totals are filled in all
 * the same.
 */
int kinperf_read_mapped(const struct kinperf_family *family, struct kinperf_total *totals,
			uint64_t *time_enabled);
/* Likewise, one CPU's share, which is 0 for a level. Call kinperf_read() first to update it. */
int kinperf_read_cpu(const struct kinperf_family *family, unsigned int cpu,
		     struct kinperf_total *totals, uint64_t *time_enabled);

/* How kinperf_read_turns() reads. With a CPU's number instead, it reads as kinperf_read_cpu(). */
enum kinperf_source {
	KINPERF_READ_EXACT = -1, /* as kinperf_read() */
	KINPERF_READ_PARTIAL = -2, /* as kinperf_read_partial() */
	KINPERF_READ_MAPPED = -3, /* as kinperf_read_mapped() */
};

/*
 * Read the totals, and each event's turn time as of the same instant. Turn times are 0 without
 * KINPERF_CREATE_SHARE_PMU. value * (time running + turn time) / time running estimates the count.
 */
int kinperf_read_turns(struct kinperf_family *family, int source, struct kinperf_total *totals,
		       uint64_t *turn_times, uint64_t *time_enabled);
/*
 * Make the calls above, and budgets, count from now. Levels are not changed. Do not call it while
 * another thread reads the totals.
 */
int kinperf_reset(struct kinperf_family *family);
/* The highest rss since the last such call. -EOPNOTSUPP for a family with no level. */
int kinperf_take_peak(struct kinperf_family *family, uint64_t *rss);

/* Status, from the mapping. Signal-safe. */
int kinperf_get_status(const struct kinperf_family *family, struct kinperf_status *status);
/* The KINPERF_CAUSE_* bits of an event's gaps on @cpu, or on any with -1. Signal-safe. */
uint32_t kinperf_gap_causes(const struct kinperf_family *family, size_t event, int cpu);
/* For one KINPERF_CAUSE_* bit, a phrase with the cause and the next step. */
const char *kinperf_cause_text(uint32_t cause);

/* Members */

/* A non-zero return stops the walk, and is its result. */
typedef int kinperf_member_fn(const struct kinperf_member *member, void *context);
int kinperf_list_members(struct kinperf_family *family, kinperf_member_fn *visit, void *context);
/* Its member->nr_counts own counts, also within a record. Signal-safe. */
const uint64_t *kinperf_member_counts(const struct kinperf_member *member);
/*
 * Its own count of one event, with the time running and the turn time. -ENODATA unless the member
 * comes with own counts, and the family has KINPERF_CREATE_SHARE_PMU. Signal-safe.
 */
int kinperf_member_turns(const struct kinperf_family *family, const struct kinperf_member *member,
			 size_t event, struct kinperf_total *total, uint64_t *turn_time);
/*
 * Send @signal by pidfd to every process that has a member, those born meanwhile too, and never to
 * an outsider. Each gets it once. Returns how many were signalled.
 */
int kinperf_kill(struct kinperf_family *family, int signal, struct kinperf_error *error);
/* The same, but the calling process is spared if it has a member. */
int kinperf_kill_others(struct kinperf_family *family, int signal, struct kinperf_error *error);

/*
 * Budgets. One is never reported before it is passed, and at most two publish intervals after that
 * if the caller gets to run. They are watched in the mapping, or by read() if one of them is on a
 * wait. They see what was counted, and never an estimate.
 */

/* Allow @event a total of @budget. UINT64_MAX removes the budget. */
int kinperf_set_budget(struct kinperf_family *family, size_t event, uint64_t budget);
/* Whether a total is past its budget, and then which in *@event. Signal-safe. */
bool kinperf_over_budget(const struct kinperf_family *family, size_t *event);
/*
 * 1 once a total is past its budget, with which in *@event; 0 if the family ends within them or
 * @timeout_ms passes (-1: never); -ENODATA after a failure, until kinperf_ack(); -EINTR.
 */
int kinperf_wait_budget(struct kinperf_family *family, int timeout_ms, size_t *event);

/* Records. One reader at a time for each family. All these calls are signal-safe. */

/*
 * Take the next record of all the rings in time order. Returns 1, or 0 if there is none that no
 * earlier one can still precede; -EINVAL for a family without rings. *@record points into the ring,
 * or is NULL, and is valid until the next call, which frees its room. Each pass, up to a 0, covers
 * at least all that was written before its first call, and is finite however fast members write.
 */
int kinperf_read_record(struct kinperf_family *family, const struct perf_event_header **record);
/* Likewise, but NULL stands both for no record and for an error. */
const struct perf_event_header *kinperf_next_record(struct kinperf_family *family);
uint64_t kinperf_record_time(const struct perf_event_header *record);
/* NULL for a sample. */
const struct kinperf_record_trailer *kinperf_record_trailer(const struct perf_event_header *record);
/*
 * Take the off-CPU samples of members that are still waiting, while the family is enabled. *@cursor
 * starts as 0. Returns 1 if records must be read before it is called again, and 0 when it is done.
 * -EOPNOTSUPP for a family that does not sample off-CPU time.
 */
int kinperf_sample_waits(struct kinperf_family *family, uint64_t *cursor);

/* The parts of a sample. Pointers are into the record, and NULL for a part that is absent. */
struct kinperf_sample_parts {
	uint32_t size; /* sizeof(struct kinperf_sample_parts) */
	uint32_t reserved;
	const uint64_t *totals;
	const uint64_t *chain;
	const uint64_t *regs;
	const void *stack;
	uint64_t nr_totals;
	uint64_t chain_length;
	uint64_t regs_abi;
	uint64_t stack_size;
};

int kinperf_parse_sample(const struct kinperf_family *family, const struct kinperf_sample *sample,
			 struct kinperf_sample_parts *parts);

/* Over all rings. */
uint64_t kinperf_lost_records(const struct kinperf_family *family);
uint64_t kinperf_throttles(const struct kinperf_family *family);

enum kinperf_throttler {
	KINPERF_THROTTLER_MODULE, /* the members passed the module's max_sample_rate */
	KINPERF_THROTTLER_KERNEL, /* they passed kernel.perf_event_max_sample_rate */
	KINPERF_THROTTLER_OUTSIDER, /* the kernel had throttled the CPU before a member came */
};

/* The part of kinperf_throttles() that has one cause. -EOPNOTSUPP: the module is too old to say. */
int kinperf_throttles_by(const struct kinperf_family *family, enum kinperf_throttler cause,
			 uint64_t *throttles);

#ifdef __cplusplus
}
#endif

#endif /* LIBKINPERF_H */
