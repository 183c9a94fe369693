/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernel versions. The files in features/ find those that begin KP_. */
#ifndef KP_COMPAT_H
#define KP_COMPAT_H

#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/rbtree.h>
#include <linux/sched/coredump.h>
#include <linux/sched/isolation.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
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

/* Without the last parameter, a task that is being woken already looks runnable, which it nearly is. */
#ifdef KP_HAVE_SWITCH_PREV_STATE
#define KP_SWITCH_PARAMETERS(prev, next) \
	struct task_struct *prev, struct task_struct *next, unsigned int prev##_state
#define kp_state_at_switch(prev) prev##_state
#else
#define KP_SWITCH_PARAMETERS(prev, next) struct task_struct *prev, struct task_struct *next
#define kp_state_at_switch(prev) kp_task_state(prev)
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

/*
 * Answers a fault with a page that is charged to a cgroup, and that outlasts the VMA. Where the charge
 * is noted in the page's count of mappings, the page can only be mapped by its number.
 */
#ifdef PG_kmemcg
#define KP_VM_CHARGED_PAGES VM_PFNMAP

static inline vm_fault_t kp_map_charged_page(struct vm_fault *fault, struct page *page)
{
	return vmf_insert_pfn(fault->vma, fault->address, page_to_pfn(page));
}
#else
#define KP_VM_CHARGED_PAGES 0

static inline vm_fault_t kp_map_charged_page(struct vm_fault *fault, struct page *page)
{
	get_page(page);
	fault->page = page;
	return 0;
}
#endif

/* What perf also puts among a mapping's flags, for as long as the kernel has these. */
#ifdef VM_DENYWRITE
#define kp_old_map_flags(vma)                                   \
	(((vma)->vm_flags & VM_DENYWRITE ? MAP_DENYWRITE : 0) | \
	 ((vma)->vm_flags & VM_MAYEXEC ? MAP_EXECUTABLE : 0))
#else
#define kp_old_map_flags(vma) 0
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

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#define KP_HOOK_ARGUMENTS 0
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define KP_HOOK_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS
#endif

/*
 * On PREEMPT_RT a hook must be preemptible to learn a path. It is if ftrace calls it directly, for
 * which arm64 needs CALL_OPS.
 */
#if defined(KP_HOOK_ARGUMENTS) && (!defined(CONFIG_PREEMPT_RT) || defined(CONFIG_X86) || \
				   defined(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS))
#define KP_CAN_HOOK_BY_FTRACE 1
#endif

/* A kprobe's handler is never preemptible. */
#if defined(CONFIG_KPROBES) && !defined(CONFIG_PREEMPT_RT)
#define KP_CAN_HOOK_BY_KPROBE 1
#endif

#ifdef KP_HAVE_FTRACE_REGS
#define KP_HOOK_FLAGS KP_HOOK_ARGUMENTS
#else
#define KP_HOOK_FLAGS (KP_HOOK_ARGUMENTS | FTRACE_OPS_FL_RECURSION_SAFE)
#define ftrace_regs pt_regs
#endif

/* Both older forms are a struct pt_regs, or hold nothing else. */
#if !defined(KP_HAVE_FTRACE_REGS_GET_ARGUMENT) && !defined(ftrace_regs_get_argument)
#define ftrace_regs_get_argument(fregs, n) regs_get_kernel_argument((struct pt_regs *)(fregs), n)
#endif

#ifdef KP_HAVE_PRIVATE_TASK_STATE
#define kp_task_state(task) READ_ONCE((task)->__state)
#else
#define kp_task_state(task) ((unsigned int)READ_ONCE((task)->state))
#endif

#ifndef task_is_running
#define task_is_running(task) (kp_task_state(task) == TASK_RUNNING)
#endif

#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif

#ifdef KP_HAVE_SAMPLE_FLAGS
#define kp_sample_has_address(data) ((data)->sample_flags & PERF_SAMPLE_ADDR)
#else
#define kp_sample_has_address(data) true
#endif

/* kinperf tallies these itself, so it has them also where perf does not. */
#ifndef KP_HAVE_CGROUP_SWITCHES
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#endif

#ifndef KP_HAVE_FORMAT_LOST
#define PERF_FORMAT_LOST 0
#endif

/* For build_id, inherit_thread, remove_on_exec and sigtrap. Elsewhere they are among the unknown. */
#ifdef KP_HAVE_LATE_ATTR_FLAGS
#define kp_late_flag(attr, name) ((attr)->name)
#define kp_clear_late_flag(attr, name) ((attr)->name = 0)
#else
#define kp_late_flag(attr, name) false
#define kp_clear_late_flag(attr, name) ((void)(attr))
#endif

