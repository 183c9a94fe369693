/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FAULT_H
#define KP_FAULT_H

struct pt_regs;

void kp_on_user_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code);
void kp_on_kernel_fault(void *data, unsigned long address, struct pt_regs *regs,
			unsigned long code);

#endif /* KP_FAULT_H */
