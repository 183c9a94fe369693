/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The kinperf ABI: count and sample a set of tasks through one fd and one mapping.
 *
 * A family is a set of tasks, its members, and a list of events. KINPERF_IOC_CREATE on
 * /dev/kinperf returns a family's fd; every other call on a family is made on that fd.
 *
 * A struct that begins with its size in bytes may grow at the end, and so may a record that ends
 * with one. The others never change. Layouts are the same for 32-bit and 64-bit callers.
 *
 * The caller sets the size in what it passes, and any from the struct's KINPERF_FIRST_SIZE_* up will
 * do. Fields that the caller lacks count as zero, and the reply is cut to the caller's size. After a
 * call, failed or not, the size says how much of a longer struct the kernel knew, and the rest is
 * untouched. Unknown flags and non-zero reserved fields are refused.
 *
 * Times are in nanoseconds, and timestamps are the host's CLOCK_MONOTONIC. The pids that a family
 * reports are those of its creator's pid namespace, or 0 for a task that is not visible there.
 *
 * Each errno has one meaning, except in the backend for perf_event_open, which has perf's:
 *   EINVAL      a malformed request: its size, a flag, a reserved field, a value out of range
 *   E2BIG       a struct is longer than this module knows, and the excess is not zero
 *   EFAULT      a bad pointer
 *   ENOTTY      an unknown ioctl
 *   ENOMEM      the kernel has not that much memory
 *   EMFILE      the caller has no fd to spare; or ENFILE, the machine
 *   EPERM       the caller may not do this: see "Rights"
 *   ENOENT      the event does not exist on this machine
 *   EOPNOTSUPP  the event, record or cgroup exists, but cannot be had in this way
 *   ENOSPC      the event does not fit in the hardware counters that are free
 *   EDQUOT      past a limit, which struct kinperf_refusal names
 *   EMSGSIZE    a buffer or ring is too small for what must go in it
 *   ESRCH       no such living task or cgroup, or the family has ended
 *   EBADF       not a pidfd, or not a cgroup2 directory that is open for reading
 *   EBUSY       a family has either tasks or one cgroup as its target, and this would be a second
 *   EAGAIN      the tree kept growing faster than ATTACH could follow: call again
 *   EINTR       the caller was killed
 *   ENODATA     read(): an event failed or a task was lost, and ACK has not been called since
 *
 * Rights. Whoever can open the device may create families. One created with CAP_PERFMON in the
 * initial user namespace is privileged. Any other takes only its creator's own dumpable tasks,
 * and only software, generic hardware and cache events with KINPERF_EVENT_EXCLUDE_KERNEL; the
 * clocks, switches and migrations need that flag only to be sampled, and so do resources. A member
 * that gains privilege by exec leaves such a family. Passing a family's fd passes its data, but not
 * ATTACH: that takes CAP_PERFMON or, if the family is not privileged, the creator's user id.
 */
#ifndef _UAPI_KINPERF_H
#define _UAPI_KINPERF_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define KINPERF_DEVICE "/dev/kinperf"

/* Changes only if old programs would break. Additions show in sizes and features. */
#define KINPERF_ABI_VERSION 1

/* The size that each struct had when it was first released. These never change. */
#define KINPERF_FIRST_SIZE_INFO 192
#define KINPERF_FIRST_SIZE_EVENT 48
#define KINPERF_FIRST_SIZE_CREATE 72
#define KINPERF_FIRST_SIZE_ATTACH 40
#define KINPERF_FIRST_SIZE_SYNC 16
#define KINPERF_FIRST_SIZE_MEMBER 64
#define KINPERF_FIRST_SIZE_MEMBERS 40
#define KINPERF_FIRST_SIZE_TOTALS 16
#define KINPERF_FIRST_SIZE_MAPPING 160
#define KINPERF_FIRST_SIZE_STATUS 88
#define KINPERF_FIRST_SIZE_EVENT_STATUS 16
#define KINPERF_FIRST_SIZE_SLOT 16
#define KINPERF_FIRST_SIZE_RING_STATE 32
#define KINPERF_FIRST_SIZE_PEAK 16
#define KINPERF_FIRST_SIZE_WAITS 16
#define KINPERF_FIRST_SIZE_HOLDER 64
#define KINPERF_FIRST_SIZE_HOLDERS 24
#define KINPERF_FIRST_SIZE_PERF_OPEN 72
#define KINPERF_FIRST_SIZE_PERF_STATE 24

#define KINPERF_NAME_SIZE 16

#define KINPERF_IOC_TYPE 0xE7

/* On the device */
#define KINPERF_IOC_INFO _IO(KINPERF_IOC_TYPE, 0x00) /* struct kinperf_info */
#define KINPERF_IOC_CREATE _IO(KINPERF_IOC_TYPE, 0x01) /* struct kinperf_create */
#define KINPERF_IOC_HOLDERS _IO(KINPERF_IOC_TYPE, 0x02) /* struct kinperf_holders */
#define KINPERF_IOC_PERF_OPEN _IO(KINPERF_IOC_TYPE, 0x03) /* struct kinperf_perf_open */
#define KINPERF_IOC_PERF_STATE _IO(KINPERF_IOC_TYPE, 0x04) /* struct kinperf_perf_state */

/*
 * On a family. ENABLE, DISABLE and ACK take 0 as their argument.
 *
 * ENABLE and DISABLE start and stop counting and sampling, hold on every CPU on return, and cancel
 * KINPERF_CREATE_ENABLE_ON_EXEC. Members join and leave, and records other than samples are
 * written, in either state. A hardware sampler rests while its family is disabled, or has never
 * had a member; if ENABLE or ATTACH cannot start it again, the event fails.
 *
 * ACK takes note of the failures so far, so that read() and poll() work again. The status keeps
 * them.
 */
#define KINPERF_IOC_ATTACH _IO(KINPERF_IOC_TYPE, 0x10) /* struct kinperf_attach */
#define KINPERF_IOC_ENABLE _IO(KINPERF_IOC_TYPE, 0x11)
#define KINPERF_IOC_DISABLE _IO(KINPERF_IOC_TYPE, 0x12)
#define KINPERF_IOC_ACK _IO(KINPERF_IOC_TYPE, 0x13)
#define KINPERF_IOC_SYNC _IO(KINPERF_IOC_TYPE, 0x14) /* struct kinperf_sync */
#define KINPERF_IOC_MEMBERS _IO(KINPERF_IOC_TYPE, 0x15) /* struct kinperf_members */
/*
 * Fills a struct kinperf_create with what the family has, for a process that was passed its fd.
 * Only size, reserved, events and nr_events are input. events is 0, or points to room for nr_events
 * structs, of which the first has its size set: that is the distance between them. nr_events
 * becomes the family's, also if the room is too small, which gives EMSGSIZE.
 */
