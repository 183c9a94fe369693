/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SYSCALL_IDS_H
#define KP_SYSCALL_IDS_H

#include <linux/init.h>
#include <linux/types.h>
#include <asm/unistd.h>

/* Each system call has two points, its entry and its return. All the entries come first. */
#define KP_FIRST_SYSCALL_RETURN NR_syscalls
#define KP_NR_SYSCALL_POINTS (2 * NR_syscalls)

void __init kp_syscall_ids_init(void);
int kp_syscall_point_of(u64 tracepoint_id);

#endif /* KP_SYSCALL_IDS_H */
