// SPDX-License-Identifier: GPL-2.0
/*
 * Every record but samples and losses, written to this CPU's ring with interrupts off. Throttling
 * is also recorded from an NMI, and failures under a run-queue lock.
 */
#include <linux/mman.h>
#include <linux/sched.h>

#include "base/unwind.h"
#include "probes/record.h"
#include "state/accounts.h"
#include "state/member.h"
#include "state/slot.h"

struct task_record {
	struct perf_event_header header;
	u32 pid, ppid;
	u32 tid, ptid;
	u64 time;
};

struct comm_record {
	struct perf_event_header header;
	struct kp_ids ids;
	char name[];
};

struct mmap_record {
	struct perf_event_header header;
	struct kp_ids ids;
	struct kp_vma_fields fields;
	char name[];
};

struct throttle_record {
	struct perf_event_header header;
	u64 time;
	u64 id;
	u64 stream_id;
};

static noinline struct kp_ids ids_in(struct pid_namespace *pid_ns, struct task_struct *task)
{
	return (struct kp_ids){ task_tgid_nr_ns(task, pid_ns), task_pid_nr_ns(task, pid_ns) };
}

__always_inline struct kp_ids kp_ids_of(const struct kp_family *family, struct task_struct *task)
{
	/* Most families live in the first namespace, whose numbers the task has at hand. */
	if (likely(family->pid_ns == &init_pid_ns))
		return (struct kp_ids){ task_tgid_nr(task), task_pid_nr(task) };
	return ids_in(family->pid_ns, task);
}

static u32 parent_pid_of(const struct kp_family *family, struct task_struct *task)
{
	return kp_ids_of(family, rcu_dereference_sched(task->real_parent)).pid;
}

static struct kp_ring *ring_of(const struct kp_family *family)
{
	return &this_cpu_ptr(family->slots)->ring;
}

static struct kinperf_record_trailer *trailer_of(struct perf_event_header *header)
{
	return (struct kinperf_record_trailer *)((void *)header + header->size) - 1;
}

/* A record of @size bytes and a trailer, with both ends filled in, or NULL. */
static __always_inline void *begin_record(const struct kp_family *family, u32 type, size_t size,
					  struct kp_ids ids)
{
	struct perf_event_header *header;
	u64 time;

	size += sizeof(struct kinperf_record_trailer);
	header = kp_ring_reserve(
		ring_of(family), size,
		type == KINPERF_RECORD_FAILURE ? KP_RANK_FAILURE : KP_RANK_ORDINARY, &time);
	if (!header)
		return NULL;
	*header = (struct perf_event_header){ .type = type, .size = size };
	*trailer_of(header) = (struct kinperf_record_trailer){
		.pid = ids.pid,
		.tid = ids.tid,
		.time = time,
		.cpu = smp_processor_id(),
	};
	return header;
}

static __always_inline void end_record(const struct kp_family *family)
{
	kp_ring_commit(ring_of(family));
}

/* Room for @length bytes of text and a NUL. */
static size_t padded(size_t length)
{
	return ALIGN(length + 1, sizeof(u64));
}

static void put_text(char *to, const char *text, size_t length)
{
	memcpy(to, text, length);
	memset(to + length, 0, padded(length) - length);
}

static void describe_task(struct kinperf_member *entry, const struct kp_family *family,
			  const struct kp_member *member, struct task_struct *task,
			  const char *name)
{
	const struct kp_ids ids = kp_ids_of(family, task);

	*entry = (struct kinperf_member){
		.size = sizeof(*entry),
		.id = member->id,
		.start_time = task->start_time,
		.pid = ids.pid,
		.tid = ids.tid,
		.ppid = parent_pid_of(family, task),
	};
	memcpy(entry->name, name, strnlen(name, sizeof(entry->name) - 1));
}

size_t kp_own_counts_size(const struct kp_family *family)
{
	return kp_nr_own_lists(family) * family->nr_events * sizeof(u64);
}

static void describe_counts(struct kinperf_member *entry, const struct kp_family *family,
			    const struct kp_member *member)
{
	struct kp_account *account = kp_account_of(member, family);

	if (!account || !kp_keeps_own_counts(family))
		return;
	entry->nr_counts = kp_nr_own_lists(family) * family->nr_events;
	entry->time_enabled = kp_account_read(account, (void *)entry + entry->size);
}

/* Under its bucket's lock. Its own counts go @size bytes from the start, over the rest of @entry. */
void kp_describe_member(struct kinperf_member *entry, size_t size, const struct kp_family *family,
			const struct kp_member *member)
{
	describe_task(entry, family, member, member->task, member->task->comm);
	entry->size = size;
	describe_counts(entry, family, member);
}