#define KINPERF_IOC_DESCRIBE _IO(KINPERF_IOC_TYPE, 0x16) /* struct kinperf_create */
#define KINPERF_IOC_TAKE_PEAK _IO(KINPERF_IOC_TYPE, 0x17) /* struct kinperf_peak */
#define KINPERF_IOC_SAMPLE_WAITS _IO(KINPERF_IOC_TYPE, 0x18) /* struct kinperf_waits */

/*
 * Limits. Each is the parameter named beside it, in /sys/module/kinperf/parameters. A closed family
 * is taken apart later. CREATE and ATTACH wait for that, killably, rather than refuse for what it
 * still holds, and INFO leaves it out.
 */
enum kinperf_limit {
	KINPERF_LIMIT_NONE = 0,
	/* max_user_families: open families a user. It binds a privileged caller only in PERF_OPEN. */
	KINPERF_LIMIT_USER_FAMILIES = 1,
	/*
	 * max_user_locked_kb: ring memory a user, in KiB, unless with CAP_IPC_LOCK. The caller's
	 * RLIMIT_MEMLOCK applies where it is lower.
	 */
	KINPERF_LIMIT_USER_LOCKED_KB = 2,
	/*
	 * max_family_events: events a family. With KINPERF_FEATURE_SYSCALLS it may have
	 * KINPERF_SYSCALL_EVENTS more, if those are tracepoints of single system calls.
	 */
	KINPERF_LIMIT_FAMILY_EVENTS = 3,
	/* max_task_families: families a task; privileged ones and the others are counted apart */
	KINPERF_LIMIT_TASK_FAMILIES = 4,
	/*
	 * max_counters: counters in all; one serves every CPU and every family with that event. One
	 * ordinary user may create a quarter of that number, and a refusal then gives that value.
	 */
	KINPERF_LIMIT_COUNTERS = 5,
	/*
	 * max_sample_rate: samples a second, for each event and CPU. A frequency or clock period
	 * past it is refused. Other events are throttled while they are past it.
	 */
	KINPERF_LIMIT_SAMPLE_RATE = 6,
	/* min_publish_us: the shortest publish interval, in microseconds */
	KINPERF_LIMIT_PUBLISH_US = 7,
	/*
	 * max_members: tasks that are members of any family, and the room for up to 16 more that
	 * each CPU keeps. A birth past it is a lost task.
	 */
	KINPERF_LIMIT_MEMBERS = 8,
	/*
	 * max_family_overlaps: different combinations of families that a user's ATTACHes make. Each
	 * privileged family is counted by itself, and only with other privileged ones.
	 */
	KINPERF_LIMIT_FAMILY_OVERLAPS = 9,
	/* max_sampled_events: events with a sample period, a family */
	KINPERF_LIMIT_SAMPLED_EVENTS = 10,
	/*
	 * max_turn_events: hardware events that take turns, a family, unless privileged. Outside
	 * groups, events that count the same are one.
	 */
	KINPERF_LIMIT_TURN_EVENTS = 11,
};

#define KINPERF_LIMIT_SLOTS 16
#define KINPERF_SYSCALL_EVENTS 1024 /* see KINPERF_LIMIT_FAMILY_EVENTS */

/* This kernel lets kinperf see new mappings, so KINPERF_RECORDS_MMAP works. */
#define KINPERF_FEATURE_MMAP_RECORDS (1U << 0)
/* The module has KINPERF_IOC_DESCRIBE. */
#define KINPERF_FEATURE_DESCRIBE (1U << 1)
/* The module has KINPERF_RECORDS_EXEC_COUNTS. */
#define KINPERF_FEATURE_EXEC_COUNTS (1U << 2)
/* The module has KINPERF_ATTACH_CGROUP, and this kernel has cgroups. */
#define KINPERF_FEATURE_CGROUPS (1U << 3)
/* The module has KINPERF_TYPE_RESOURCE, with TAKE_PEAK and SAMPLE_WAITS. */
#define KINPERF_FEATURE_RESOURCES (1U << 4)
/* The module has KINPERF_RECORDS_ARGUMENTS. */
#define KINPERF_FEATURE_ARGUMENTS (1U << 5)
/* The module has KINPERF_CREATE_SHARE_PMU, the event flags for groups and guests, and HOLDERS. */
#define KINPERF_FEATURE_SHARING (1U << 6)
/* The module has the backend for perf_event_open: PERF_OPEN and PERF_STATE. */
#define KINPERF_FEATURE_BACKEND (1U << 7)
/*
 * The tracepoints of single system calls take no counter, except with KINPERF_EVENT_EXCLUDE_USER, with
 * KINPERF_SAMPLE_TOTALS or in the backend. Their values in a slot rise at each call, with no change of
 * the slot's sequence.
 */
#define KINPERF_FEATURE_SYSCALLS (1U << 8)

/* The caller has CAP_PERFMON, so its families are privileged. */
#define KINPERF_RIGHT_PRIVILEGED (1U << 0)
/* The caller has CAP_IPC_LOCK, so no limit on locked memory applies. */
#define KINPERF_RIGHT_LOCK_MEMORY (1U << 1)

/**
 * struct kinperf_info - what this module offers this caller; all but @size is output
 * @size: sizeof(struct kinperf_info)
 * @abi_version: KINPERF_ABI_VERSION
 * @features: KINPERF_FEATURE_*
 * @rights: KINPERF_RIGHT_*
 * @nr_cpus: slots and rings in a family: the highest possible CPU number, plus one
 * @nr_families: families that the caller's user has open
 * @lockable: bytes of rings that the caller may still create
 * @limits: indexed by enum kinperf_limit
 * @version: the module's release, NUL-terminated
 */
struct kinperf_info {
	__u32 size;
	__u32 abi_version;
	__u32 features;
	__u32 rights;
	__u32 nr_cpus;
	__u32 nr_families;
	__aligned_u64 lockable;
	__aligned_u64 limits[KINPERF_LIMIT_SLOTS];
	char version[32];
};

