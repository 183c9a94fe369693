// SPDX-License-Identifier: GPL-2.0
/*
 * Feature checks for compat.h, since distributions backport too much for version numbers to tell.
 * The compiler names a section in its errors, so one run answers for all of them.
 */
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "kinperf needs Linux 5.10 or later: build it for a newer kernel."
#elif !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "kinperf needs an x86-64 or arm64 kernel: use native perf on this machine."
#elif !defined(CONFIG_PERF_EVENTS)
#error "kinperf needs a kernel with CONFIG_PERF_EVENTS: install your distribution's stock kernel."
#elif !defined(CONFIG_TRACEPOINTS)
#error "kinperf needs a kernel with CONFIG_TRACEPOINTS: install your distribution's stock kernel."
#endif

#include <linux/types.h>

#ifdef TRY_FEATURES
#include <linux/cgroup.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/rbtree.h>
#include <linux/sched/isolation.h>
#include <linux/sched/signal.h>
#include <trace/events/kmem.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#line 1 "KP_HAVE_EXIT_GROUP_DEAD"
static inline void try_exit(void (*probe)(void *, struct task_struct *, bool))
{
	check_trace_callback_type_sched_process_exit(probe);
}

#line 1 "KP_HAVE_U64_CLONE_FLAGS"
static inline void try_birth(void (*probe)(void *, struct task_struct *, u64))
{
	check_trace_callback_type_task_newtask(probe);
}

#line 1 "KP_HAVE_RSS_STAT_COUNT"
static inline void try_resize(void (*probe)(void *, struct mm_struct *, int, long))
{
	check_trace_callback_type_rss_stat(probe);
}

#line 1 "KP_HAVE_GENERIC_FAULT_TRACEPOINTS"
#if !__has_include(<trace/events/exceptions.h>)
#error no such header
#endif

#line 1 "KP_HAVE_EXEC_STATE"
#if !__has_include(<linux/sched/exec_state.h>)
#error no such header
#endif

#line 1 "KP_HAVE_HRTIMER_SETUP"
static inline void try_timer(struct hrtimer *timer)
{
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

#line 1 "KP_HAVE_VM_FLAGS_MOD"
static inline void try_vm_flags(struct vm_area_struct *vma)
{
	vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE);
}

#line 1 "KP_HAVE_FTRACE_REGS_GET_ARGUMENT"
static inline unsigned long try_argument(struct ftrace_regs *fregs)
{
	return ftrace_regs_get_argument(fregs, 0);
}

#line 1 "KP_HAVE_FILE_USER_PATH"
static inline const struct path *try_path(struct file *file)
{
	return file_user_path(file);
}

#line 1 "KP_HAVE_SWITCH_PREV_STATE"
static inline void try_switch(void (*probe)(void *, bool, struct task_struct *,
					    struct task_struct *, unsigned int))
{
	check_trace_callback_type_sched_switch(probe);
}

#line 1 "KP_HAVE_PRIVATE_TASK_STATE"
static inline unsigned int try_state(const struct task_struct *task)
{
	return task->__state;
}

#line 1 "KP_HAVE_FTRACE_REGS"
static inline ftrace_func_t try_hook(void (*hook)(unsigned long, unsigned long, struct ftrace_ops *,
						  struct ftrace_regs *))
{
	return hook;
}

#line 1 "KP_HAVE_SAMPLE_FLAGS"
static inline u64 try_sample_flags(const struct perf_sample_data *data)
{
	return data->sample_flags;
}

#line 1 "KP_HAVE_CGROUP_SWITCHES"
static inline int try_cgroup_switches(void)
{
	return PERF_COUNT_SW_CGROUP_SWITCHES;
}

#line 1 "KP_HAVE_FORMAT_LOST"
static inline int try_format_lost(void)
{
	return PERF_FORMAT_LOST;
}

#line 1 "KP_HAVE_LATE_ATTR_FLAGS"
static inline bool try_attr_flags(const struct perf_event_attr *attr)
{
	return attr->build_id || attr->inherit_thread || attr->remove_on_exec || attr->sigtrap;
}

#line 1 "KP_HAVE_FOLL_NOFAULT"
static inline unsigned int try_no_fault(void)
{
	return FOLL_NOFAULT;
}

#line 1 "KP_HAVE_VMA_LOOKUP"
static inline struct vm_area_struct *try_lookup(struct mm_struct *mm)
{
	return vma_lookup(mm, 0);
}

#line 1 "KP_HAVE_HK_TYPE"
static inline bool try_housekeeping(void)
{
	return housekeeping_enabled(HK_TYPE_DOMAIN);
}

#line 1 "KP_HAVE_RB_ADD"
static inline void try_tree(struct rb_node *node, struct rb_root *root,
			    bool (*less)(struct rb_node *, const struct rb_node *))
{
	rb_add(node, root, less);
}

#line 1 "KP_HAVE_RCU_POLLING"
static inline bool try_polling(void)
{
	return poll_state_synchronize_rcu(start_poll_synchronize_rcu());
}

#line 1 "KP_HAVE_CGROUP_ANCESTORS"
static inline struct cgroup *try_ancestors(struct cgroup *cgroup)
{
	return cgroup->ancestors[0];
}

#line 1 "KP_END"
#error this shows that the compiler came so far
#endif
