/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernel versions. features/features.c finds the KP_HAVE_ ones. */
#ifndef KP_COMPAT_H
#define KP_COMPAT_H

#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/sched/task.h>
#include <asm/perf_regs.h>

#include "detected.h"

#ifdef KP_HAVE_GENERIC_FAULT_TRACEPOINTS
#include <trace/events/exceptions.h>
#elif defined(CONFIG_X86)
#include <asm/trace/exceptions.h>
#endif

#ifdef KP_HAVE_EXIT_GROUP_DEAD
#define KP_EXIT_PARAMETERS(task) struct task_struct *task, bool group_dead
#else
#define KP_EXIT_PARAMETERS(task) struct task_struct *task
#endif

#ifdef KP_HAVE_U64_CLONE_FLAGS
#define KP_CLONE_FLAGS u64
#else
#define KP_CLONE_FLAGS unsigned long
#endif

#ifdef KP_HAVE_RSS_STAT_COUNT
#define KP_RSS_PARAMETERS(mm) struct mm_struct *mm, int counter, long count
#else
#define KP_RSS_PARAMETERS(mm) struct mm_struct *mm, int counter
#endif

#ifndef KP_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef KP_HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* On overlayfs, perf names the inode that /proc/PID/maps does, and that changed with this helper. */
#ifdef KP_HAVE_FILE_USER_PATH
#define kp_mapped_inode(file) d_inode(file_user_path(file)->dentry)
#else
#define kp_mapped_inode(file) file_inode(file)

static inline const struct path *file_user_path(struct file *file)
{
	return &file->f_path;
}
#endif

#if defined(CONFIG_ARM64) && !defined(ptrauth_strip_user_insn_pac)
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif

/* The one register beyond the ordinary ones that perf asks for to unwind: SVE's vector granule. */
#if defined(CONFIG_ARM64) && defined(PERF_REG_EXTENDED_MASK)
#define kp_granule_reg() (system_supports_sve() ? BIT_ULL(PERF_REG_ARM64_VG) : 0)
#define kp_granule() (thread_get_sve_vl(&current->thread) / sizeof(u64))
#else
#define kp_granule_reg() 0
#define kp_granule() 0
#endif

/* d_path() may take a spinlock_t, which an ftrace callback cannot do on PREEMPT_RT. */
#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && !defined(CONFIG_PREEMPT_RT)
#define KP_CAN_SEE_MAPPINGS 1
#ifdef KP_HAVE_FTRACE_REGS_GET_ARGUMENT
#define kp_first_argument(fregs) ftrace_regs_get_argument(fregs, 0)
#else
#define kp_first_argument(fregs) regs_get_kernel_argument(&(fregs)->regs, 0)
#endif
#endif

/* pidfd_pid() is not exported. The result lives as long as the file, and is NULL for other files. */
static inline struct pid *kp_pid_of_pidfd(const struct file *file)
{
	const struct inode *inode = file_inode(file);

#ifdef PID_FS_MAGIC
	return inode->i_sb->s_magic == PID_FS_MAGIC ? inode->i_private : NULL;
#else
	if (inode->i_sb->s_magic != ANON_INODE_FS_MAGIC ||
	    strcmp(file->f_path.dentry->d_name.name, "[pidfd]"))
		return NULL;
	return file->private_data;
#endif
}

/* If not, all that its last switch did is visible. Only SMP kernels can have it on another CPU. */
static inline bool kp_is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with the scheduler's finish_task(). */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

/* Under RCU and, unless @task is current, task_lock(). */
#ifdef KP_HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>
static inline bool kp_task_is_dumpable(const struct task_struct *task)
{
	return READ_ONCE(rcu_dereference(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
}
#else
static inline bool kp_task_is_dumpable(const struct task_struct *task)
{
	return task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
}
#endif

#endif /* KP_COMPAT_H */