/* The type of kinperf's own events, whose config is an enum kinperf_resource. No PMU has it. */
#define KINPERF_TYPE_RESOURCE 0xfffffffeU

/*
 * The two clocks add up to task-clock exactly. They divide it as the kernel's ticks found the
 * members, as getrusage() does, so the division means little for one that ran for only a few ticks.
 *
 * A member that is not running is in one of the three waits, so those and task-clock add up to its
 * life in the enabled family. A wait goes to the slot of the CPU that next runs the member. read()
 * and MEMBERS also have the waits that are under way.
 *
 * The two sizes are levels of the whole family, in bytes: they can fall, and belong to no CPU. So in
 * the mapping they are in struct kinperf_status, and are 0 in every slot. They are as exact as the
 * kernel's own figures, which each CPU or thread updates in batches of some dozens of pages. A
 * member's own levels are those of its present address space, so its threads all give the same, and
 * an exec starts a new peak. A process that borrows its creator's, as after vfork(), has none
 * for as long as the creator has it too.
 *
 * Bytes give ENOENT on a kernel that does not keep them.
 */
enum kinperf_resource {
	KINPERF_RESOURCE_USER_CLOCK = 0,
	KINPERF_RESOURCE_SYSTEM_CLOCK = 1,
	KINPERF_RESOURCE_RUNQUEUE_TIME = 2, /* ready to run, and waiting for a CPU */
	KINPERF_RESOURCE_IOWAIT_TIME = 3, /* blocked on I/O, or uninterruptibly */
	KINPERF_RESOURCE_SLEEP_TIME = 4, /* any other wait */
	KINPERF_RESOURCE_READ_BYTES = 5, /* through system calls */
	KINPERF_RESOURCE_WRITE_BYTES = 6,
	KINPERF_RESOURCE_DISK_READ_BYTES = 7, /* from storage */
	KINPERF_RESOURCE_DISK_WRITE_BYTES = 8, /* made dirty, or written straight to storage */
	/* The resident sizes of the members' address spaces, added up. A shared page is in each. */
	KINPERF_RESOURCE_RSS = 9,
	KINPERF_RESOURCE_PEAK_RSS = 10, /* its highest so far, while the family was enabled */
	/*
	 * The three waits together, and the only resource that can be sampled. It counts down
	 * exactly. A sample is taken when the member resumes, with the stack at which it waited, and
	 * its period may be many of the event's. With KINPERF_EVENT_EXCLUDE_KERNEL it shows where
	 * the member entered the kernel.
	 */
	KINPERF_RESOURCE_OFFCPU_TIME = 11,
};

/*
 * Filters. The clocks, switches, migrations and resources ignore them when counting, but samples
 * obey.
 */
#define KINPERF_EVENT_EXCLUDE_USER (1U << 0)
#define KINPERF_EVENT_EXCLUDE_KERNEL (1U << 1)
/* sample_period is in samples a second. For the clocks, off-CPU time and hardware events. */
#define KINPERF_EVENT_FREQUENCY (1U << 2)
/*
 * It is in one group with the event before it, so it is not for the first. The hardware events of a
 * group take their turns together. Without KINPERF_CREATE_SHARE_PMU it changes nothing.
 */
#define KINPERF_EVENT_GROUPED (1U << 3)
/*
 * A hardware event leaves out the time in which a member runs a virtual machine's guest. The first
 * flag counts that too, and both together count nothing else. Such an event cannot be sampled.
 * Other events ignore both.
 */
#define KINPERF_EVENT_WITH_GUEST (1U << 4)
#define KINPERF_EVENT_EXCLUDE_HOST (1U << 5)

/**
 * struct kinperf_event - one event, named as in struct perf_event_attr
 * @size: sizeof(struct kinperf_event); the same in every element of an array
 * @type: PERF_TYPE_*, a PMU's type from sysfs, or KINPERF_TYPE_RESOURCE. Breakpoints, and PMUs that
 *        do not count for one CPU (uncore, instruction trace), give EOPNOTSUPP.
 * @config: as in perf
 * @config1: as in perf; 0 for software events, tracepoints and resources
 * @config2: likewise
 * @flags: KINPERF_EVENT_*
 * @reserved: 0
 * @sample_period: 0 only counts; otherwise, below 2^62, the event is sampled as well. The clocks,
 *        off-CPU time and the three page fault events count down exactly, for each family and CPU.
 *        A hardware event takes a second counter, which runs freely and is filtered. Other events,
 *        and a period of 1 on a hardware event, give EOPNOTSUPP.
 */
struct kinperf_event {
	__u32 size;
	__u32 type;
	__aligned_u64 config;
	__aligned_u64 config1;
	__aligned_u64 config2;
	__u32 flags;
	__u32 reserved;
	__aligned_u64 sample_period;
};

/**
 * struct kinperf_refusal - what a failed CREATE or ATTACH was refused for; output, and a fixed part
 * of their structs
 * @event: the index of the event at fault, or -1
 * @cpu: the CPU on which it did not fit, or -1
 * @limit: with EDQUOT, an enum kinperf_limit; otherwise 0
 * @value: with EDQUOT, the value of that limit
 */
struct kinperf_refusal {
	__s32 event;
	__s32 cpu;
	__u32 limit;
	__u32 value;
};

#define KINPERF_CREATE_DISABLED (1U << 0)
/*
 * Start disabled, and enable at the first exec by any member. One that is running on another CPU
 * starts at its next switch or when a kernel worker has run, whichever comes first.
 */
#define KINPERF_CREATE_ENABLE_ON_EXEC (1U << 1)
/* Keep each member's own counts, for MEMBERS and KINPERF_RECORD_MEMBER_EXIT. */
#define KINPERF_CREATE_OWN_COUNTS (1U << 2)
/*
 * Hardware events that do not fit take turns, where they would otherwise give ENOSPC. The time that
 * an event waits for its turn is a gap with KINPERF_CAUSE_TURNS, and is also given by itself as the
 * event's turn time. So value * (time running + turn time) / time running estimates the count.
 *
 * An event that is sampled takes no turns. KINPERF_SAMPLE_TOTALS gives EOPNOTSUPP if another does,
 * since a sample has no times.
 */
#define KINPERF_CREATE_SHARE_PMU (1U << 3)

/* Which of the tasks that a member creates join at birth. */
enum kinperf_follow {
	KINPERF_FOLLOW_ALL = 0,
	KINPERF_FOLLOW_THREADS = 1,
	KINPERF_FOLLOW_NONE = 2,
};

