// SPDX-License-Identifier: GPL-2.0
/*
 * Compile probes for compat.h. detect.sh compiles this once for each TRY_ section, since
 * distributions backport too much for version numbers to tell.
 */
#include <linux/version.h>

#if LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL < 601
#error "kinperf needs Linux 6.1 or later: build it for a newer kernel."
#elif !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "kinperf needs an x86-64 or arm64 kernel: use native perf on this machine."
#elif !defined(CONFIG_PERF_EVENTS)
#error "kinperf needs a kernel with CONFIG_PERF_EVENTS: install your distribution's stock kernel."
#elif !defined(CONFIG_TRACEPOINTS)
#error "kinperf needs a kernel with CONFIG_TRACEPOINTS: install your distribution's stock kernel."
#endif

#include <linux/types.h>

#ifdef TRY_EXIT_GROUP_DEAD
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
static inline void try(void (*probe)(void *, struct task_struct *, bool))
{
	check_trace_callback_type_sched_process_exit(probe);
}
#endif

#ifdef TRY_U64_CLONE_FLAGS
#include <linux/sched.h>
#include <trace/events/task.h>
static inline void try(void (*probe)(void *, struct task_struct *, u64))
{
	check_trace_callback_type_task_newtask(probe);
}
#endif

#ifdef TRY_GENERIC_FAULT_TRACEPOINTS
#include <trace/events/exceptions.h>
#endif

#ifdef TRY_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

#ifdef TRY_HRTIMER_SETUP
#include <linux/hrtimer.h>
static inline void try(struct hrtimer *timer)
{
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
#endif

#ifdef TRY_VM_FLAGS_MOD
#include <linux/mm.h>
static inline void try(struct vm_area_struct *vma)
{
	vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE);
}
#endif

#ifdef TRY_FTRACE_REGS_GET_ARGUMENT
#include <linux/ftrace.h>
static inline unsigned long try(struct ftrace_regs *fregs)
{
	return ftrace_regs_get_argument(fregs, 0);
}
#endif

#ifdef TRY_FILE_USER_PATH
#include <linux/fs.h>
static inline const struct path *try(struct file *file)
{
	return file_user_path(file);
}
#endif