static __always_inline void record_task(const struct kp_family *family, u32 type, struct kp_ids ids,
					struct kp_ids parent)
{
	struct task_record *record;

	if (family->outlet) {
		family->outlet->task(family, type, ids, parent);
		return;
	}
	record = begin_record(family, type, sizeof(*record),
			      type == PERF_RECORD_FORK ? parent : ids);
	if (!record)
		return;
	record->pid = ids.pid;
	record->ppid = parent.pid;
	record->tid = ids.tid;
	record->ptid = parent.tid;
	record->time = trailer_of(&record->header)->time;
	end_record(family);
}

static struct kinperf_member_record *begin_member(const struct kp_family *family, u32 type,
						  size_t member_size, struct kp_ids ids)
{
	struct kinperf_member_record *record;

	if (!(family->records & KINPERF_RECORDS_MEMBER))
		return NULL;
	record = begin_record(family, type,
			      offsetof(struct kinperf_member_record, member) + member_size, ids);
	if (record) {
		record->creator_id = 0;
		record->exit_status = 0;
		record->flags = 0;
	}
	return record;
}

static noinline void record_member_birth(const struct kp_family *family,
					 const struct kp_member *member, struct task_struct *task,
					 const struct kp_member *creator)
{
	const struct kp_ids ids = kp_ids_of(family, task);
	struct kinperf_member_record *record;

	record = begin_member(family, KINPERF_RECORD_MEMBER_BIRTH, sizeof(record->member), ids);
	if (!record)
		return;
	/* An outsider can create a task in a cgroup. */
	if (!kp_has_cgroup(family) || kp_membership_has(kp_membership_of(creator), family))
		record->creator_id = creator->id;
	describe_task(&record->member, family, member, task, task->comm);
	end_record(family);
}

__always_inline void kp_record_birth(struct kp_family *family, const struct kp_member *member,
				     struct task_struct *task, const struct kp_member *creator)
{
	if (family->records & KINPERF_RECORDS_TASK)
		record_task(family, PERF_RECORD_FORK, kp_ids_of(family, task),
			    kp_ids_of(family, current));
	if (family->records & KINPERF_RECORDS_MEMBER)
		record_member_birth(family, member, task, creator);
}

/* As wait() would give it now. Only the process's code says that a core was dumped. */
static u32 exit_status(void)
{
	const struct signal_struct *process = current->signal;

	return READ_ONCE(process->flags) & SIGNAL_GROUP_EXIT ? READ_ONCE(process->group_exit_code) :
							       current->exit_code;
}

static noinline void record_member_exit(const struct kp_family *family,
					const struct kp_member *member, u32 flags)
{
	const struct kp_ids ids = kp_ids_of(family, member->task);
	struct kinperf_member_record *record;

	record = begin_member(family, KINPERF_RECORD_MEMBER_EXIT,
			      sizeof(record->member) + kp_own_counts_size(family), ids);
	if (!record)
		return;
	record->exit_status = flags ? 0 : exit_status();
	record->flags = flags;
	kp_describe_member(&record->member, sizeof(record->member), family, member);
	end_record(family);
}

/* Under the member's bucket's lock. Unless it moves out, by the member itself. */
__always_inline void kp_record_exit(struct kp_family *family, const struct kp_member *member,
				    u32 flags)
{
	if (family->records & KINPERF_RECORDS_TASK) {
		const u32 parent = parent_pid_of(family, member->task);

		record_task(family, PERF_RECORD_EXIT, kp_ids_of(family, member->task),
			    (struct kp_ids){ parent, parent });
	}
	if (family->records & KINPERF_RECORDS_MEMBER)
		record_member_exit(family, member, flags);
}

static void record_comm(const struct kp_family *family, struct kp_ids ids, const char *name,
			bool is_exec)
{
	const size_t length = strnlen(name, TASK_COMM_LEN - 1);
	struct comm_record *record;

	if (family->outlet) {
		family->outlet->comm(family, ids, name, is_exec);
		return;
	}
	record = begin_record(family, PERF_RECORD_COMM, sizeof(*record) + padded(length), ids);
	if (!record)
		return;
	record->header.misc = is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
	record->ids = ids;
	put_text(record->name, name, length);
	end_record(family);
}