/* Records on request. Samples, losses, throttling and failures need no flag. */
#define KINPERF_RECORDS_TASK (1U << 0) /* PERF_RECORD_FORK and PERF_RECORD_EXIT */
#define KINPERF_RECORDS_COMM (1U << 1) /* PERF_RECORD_COMM */
/* PERF_RECORD_MMAP2 for executable mappings; with KINPERF_SAMPLE_USER_STACK, for any of a file */
#define KINPERF_RECORDS_MMAP (1U << 2)
#define KINPERF_RECORDS_MEMBER (1U << 3) /* KINPERF_RECORD_MEMBER_* */
/*
 * KINPERF_RECORD_MEMBER_EXEC carries the member's own counts so far, which are the old program's.
 * Only with KINPERF_RECORDS_MEMBER and KINPERF_CREATE_OWN_COUNTS.
 */
#define KINPERF_RECORDS_EXEC_COUNTS (1U << 4)
#define KINPERF_RECORDS_ARGUMENTS (1U << 5) /* KINPERF_RECORD_ARGUMENTS */

/* Parts of a sample on request: see struct kinperf_sample. */
#define KINPERF_SAMPLE_TOTALS (1U << 0)
#define KINPERF_SAMPLE_KERNEL_CHAIN (1U << 1) /* privileged families only */
#define KINPERF_SAMPLE_USER_CHAIN (1U << 2) /* by frame pointers */
#define KINPERF_SAMPLE_USER_STACK (1U << 3) /* user registers and a copy of the stack */

#define KINPERF_DEFAULT_PUBLISH_INTERVAL 10000000ULL
#define KINPERF_MAX_PUBLISH_INTERVAL 60000000000ULL
#define KINPERF_MAX_RING_SIZE (1U << 30)
#define KINPERF_MAX_CHAIN 127 /* addresses in a call chain, without the context markers */
#define KINPERF_MAX_STACK_SIZE 65528
#define KINPERF_MAX_ARGUMENTS_SIZE 32768

/* What more can be said of a refused event. */
enum kinperf_reason {
	KINPERF_REASON_NONE = 0,
	/* ENOSPC: it would fit, but an ordinary user must leave one counter for others' turns. */
	KINPERF_REASON_LAST_COUNTER = 1,
	/* ENOSPC: it does not fit with the rest of its group, even in a turn of their own. */
	KINPERF_REASON_GROUP = 2,
	/* EOPNOTSUPP: the PMU counts it, but does not sample it, or not with this period. */
	KINPERF_REASON_SAMPLING = 3,
	/* ENOENT: the module's parameter excluded_cpus names every online CPU. */
	KINPERF_REASON_EXCLUDED_CPUS = 4,
};

/**
 * struct kinperf_create - a family with no members; the ioctl returns its close-on-exec fd
 * @size: sizeof(struct kinperf_create)
 * @flags: KINPERF_CREATE_*
 * @events: pointer to an array of struct kinperf_event, which CREATE only reads
 * @nr_events: at least 1
 * @follow: an enum kinperf_follow
 * @publish_interval: how far the mapped totals may lag; 0 for the default
 * @records: KINPERF_RECORDS_*
 * @sample_parts: KINPERF_SAMPLE_*
 * @ring_size: bytes in each CPU's ring: a power of two and at least a page, or 0 for no rings, and
 *        so no records or samples. EMSGSIZE if the largest sample, the watermark and the room
 *        that is kept for other records do not fit.
 * @watermark: unread bytes in a ring that make the fd readable; at most half of @ring_size, or 0
 *        for a quarter
 * @stack_size: with KINPERF_SAMPLE_USER_STACK, bytes to copy, a multiple of 8; otherwise 0. It is
 *        cut to what keeps a record below 64 KiB.
 * @reserved: 0
 * @refusal: output
 * @reason: output: an enum kinperf_reason
 * @pmu_errno: output: what the PMU's driver said to the event at fault, as a positive errno, or 0.
 *        CREATE gives ENOENT for several of the drivers' errnos, and this tells them apart. EINVAL
 *        often means that the event exists, but not with these filters or terms, or only in a group
 *        that perf must lead.
 */
struct kinperf_create {
	__u32 size;
	__u32 flags;
	__aligned_u64 events;
	__u32 nr_events;
	__u32 follow;
	__aligned_u64 publish_interval;
	__u32 records;
	__u32 sample_parts;
	__u32 ring_size;
	__u32 watermark;
	__u32 stack_size;
	__u32 reserved;
	struct kinperf_refusal refusal;
	__u32 reason;
	__u32 pmu_errno;
};

/* How a hardware counter has its place on the PMU. */
enum kinperf_claim {
	/* A privileged family's. It outranks every counter that is not pinned. */
	KINPERF_CLAIM_PINNED = 0,
	/* An ordinary user's. It keeps its place until a pinned counter needs it. */
	KINPERF_CLAIM_FLEXIBLE = 1,
	/* It takes turns in the places that are left. */
	KINPERF_CLAIM_TURNS = 2,
};

/* Another user's family, and the caller has no privilege: only claim and counter are filled in. */
#define KINPERF_HOLDER_HIDDEN (1U << 0)

/**
 * struct kinperf_holder - one family's use of one hardware counter, which it has on every CPU
 * @size: bytes in this struct
 * @flags: KINPERF_HOLDER_*
 * @counter: numbers the counter, which is the same for the families that share it
 * @claim: an enum kinperf_claim
 * @uid: the family's creator, in the caller's user namespace
 * @pid: the process that created it, in the caller's pid namespace, or 0
 * @type: as in struct kinperf_event
 * @event_flags: likewise
 * @config: likewise, with config1 and config2
 * @sample_period: not 0 if this is the second counter of a sampled event
 */
struct kinperf_holder {
	__u32 size;
	__u32 flags;
	__u32 counter;
	__u32 claim;
	__u32 uid;
	__u32 pid;
	__u32 type;
	__u32 event_flags;
	__aligned_u64 config[3];
	__aligned_u64 sample_period;
};

#define KINPERF_MAX_HOLDERS 4096

/**
 * struct kinperf_holders - who holds hardware counters through kinperf, in no order
 * @size: sizeof(struct kinperf_holders)
 * @buffer_size: bytes at @buffer. As many whole entries are written as fit, up to
 *        KINPERF_MAX_HOLDERS.
 * @buffer: pointer to room for entries, each a struct kinperf_holder
 * @nr_holders: output: how many there are, which may be more than were written
 * @stride: output: bytes from one entry to the next
 */
