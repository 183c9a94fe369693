/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SYSCALL_H
#define KP_SYSCALL_H

struct pt_regs;

void kp_on_syscall_entry(void *data, struct pt_regs *regs, long number);
void kp_on_syscall_return(void *data, struct pt_regs *regs, long result);

#endif /* KP_SYSCALL_H */