/* The nearest thing: it may start to bring in a page of anonymous memory, but waits for none. */
#ifndef KP_HAVE_FOLL_NOFAULT
#define FOLL_NOFAULT (FOLL_NOWAIT | FOLL_ANON)
#endif

#ifndef KP_HAVE_VMA_LOOKUP
#define vma_lookup(mm, address) find_vma_intersection(mm, address, (address) + 1)
#endif

#ifndef KP_EXPORTS_find_ge_pid
#define find_ge_pid(number, ns) ((struct pid *)idr_get_next(&(ns)->idr, &(int){ number }))
#endif

/* Without that variable, what an interrupt allocates is charged to no cgroup. */
#if defined(CONFIG_MEMCG) && !defined(KP_EXPORTS_int_active_memcg)
static inline struct mem_cgroup *kp_set_tasks_memcg(struct mem_cgroup *memcg)
{
	if (in_task())
		swap(current->active_memcg, memcg);
	return memcg;
}

#define set_active_memcg kp_set_tasks_memcg
#endif

#ifndef KP_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#endif

#ifndef for_each_cpu_andnot
#define for_each_cpu_andnot(cpu, these, not_those)      \
	for_each_cpu(cpu, these)                        \
		if (cpumask_test_cpu(cpu, not_those)) { \
		} else
#endif

#ifndef INIT_CSD
#define INIT_CSD(csd, function, argument) \
	(*(csd) = (call_single_data_t){ .func = (function), .info = (argument) })
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

/* A number that stands for @cgroup's ancestor at @level. Older kernels climb to find the ancestor itself. */
#ifdef KP_HAVE_CGROUP_ANCESTORS
#define kp_ancestor_key(cgroup, level) ((u64)(unsigned long)(cgroup)->ancestors[level])
#else
#define kp_ancestor_key(cgroup, level) ((cgroup)->ancestor_ids[level])
#endif

/* PREEMPT_RT lets no probe take a spinlock_t, and lockdep can hold any other kernel to that too. */
#define KP_HAS_RT_RULES (IS_ENABLED(CONFIG_PREEMPT_RT) || IS_ENABLED(CONFIG_PROVE_RAW_LOCK_NESTING))

#ifndef KP_HAVE_RB_ADD
static inline void rb_add(struct rb_node *node, struct rb_root *root,
			  bool (*less)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **place = &root->rb_node, *above = NULL;

	for (; *place; place = less(node, above) ? &above->rb_left : &above->rb_right)
		above = *place;
	rb_link_node(node, above, place);
	rb_insert_color(node, root);
}

/* The first node that is not below @key, or NULL. */
static inline struct rb_node *kp_rb_lower_bound(const void *key, const struct rb_root *root,
						int (*compare)(const void *,
							       const struct rb_node *))
{
	struct rb_node *node = root->rb_node, *bound = NULL;

	while (node) {
		const bool is_below = compare(key, node) > 0;

		bound = is_below ? bound : node;
		node = is_below ? node->rb_right : node->rb_left;
	}
	return bound;
}

#define rb_for_each(node, key, root, compare)                                               \
	for ((node) = kp_rb_lower_bound(key, root, compare); (node) && !compare(key, node); \
	     (node) = rb_next(node))
#endif

/* Waits for a grace period, and interrupts no CPU for it. rmmod must call rcu_barrier(). */
#ifdef KP_HAVE_RCU_POLLING
static inline int kp_synchronize_rcu_killable(void)
{
	const unsigned long grace_period = start_poll_synchronize_rcu();

	while (!poll_state_synchronize_rcu(grace_period)) {
		if (fatal_signal_pending(current))
			return -EINTR;
		schedule_timeout_killable(1);
	}
	return 0;
}
#else
/* Whichever of the waiter and the callback is done with it last frees it. */
struct kp_grace_period {
	struct rcu_head head;
	struct completion over;
	atomic_t is_half_done;
};

static inline void kp_leave_grace_period(struct kp_grace_period *period)
{
	if (atomic_xchg(&period->is_half_done, true))
		kfree(period);
}

static inline void kp_end_grace_period(struct rcu_head *head)
{
	struct kp_grace_period *period = container_of(head, struct kp_grace_period, head);

	complete(&period->over);
	kp_leave_grace_period(period);
}

static inline int kp_synchronize_rcu_killable(void)
{
	struct kp_grace_period *period = kzalloc(sizeof(*period), GFP_KERNEL_ACCOUNT);
	int err;

	if (!period)
		return -ENOMEM;
	init_completion(&period->over);
	call_rcu(&period->head, kp_end_grace_period);
	err = wait_for_completion_killable(&period->over) ? -EINTR : 0;
	kp_leave_grace_period(period);
	return err;
}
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