struct kinperf_holders {
	__u32 size;
	__u32 buffer_size;
	__aligned_u64 buffer;
	__u32 nr_holders;
	__u32 stride;
};

#define KINPERF_FIELD_SIZE 32

/**
 * struct kinperf_perf_open - perf_event_open(), for an inherited event on a task
 * @size: sizeof(struct kinperf_perf_open)
 * @pid: as in perf_event_open(), as are @cpu, @group_fd, @attr and @flags
 * @cpu: a CPU, or -1
 * @group_fd: an fd from this call, or -1
 * @attr: pointer to a struct perf_event_attr
 * @flags: PERF_FLAG_*
 * @reserved: 0
 * @field: output: after a failure, what decided it, NUL-terminated and perhaps empty. That is the
 *        name of a field of the attr, of an argument, or of the module parameter that is a limit.
 *
 * The ioctl returns an fd that behaves as perf's does. Behind it is a family, which it shares with
 * the other events that the calling process opens on that task while it has no living descendant
 * in the family. Ids are above 2^62, where perf's never get.
 *
 * EOPNOTSUPP means that the request is declined, and is one for perf itself. EACCES means that it
 * needs rights that the caller lacks, or that @group_fd has another creator. Any other error is
 * the one that perf would give.
 */
struct kinperf_perf_open {
	__u32 size;
	__s32 pid;
	__s32 cpu;
	__s32 group_fd;
	__aligned_u64 attr;
	__aligned_u64 flags;
	__aligned_u64 reserved;
	char field[KINPERF_FIELD_SIZE];
};

/*
 * The event is unused, so a native one could take its place unnoticed. It has counted nothing and
 * seen no birth or exec. It has had no read(), ioctl(), mmap(), poll() or O_ASYNC, and no other fd
 * refers to it.
 */
#define KINPERF_PERF_UNUSED (1U << 0)

/**
 * struct kinperf_perf_state - ask about an fd from PERF_OPEN, without using it; EBADF for any other
 * @size: sizeof(struct kinperf_perf_state)
 * @fd: the fd
 * @flags: output: KINPERF_PERF_*
 * @group_size: output: the open events of its group, with the leader and itself
 * @id: output: as from PERF_EVENT_IOC_ID
 */
struct kinperf_perf_state {
	__u32 size;
	__s32 fd;
	__u32 flags;
	__u32 group_size;
	__aligned_u64 id;
};

enum kinperf_scope {
	KINPERF_SCOPE_THREAD = 0, /* the task alone */
	KINPERF_SCOPE_PROCESS = 1, /* all the threads of its process */
	KINPERF_SCOPE_TREE = 2, /* and all of that process's descendants */
};

/* target is a pidfd. */
#define KINPERF_ATTACH_PIDFD (1U << 0)
/*
 * target is the fd of a cgroup2 directory, and scope is KINPERF_SCOPE_TREE. The family must have
 * KINPERF_FOLLOW_ALL.
 *
 * From then on a task is a member while it is in that cgroup or below it: from its birth there or
 * its move there, until it exits or moves out. A task that sleeps through a move joins or leaves
 * before it next runs, at the next MEMBERS, or when a kernel worker has run, whichever comes first.
 * One that is running on another CPU does so at an interrupt, for which the mover does not wait.
 * Tasks that the family may not take show in the status, and are judged again at each exec.
 *
 * A task stays in its cgroup for a moment after its exit as a member. A family that neither keeps own
 * counts nor samples counts that too, as cpu.stat does; an unprivileged one only until the task is
 * switched out or any family changes. That part may go on after wait() has returned.
 *
 * Such a family never ends. It takes no task by pid, and another cgroup only once its own has been
 * removed. It keeps the cgroup even if the call fails while it adopts the tasks that are there.
 * A user may give one cgroup no more families than a task can have.
 */
#define KINPERF_ATTACH_CGROUP (1U << 1)

/* How far below the root of the host's hierarchy the target may lie. Its descendants may be deeper. */
#define KINPERF_MAX_CGROUP_DEPTH 64

/**
 * struct kinperf_attach - add running tasks to a family
 * @size: sizeof(struct kinperf_attach)
 * @flags: KINPERF_ATTACH_*
 * @target: a pid or thread id in the caller's namespace, 0 for the calling thread, or an fd
 * @scope: an enum kinperf_scope
 * @joined: output: tasks that this call added
 * @denied: output: tasks in scope that it was not allowed to take
 * @refusal: output
 *
 * Every task that is in scope throughout the call joins, once, and is counted from its return at
 * the latest. One that is orphaned during the call may be left out. A member stays one until it
 * exits, or moves out of the family's cgroup. No record is written for these tasks: ask MEMBERS.
 * A task whose clone() has not yet woken it counts as born during the call. If that is the target
 * itself, and it is born into other families only, the birth may yet take it away, and it is then
 * reported as a lost task.
 *
 * It fails with EPERM if the target itself is denied, as kernel threads always are. After another
 * failure the tasks that had joined stay, and the outputs say how many.
 */
struct kinperf_attach {
	__u32 size;
	__u32 flags;
	__s32 target;
	__u32 scope;
	__u32 joined;
	__u32 denied;
	struct kinperf_refusal refusal;
};

/**
 * struct kinperf_sync - learn how far the rings are complete
 * @size: sizeof(struct kinperf_sync)
 * @reserved: 0
 * @time: output: a time during the call. Every record with an earlier one is in its ring, or
 *        counted as lost.
 */
struct kinperf_sync {
	__u32 size;
	__u32 reserved;
	__aligned_u64 time;
};

/**
 * struct kinperf_peak - end one interval of the family's memory, and begin the next
 * @size: sizeof(struct kinperf_peak)
 * @reserved: 0
 * @rss: output: the highest that rss has been since the last such call, or since CREATE
 *
 * It leaves the event peak-rss as it is. EOPNOTSUPP if the family has neither level.
 */
struct kinperf_peak {
	__u32 size;
	__u32 reserved;
	__aligned_u64 rss;
};