/* Under the member's bucket's lock. */
void kp_record_move_in(struct kp_family *family, const struct kp_member *member)
{
	const struct kp_ids ids = kp_ids_of(family, member->task);
	struct kinperf_member_record *record;

	if (family->records & KINPERF_RECORDS_COMM)
		record_comm(family, ids, member->task->comm, false);

	record = begin_member(family, KINPERF_RECORD_MEMBER_BIRTH, sizeof(record->member), ids);
	if (!record)
		return;
	record->flags = KINPERF_MEMBER_MOVED;
	describe_task(&record->member, family, member, member->task, member->task->comm);
	end_record(family);
}

/* Under the member's bucket's lock. The task still has its old name. */
void kp_record_rename(struct kp_family *family, const struct kp_member *member, const char *name,
		      bool is_exec)
{
	const size_t counts_size =
		family->records & KINPERF_RECORDS_EXEC_COUNTS ? kp_own_counts_size(family) : 0;
	const struct kp_ids ids = kp_ids_of(family, member->task);
	struct kinperf_member_record *record;

	if (family->records & KINPERF_RECORDS_COMM)
		record_comm(family, ids, name, is_exec);
	if (!is_exec)
		return;

	record = begin_member(family, KINPERF_RECORD_MEMBER_EXEC,
			      sizeof(record->member) + counts_size, ids);
	if (!record)
		return;
	describe_task(&record->member, family, member, member->task, name);
	if (counts_size)
		describe_counts(&record->member, family, member);
	end_record(family);
}

/* For the running member, once its exec has succeeded. The kernel has just written them. */
void kp_record_arguments(struct kp_family *family, const struct kp_member *member)
{
	const unsigned long start = current->mm->arg_start, end = current->mm->arg_end;
	const u32 whole_length = min_t(unsigned long, end - min(start, end), U32_MAX);
	const u32 wanted =
		min3(whole_length, ring_of(family)->size / 8, (u32)KINPERF_MAX_ARGUMENTS_SIZE);
	const u32 room = ALIGN(wanted, sizeof(u64));
	struct kinperf_arguments_record *record;
	u32 length;

	record = begin_record(family, KINPERF_RECORD_ARGUMENTS, sizeof(*record) + room,
			      kp_ids_of(family, current));
	if (!record)
		return;
	record->member_id = member->id;
	record->whole_length = whole_length;
	length = kp_copy_user_memory(record + 1, start, wanted);
	record->length = length;
	memset((void *)(record + 1) + length, 0, room - length);
	end_record(family);
}

/* An unwinder finds its tables in a file's mappings that are not executable. */
bool kp_wants_mmap(const struct kp_family *family, bool is_code, bool is_file)
{
	if (!(family->records & KINPERF_RECORDS_MMAP))
		return false;
	return is_code || family->needs & KP_NEEDS_ALL_MAPPINGS ||
	       (is_file && family->sample_parts & KINPERF_SAMPLE_USER_STACK);
}

void kp_record_mmap(struct kp_family *family, const struct kp_vma_fields *fields, const char *name,
		    size_t length)
{
	const struct kp_ids ids = kp_ids_of(family, current);
	const bool is_code = fields->protection & PROT_EXEC;
	struct mmap_record *record;

	if (family->outlet) {
		family->outlet->mmap(family, ids, fields, name, length);
		return;
	}
	record = begin_record(family, PERF_RECORD_MMAP2, sizeof(*record) + padded(length), ids);
	if (!record)
		return;
	record->header.misc = PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	record->ids = ids;
	record->fields = *fields;
	put_text(record->name, name, length);
	end_record(family);
}

void kp_record_lost_mmap(struct kp_family *family)
{
	if (family->outlet)
		family->outlet->lose_mmap(family);
	else
		kp_ring_lose(ring_of(family));
}

void kp_record_throttle(struct kp_family *family, const struct kp_member *member,
			unsigned int event, bool is_throttled)
{
	struct throttle_record *record;

	if (family->outlet) {
		family->outlet->throttle(family, event, kp_ids_of(family, member->task),
					 is_throttled);
		return;
	}
	record = begin_record(family, is_throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE,
			      sizeof(*record), kp_ids_of(family, member->task));
	if (!record)
		return;
	record->time = trailer_of(&record->header)->time;
	record->id = event + 1;
	record->stream_id = record->id;
	trailer_of(&record->header)->id = record->id;
	end_record(family);
}

void kp_record_failure(struct kp_family *family, int event, u32 cause)
{
	struct kinperf_failure_record *record;

	if (!ring_of(family)->data)
		return;
	record = begin_record(family, KINPERF_RECORD_FAILURE, sizeof(*record), (struct kp_ids){});
	if (!record)
		return;
	record->event = event;
	record->cause = cause;
	end_record(family);
}
