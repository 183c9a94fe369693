// SPDX-License-Identifier: GPL-2.0
/*
 * Which tracepoints are those of single system calls. Users name one by its id, but the kernel lets
 * a module look one up only by name. So the build takes the names from the kernel's table of system
 * calls, and each is looked up when the module loads. One that is missed gets a counter instead.
 */
#include <linux/trace_events.h>
#include <trace/syscall.h>

#include "base/syscall_ids.h"

static u16 syscall_ids[KP_NR_SYSCALL_POINTS] __ro_after_init;

#ifdef CONFIG_FTRACE_SYSCALLS
static const char *const entry_names[] __initconst = {
	"sys_enter_arm64_personality", /* the table has it under another name */
#include "syscall_names.h"
};

/* Root can give a kprobe or a uprobe the name of a call that this kernel lacks. */
static bool __init is_syscall_event(const struct trace_event_call *call)
{
	return call->flags & TRACE_EVENT_FL_CAP_ANY && !(call->flags & TRACE_EVENT_FL_UPROBE);
}

static void __init note_ids(const struct syscall_metadata *syscall)
{
	const unsigned int number = syscall->syscall_nr;

	if (number >= NR_syscalls)
		return;
	syscall_ids[number] = syscall->enter_event->event.type;
	syscall_ids[KP_FIRST_SYSCALL_RETURN + number] = syscall->exit_event->event.type;
}

void __init kp_syscall_ids_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(entry_names); i++) {
		struct trace_event_file *file =
			trace_get_event_file(NULL, "syscalls", entry_names[i]);

		if (IS_ERR(file))
			continue;
		if (is_syscall_event(file->event_call))
			note_ids(file->event_call->data);
		trace_put_event_file(file);
	}
}
#else
void __init kp_syscall_ids_init(void)
{
}
#endif

/* -1 for any other tracepoint. */
int kp_syscall_point_of(u64 tracepoint_id)
{
	for (int point = 0; tracepoint_id && point < KP_NR_SYSCALL_POINTS; point++) {
		if (syscall_ids[point] == tracepoint_id)
			return point;
	}
	return -1;
}