/**
 * struct kinperf_waits - sample the waits that are under way, before a recording ends
 * @size: sizeof(struct kinperf_waits)
 * @reserved: 0
 * @cursor: 0 for the first call, and 0 again on return once every member has been visited.
 *        Otherwise a ring is full: read its records, and call again.
 *
 * Each wait so far is sampled as if the member had resumed, but with only its user stack. The rest
 * of the wait is a new one. EOPNOTSUPP if the family does not sample off-CPU time.
 */
struct kinperf_waits {
	__u32 size;
	__u32 reserved;
	__aligned_u64 cursor;
};

/**
 * struct kinperf_member - a task in a family
 * @size: bytes in this struct, without any counts that follow it
 * @nr_counts: the __u64 own counts that follow, at @size bytes from its start: one for each event
 *        with KINPERF_CREATE_OWN_COUNTS, in MEMBERS, at exit and on request at exec; otherwise 0.
 *        With KINPERF_CREATE_SHARE_PMU there are three times as many: the values, then each event's
 *        time running, then each event's turn time.
 * @id: never 0, never given to another task while the module is loaded, and the same in every
 *        family. A task that moves out of a cgroup and back may have its old id or a new one.
 * @start_time: when the task was created
 * @time_enabled: with own counts, its share of the family's time enabled
 * @pid: its process
 * @tid: its thread id. An exec by a thread other than the leader changes it to @pid.
 * @ppid: its process's parent at this moment
 * @reserved: 0
 * @name: NUL-terminated; any bytes, as the task chose them
 */
struct kinperf_member {
	__u32 size;
	__u32 nr_counts;
	__aligned_u64 id;
	__aligned_u64 start_time;
	__aligned_u64 time_enabled;
	__u32 pid;
	__u32 tid;
	__u32 ppid;
	__u32 reserved;
	char name[KINPERF_NAME_SIZE];
};

/**
 * struct kinperf_members - one page of the living members, in no order
 * @size: sizeof(struct kinperf_members)
 * @buffer_size: bytes at @buffer; EMSGSIZE if that is less than one entry with a struct
 *        kinperf_member of its first size. An entry is cut only if a whole one does not fit.
 * @buffer: pointer to room for entries: each a struct kinperf_member and its counts
 * @cursor: zeros for the first page; the call advances it, and its value means nothing else
 * @nr_members: output: entries written, and 0 after the last page
 * @stride: output: bytes from one entry to the next
 *
 * A task that is a member from the first page to the last is listed exactly once. Own counts are
 * no older than the call for the first page. A cursor may be passed again, to see who is there now.
 */
struct kinperf_members {
	__u32 size;
	__u32 buffer_size;
	__aligned_u64 buffer;
	__aligned_u64 cursor[2];
	__u32 nr_members;
	__u32 stride;
};

/**
 * struct kinperf_total - one event's element of struct kinperf_totals
 * @value: what members counted, never scaled
 * @time_running: the part of time enabled during which the event was counted
 */
struct kinperf_total {
	__aligned_u64 value;
	__aligned_u64 time_running;
};

/**
 * struct kinperf_totals - what read() returns, followed by a struct kinperf_total for each event
 * @size: bytes in this struct, and so the offset of the first struct kinperf_total
 * @nr_events: as created
 * @time_enabled: the CPU time of members while the family was enabled
 *
 * Exact as of the call, and only ever growing, apart from the level rss. It interrupts only CPUs
 * that are running a member. Once wait() has returned for a member, all that it counted is included.
 * read() never waits for members, and gives EMSGSIZE for a buffer that is too short. A gap that is
 * no failure does not fail it, and shows in time running. If the buffer has room only for an
 * earlier, shorter form of this struct, that is what it gets.
 *
 * With KINPERF_CREATE_SHARE_PMU, a __u64 turn time for each event comes last, if there is room.
 */
struct kinperf_totals {
	__u32 size;
	__u32 nr_events;
	__aligned_u64 time_enabled;
};

/*
 * poll() and SIGIO
 *
 * POLLIN   a ring holds at least the watermark
 * POLLERR  an event failed or a task was lost, until ACK
 * POLLHUP  the family had members and has none, for good; totals and rings can still be read.
 *          Never for a family with a cgroup, which may fill again.
 *
 * With O_ASYNC the fd's owner is signalled when one of these begins, and for samples. Signals for
 * samples in quick succession may merge.
 */

/**
 * struct kinperf_mapping - the first bytes of the mapping, which describe the rest and never change
 * @size: bytes in this struct
 * @abi_version: KINPERF_ABI_VERSION
 * @nr_events: as created
 * @nr_cpus: slots, and rings if there are any, indexed by CPU number
 * @length: bytes of the read-only part, which begins at offset 0
 * @publish_interval: as created, or the default
 * @status_offset: of struct kinperf_status
 * @event_status_offset: of the first event's struct kinperf_event_status
 * @event_status_stride: from one event's to the next
 * @slot_offset: of CPU 0's struct kinperf_slot
 * @slot_stride: from one CPU's to the next
 * @slot_values_offset: within a slot, of a __u64 value for each event
 * @slot_gaps_offset: within a slot, of a struct kinperf_gap for each event
 * @ring_state_offset: of CPU 0's struct kinperf_ring_state
 * @ring_state_stride: from one CPU's to the next
 * @ring_offset: of CPU 0's ring. Each ring is mapped twice in a row, so no record is ever split.
 * @ring_stride: from one CPU's to the next
 * @ring_size: as created
 * @tail_offset: the file offset of the writable part, which takes a second mmap(); equal to @length
 * @tail_length: its bytes, or 0 without rings
 * @tail_stride: from one CPU's __u64 tail to the next
 * @user_regs_mask: the registers in a sample, as perf's sample_regs_user
 * @slot_turns_offset: within a slot, of a __u64 turn time for each event, which is a part of its
 *        gap; 0 without KINPERF_CREATE_SHARE_PMU
 *
 * Map with MAP_SHARED. Any whole pages may be mapped, but only the tails for writing.
 */
struct kinperf_mapping {
	__u32 size;
	__u32 abi_version;
	__u32 nr_events;
	__u32 nr_cpus;
	__aligned_u64 length;
	__aligned_u64 publish_interval;
	__aligned_u64 status_offset;
	__aligned_u64 event_status_offset;
	__aligned_u64 event_status_stride;
	__aligned_u64 slot_offset;
	__aligned_u64 slot_stride;
	__aligned_u64 slot_values_offset;
	__aligned_u64 slot_gaps_offset;
	__aligned_u64 ring_state_offset;
	__aligned_u64 ring_state_stride;
	__aligned_u64 ring_offset;
	__aligned_u64 ring_stride;
	__aligned_u64 ring_size;
	__aligned_u64 tail_offset;
	__aligned_u64 tail_length;
	__aligned_u64 tail_stride;
	__aligned_u64 user_regs_mask;
	__aligned_u64 slot_turns_offset;
};

