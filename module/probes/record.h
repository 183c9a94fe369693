/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_RECORD_H
#define KP_RECORD_H

#include <kinperf.h>

struct kp_family;
struct kp_member;
struct task_struct;

/* A task in a family's pid namespace. */
struct kp_ids {
	u32 pid;
	u32 tid;
};

/* The middle of PERF_RECORD_MMAP2. */
struct kp_vma_fields {
	u64 start;
	u64 length;
	u64 offset;
	u32 major;
	u32 minor;
	u64 inode;
	u64 inode_generation;
	u32 protection;
	u32 flags;
};

struct kp_ids kp_ids_of(const struct kp_family *family, struct task_struct *task);
size_t kp_own_counts_size(const struct kp_family *family);
void kp_describe_member(struct kinperf_member *entry, size_t size, const struct kp_family *family,
			const struct kp_member *member);

bool kp_wants_mmap(const struct kp_family *family, bool is_code, bool is_file);

/* Each writes what the family asked for, if anything. */
void kp_record_birth(struct kp_family *family, const struct kp_member *member,
		     struct task_struct *task, const struct kp_member *creator);
void kp_record_move_in(struct kp_family *family, const struct kp_member *member);
void kp_record_exit(struct kp_family *family, const struct kp_member *member, u32 flags);
void kp_record_rename(struct kp_family *family, const struct kp_member *member, const char *name,
		      bool is_exec);
void kp_record_arguments(struct kp_family *family, const struct kp_member *member);
/* These two are only for a family that wants it. */
void kp_record_lost_mmap(struct kp_family *family);
void kp_record_mmap(struct kp_family *family, const struct kp_vma_fields *fields, const char *name,
		    size_t length);
void kp_record_throttle(struct kp_family *family, const struct kp_member *member,
			unsigned int event, bool is_throttled);
void kp_record_failure(struct kp_family *family, int event, u32 cause);

#endif /* KP_RECORD_H */
