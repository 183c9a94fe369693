// SPDX-License-Identifier: GPL-2.0
/*
 * Records members' new mappings. The hook calls it wherever perf would write MMAP2, in the task that
 * maps, with the VMA stable. Interrupts and preemption may be on or off.
 */
#include <linux/dcache.h>
#include <linux/mman.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "probes/gap.h"
#include "probes/record.h"
#include "probes/vma.h"
#include "state/cpu.h"
#include "state/family.h"
#include "state/member.h"
#include "state/rights.h"

struct vma_name {
	const char *text; /* NULL if it cannot be had */
	size_t length;
	/* Most paths are short, and many kernels would clear all of an allocation for each one. */
	char small_buffer[128];
	char *large_buffer; /* or NULL */
};

/* These are the names that perf's readers know. */
static const char *name_of_anonymous(const struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	if (vma->vm_start < mm->brk && vma->vm_end > mm->start_brk)
		return "[heap]";
	return vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack ? "[stack]" :
										    "//anon";
}

static void set_name(struct vma_name *name, const char *text)
{
	name->text = text;
	name->length = strlen(text);
}

/* False if it does not fit. d_path() fills a buffer from its end. */
static bool set_path(struct vma_name *name, struct file *file, char *buffer, int size)
{
	/* On overlayfs the file's own path is that of a layer. */
	const char *path = d_path(file_user_path(file), buffer, size);

	if (IS_ERR(path))
		return false;
	name->text = path;
	name->length = buffer + size - 1 - path;
	return true;
}

static void find_name(struct vma_name *name, struct vm_area_struct *vma)
{
	const char *special = NULL;

	if (!vma->vm_file) {
		if (vma->vm_ops && vma->vm_ops->name)
			special = vma->vm_ops->name(vma);
		set_name(name, special ?: name_of_anonymous(vma));
		return;
	}
	/*
	 * On PREEMPT_RT each step may block on a spinlock_t. ftrace calls us with preemption off while
	 * some other tracer hooks the function too.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		return;
	if (set_path(name, vma->vm_file, name->small_buffer, sizeof(name->small_buffer)))
		return;
	name->large_buffer = kmalloc(PATH_MAX, GFP_ATOMIC | __GFP_NOWARN);
	if (name->large_buffer && !set_path(name, vma->vm_file, name->large_buffer, PATH_MAX))
		set_name(name, "//toolong");
}

static void describe_vma(struct kp_vma_fields *fields, struct vm_area_struct *vma)
{
	*fields = (struct kp_vma_fields){
		.start = vma->vm_start,
		.length = vma->vm_end - vma->vm_start,
		.offset = (u64)vma->vm_pgoff << PAGE_SHIFT,
		.protection = (vma->vm_flags & VM_EXEC ? PROT_EXEC : 0) |
			      (vma->vm_flags & VM_READ ? PROT_READ : 0) |
			      (vma->vm_flags & VM_WRITE ? PROT_WRITE : 0),
		.flags = (vma->vm_flags & VM_MAYSHARE ? MAP_SHARED : MAP_PRIVATE) |
			 (vma->vm_flags & VM_LOCKED ? MAP_LOCKED : 0) |
			 (vma->vm_flags & VM_HUGETLB ? MAP_HUGETLB : 0) | kp_old_map_flags(vma),
	};
	if (vma->vm_file) {
		const struct inode *inode = kp_mapped_inode(vma->vm_file);

		fields->major = MAJOR(inode->i_sb->s_dev);
		fields->minor = MINOR(inode->i_sb->s_dev);
		fields->inode = inode->i_ino;
		fields->inode_generation = inode->i_generation;
	}
}

static const struct kp_membership *running_membership(void)
{
	return kp_membership_of(__this_cpu_read(kp_cpus.member));
}

/* An exec maps the program under its new credentials, before the probe that makes a member leave. */
static bool wants_vma(const struct kp_family *family, const struct vm_area_struct *vma)
{
	return kp_wants_mmap(family, vma->vm_flags & VM_EXEC, vma->vm_file) &&
	       (!current->in_execve || kp_family_may_take(family, current));
}

/* With interrupts off, the member cannot be freed. */
static void note_mapping_in_exec(void)
{
	struct kp_member *member;
	unsigned long flags;

	local_irq_save(flags);
	member = __this_cpu_read(kp_cpus.member);
	if (member)
		member->awaits_mapping = false;
	local_irq_restore(flags);
}

/* With preemption off, which holds off RCU: while we see a member, the table stays. */
static bool is_wanted(const struct vm_area_struct *vma)
{
	const struct kp_membership *membership;
	struct kp_family *family;

	if (current->in_execve)
		note_mapping_in_exec();
	membership = running_membership();
	if (!membership)
		return false;
	kp_for_each_family(family, membership) {
		if (wants_vma(family, vma))
			return true;
	}
	return false;
}

/* Likewise. A path can be long, so interrupts get their turn between families if they are on. */
static void record_vma(struct vm_area_struct *vma, const struct vma_name *name)
{
	const struct kp_membership *membership = running_membership();
	struct kp_vma_fields fields;
	struct kp_family *family;
	unsigned long flags;

	if (!membership)
		return;
	describe_vma(&fields, vma);
	kp_for_each_family(family, membership) {
		local_irq_save(flags);
		/* One of them may have taken the task out of a cgroup's family. */
		if (kp_membership_has(running_membership(), family) && wants_vma(family, vma)) {
			if (name->text)
				kp_record_mmap(family, &fields, name->text, name->length);
			else
				kp_note_missed_mapping(family);
		}
		local_irq_restore(flags);
	}
}

static void name_and_record(struct vm_area_struct *vma)
{
	struct vma_name name = {};

	find_name(&name, vma);
	preempt_disable();
	record_vma(vma, &name);
	preempt_enable();
	kfree(name.large_buffer);
}

/*
 * ftrace does not wait for a hook that has blocked on a lock of PREEMPT_RT. RCU does, so the family
 * that wants the mapping lasts meanwhile, and keeps the hook in place.
 */
static noinline void report_vma(struct vm_area_struct *vma)
{
	bool wanted;

	rcu_read_lock();
	preempt_disable();
	wanted = is_wanted(vma);
	preempt_enable();
	if (wanted)
		name_and_record(vma);
	rcu_read_unlock();
}

/* In a member. */
void kp_on_mapping(struct vm_area_struct *vma)
{
	if ((vma->vm_flags & VM_EXEC || vma->vm_file ||
	     this_cpu_read(kp_cpus.plan.needs) & KP_NEEDS_ALL_MAPPINGS) &&
	    vma->vm_mm == current->mm)
		report_vma(vma);
}