#define KINPERF_STATUS_ENABLED (1U << 0)
#define KINPERF_STATUS_PRIVILEGED (1U << 1)
/* As POLLHUP. The mapped totals are final. */
#define KINPERF_STATUS_ENDED (1U << 2)
/* Some slot has a gap. Until this is set, every struct kinperf_gap is zero. Sticky. */
#define KINPERF_STATUS_GAP (1U << 3)
/* An event failed or a task was lost. Sticky. */
#define KINPERF_STATUS_FAILED (1U << 4)
/* The family's cgroup has held a task that the family may not take. Sticky. */
#define KINPERF_STATUS_DENIED (1U << 5)
/*
 * A member's mapping may have no record, although the ring had room: kprobes were disarmed, or its
 * name could not be had. At least one record is then counted as lost. Sticky.
 */
#define KINPERF_STATUS_MISSED_MAPPINGS (1U << 6)

/**
 * struct kinperf_status - the state of a family; load each field atomically
 * @size: bytes in this struct
 * @flags: KINPERF_STATUS_*
 * @failures: failed events plus lost tasks
 * @lost_tasks: tasks that should have joined at birth or on a move, but could not be recorded.
 *        They are not counted. Nor, unless the family has a cgroup, are their descendants. Of
 *        tasks that move, only the first is sure to be in this figure, and may be in it twice.
 * @left_tasks: members that left because they gained privilege by exec
 * @adopted: members that joined by ATTACH
 * @cpu_changes: times that a CPU came or went
 * @reserved: 0; padding, so that the fields which births write start a new cache line
 * @members: living members
 * @peak_members: the most at once
 * @born: members that joined at birth
 * @moved_in: members that joined by a move into the family's cgroup, or by an exec there that made
 *        them tasks that the family may take
 * @moved_out: members that left by a move out of it
 * @denied_tasks: tasks that ATTACH found in it, or that were born or moved there, which the family
 *        may not take. A rough figure: a task that moves twice counts twice, and one of the
 *        creator's own that is not dumpable may be left out. KINPERF_STATUS_DENIED misses none.
 * @rss: KINPERF_RESOURCE_RSS, if the family has either level among its events
 * @peak_rss: likewise, KINPERF_RESOURCE_PEAK_RSS
 */
struct kinperf_status {
	__u32 size;
	__u32 flags;
	__aligned_u64 failures;
	__aligned_u64 lost_tasks;
	__aligned_u64 left_tasks;
	__aligned_u64 adopted;
	__aligned_u64 cpu_changes;
	__aligned_u64 reserved[2];
	__aligned_u64 members;
	__aligned_u64 peak_members;
	__aligned_u64 born;
	__aligned_u64 moved_in;
	__aligned_u64 moved_out;
	__aligned_u64 denied_tasks;
	__aligned_u64 rss;
	__aligned_u64 peak_rss;
};

/* Why members ran uncounted. */
#define KINPERF_CAUSE_HOTPLUG (1U << 0) /* the CPU had just come online, or was going offline */
#define KINPERF_CAUSE_SUSPEND (1U << 1) /* the machine was suspending or resuming */
#define KINPERF_CAUSE_ABSENT (1U << 2) /* the event does not exist on that CPU */
/* These two are failures: the event is never counted on that CPU again. */
#define KINPERF_CAUSE_EVICTED (1U << 3) /* another user of the PMU took the hardware counter */
#define KINPERF_CAUSE_NO_COUNTER (1U << 4) /* none could be had after hotplug or resume */
#define KINPERF_CAUSES_FAILED (KINPERF_CAUSE_EVICTED | KINPERF_CAUSE_NO_COUNTER)
/* Only in struct kinperf_failure_record. */
#define KINPERF_CAUSE_LOST_TASK (1U << 5)
/* These two are not failures. */
#define KINPERF_CAUSE_TURNS (1U << 6) /* the event, or its group, was waiting for its turn */
#define KINPERF_CAUSE_EXCLUDED_CPU (1U << 7) /* the parameter excluded_cpus names the CPU */

/**
 * struct kinperf_event_status - one event's gaps over all CPUs; sticky
 * @size: bytes in this struct
 * @causes: KINPERF_CAUSE_*
 * @failed_cpu: the first CPU on which it failed, or -1
 * @reserved: 0
 */
struct kinperf_event_status {
	__u32 size;
	__u32 causes;
	__s32 failed_cpu;
	__u32 reserved;
};

/**
 * struct kinperf_slot - one CPU's totals, followed by its values and gaps
 * @size: bytes in this struct
 * @sequence: odd while the kernel writes. Load it with acquire order, copy the slot, issue a read
 *        barrier, and start again if it was odd or has changed.
 * @time_enabled: this CPU's share
 *
 * A family's totals are the sum of its slots, and lag by at most the publish interval.
 */
struct kinperf_slot {
	__u32 size;
	__u32 sequence;
	__aligned_u64 time_enabled;
};

/**
 * struct kinperf_gap - one event's element of a slot
 * @time: the part of the slot's time enabled during which the event was not counted
 * @causes: KINPERF_CAUSE_*; sticky
 * @reserved: 0
 */
struct kinperf_gap {
	__aligned_u64 time;
	__u32 causes;
	__u32 reserved;
};

/**
 * struct kinperf_ring_state - the kernel's side of one ring; load each field atomically
 * @size: bytes in this struct
 * @reserved: 0
 * @head: bytes ever written. Load it with acquire order, read the records from tail % ring_size
 *        on, then store the new tail with release order. A tail that is ahead of the head, or more
 *        than a ring behind it, makes the ring look full.
 * @lost: records that did not fit, or that came due with more samples than one fault, timer run
 *        or overflow has time for. Delivered + lost = generated; PERF_RECORD_LOST is in none of
 *        the three.
 * @throttles: times that sampling on this CPU was throttled
 * @kernel_throttles: the part of @throttles in which members had passed the sysctl
 *        kernel.perf_event_max_sample_rate
 * @outsider_throttles: the part in which the kernel had throttled a sampler before a member came to
 *        the CPU, which lasts until the next tick. What is left of @throttles after these two is
 *        due to the module's max_sample_rate.
 *
 * Records in one ring are in time order. Samples may fill three quarters of it, and the last bytes
 * are kept for failures: one for each event, and one for lost tasks.
 */
struct kinperf_ring_state {
	__u32 size;
	__u32 reserved;
	__aligned_u64 head;
	__aligned_u64 lost;
	__aligned_u64 throttles;
	__aligned_u64 kernel_throttles;
	__aligned_u64 outsider_throttles;
};

/*
 * Records
 *
 * Each begins with struct perf_event_header and is a multiple of 8 bytes long. Skip unknown types.
 * PERF_RECORD_SAMPLE, FORK, EXIT, COMM, MMAP2, LOST, THROTTLE and UNTHROTTLE are as perf writes
 * them with sample_id_all and KINPERF_PERF_SAMPLE_TYPE. So every record but a sample, kinperf's own
 * too, ends with struct kinperf_record_trailer. An event's id is its index plus one.
 *
 * A member's birth comes before anything that it does. Its exit is in the ring before wait()
 * returns, and nothing of it follows.
 */
#define KINPERF_PERF_SAMPLE_TYPE                                                        \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

enum kinperf_record_type {
	KINPERF_RECORD_MEMBER_BIRTH = 0x4b00, /* struct kinperf_member_record */
	KINPERF_RECORD_MEMBER_EXEC = 0x4b01, /* likewise, with the new name and thread id */
	KINPERF_RECORD_MEMBER_EXIT = 0x4b02, /* likewise, with its own counts if they are kept */
	KINPERF_RECORD_FAILURE = 0x4b03, /* struct kinperf_failure_record */
	KINPERF_RECORD_ARGUMENTS = 0x4b04, /* struct kinperf_arguments_record */
};

/**
 * struct kinperf_record_trailer - the last bytes of every record but a sample
 * @pid: the process that the record is about; in FORK, the creator
 * @tid: likewise, the thread. Both are 0 in LOST and in failures.
 * @time: when it was written
 * @cpu: the ring that it is in
 * @reserved: 0
 * @id: the event's id in THROTTLE and UNTHROTTLE, otherwise 0
 */
struct kinperf_record_trailer {
	__u32 pid;
	__u32 tid;
	__aligned_u64 time;
	__u32 cpu;
	__u32 reserved;
	__aligned_u64 id;
};

/**
 * struct kinperf_sample - the fixed part of PERF_RECORD_SAMPLE
 * @header: misc has PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL
 * @id: the event's index plus one
 * @ip: where the member was
 * @pid: its process
 * @tid: its thread id
 * @time: when it was written
 * @address: of a page fault, otherwise 0
 * @cpu: the ring that it is in
 * @reserved: 0
 * @period: how much of the event it stands for. For a clock whose timer came late, that is several
 *        periods.
 *
 * The parts that were asked for follow in this order, as __u64 words:
 *
 * TOTALS       nr, value[nr]: PERF_SAMPLE_READ with PERF_FORMAT_GROUP. These are the whole family's
 *              totals, with other CPUs' shares as last published. In a sample of a hardware event,
 *              so is this CPU's.
 * either CHAIN nr, ip[nr]: PERF_SAMPLE_CALLCHAIN, with PERF_CONTEXT_KERNEL and PERF_CONTEXT_USER
 * USER_STACK   abi, regs[]: PERF_SAMPLE_REGS_USER for user_regs_mask; no regs if abi is 0. Then
 *              size, data[size / 8], dyn_size: PERF_SAMPLE_STACK_USER; only size if that is 0.
 *              Only the first dyn_size bytes of data are the stack.
 */
struct kinperf_sample {
	struct perf_event_header header;
	__aligned_u64 id;
	__aligned_u64 ip;
	__u32 pid;
	__u32 tid;
	__aligned_u64 time;
	__aligned_u64 address;
	__u32 cpu;
	__u32 reserved;
	__aligned_u64 period;
};

/* The member did not exit: it left the family by gaining privilege. */
#define KINPERF_MEMBER_LEFT (1U << 0)
/*
 * The task was not born or did not exit: it moved into the family's cgroup, or out of it. Its own
 * counts start from zero each time that it comes. Of perf's records, a move in gives a COMM and a
 * move out an EXIT. Mappings that it had before it came have no record.
 */
#define KINPERF_MEMBER_MOVED (1U << 1)

/**
 * struct kinperf_member_record - KINPERF_RECORD_MEMBER_*
 * @header: its type and size
 * @creator_id: at birth, the id of the member that created it, or 0 if that was an outsider to the
 *        family's cgroup; otherwise 0
 * @exit_status: at exit, in wait()'s form; otherwise 0. A thread that ends before its process has
 *        its own, so the process's is in the record of its last thread.
 * @flags: KINPERF_MEMBER_*
 * @member: as long as its own size says; followed by its counts, then the trailer
 */
struct kinperf_member_record {
	struct perf_event_header header;
	__aligned_u64 creator_id;
	__u32 exit_status;
	__u32 flags;
	struct kinperf_member member;
};

/**
 * struct kinperf_arguments_record - KINPERF_RECORD_ARGUMENTS, the command line of an exec
 * @header: its type and size
 * @member_id: the id of the member that made the exec
 * @length: the bytes that follow, before padding and the trailer: each argument, then a NUL
 * @whole_length: what @length would be if nothing were cut. A cut may fall inside an argument.
 *
 * It follows KINPERF_RECORD_MEMBER_EXEC, once the exec has succeeded and before the new program
 * runs. A script's arguments begin with its interpreter. They are cut at KINPERF_MAX_ARGUMENTS_SIZE,
 * at an eighth of the ring, and at a page that is not in memory. A family that a member leaves by
 * gaining privilege gets no such record.
 */
struct kinperf_arguments_record {
	struct perf_event_header header;
	__aligned_u64 member_id;
	__u32 length;
	__u32 whole_length;
};

/**
 * struct kinperf_failure_record - KINPERF_RECORD_FAILURE, which a full ring does not drop
 * @header: its type and size
 * @event: the index of the event that failed, or -1 for a lost task
 * @cause: one KINPERF_CAUSE_*
 *
 * Written for each event's first failure and for the first lost task. The trailer names the CPU.
 */
struct kinperf_failure_record {
	struct perf_event_header header;
	__s32 event;
	__u32 cause;
};

#endif /* _UAPI_KINPERF_H */
