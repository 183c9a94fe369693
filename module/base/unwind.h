/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_UNWIND_H
#define KP_UNWIND_H

#include <linux/bitops.h>
#include <linux/ptrace.h>
#include <asm/perf_regs.h>

#include <kinperf.h>

#ifdef CONFIG_X86_64
/* All but the data segments, which the kernel does not save. */
#define KP_USER_REGS_MASK \
	(GENMASK_ULL(PERF_REG_X86_SS, 0) | GENMASK_ULL(PERF_REG_X86_R15, PERF_REG_X86_R8))
#else
#define KP_USER_REGS_MASK GENMASK_ULL(PERF_REG_ARM64_PC, 0)
#endif
#define KP_NR_USER_REGS hweight64(KP_USER_REGS_MASK)

/* The addresses of one mode's calls, innermost first. */
struct kp_chain {
	unsigned int length;
	unsigned long entries[KINPERF_MAX_CHAIN];
};

/* The user mode of a task that is not running. */
struct kp_snapshot {
	struct task_struct *task;
	bool is_denied; /* nothing of it may be shown */
	struct pt_regs regs;
	struct kp_chain chain;
	u32 stack_length;
	u8 stack[];
};

struct pt_regs *kp_interrupted_regs(void);
struct pt_regs *kp_saved_user_regs(struct task_struct *task);
struct pt_regs *kp_user_regs(struct pt_regs *interrupted);
u64 kp_user_abi(struct pt_regs *user);
void kp_copy_user_regs(u64 *out, struct pt_regs *user);
u64 kp_regs_on_offer(void);
void kp_copy_chosen_regs(u64 *out, struct pt_regs *user, u64 chosen);
u32 kp_copy_user_memory(void *out, unsigned long from, u32 size);

void kp_unwind_kernel(struct kp_chain *chain, struct pt_regs *regs);
void kp_unwind_user(struct kp_chain *chain, struct pt_regs *user);

/* These two sleep. The snapshot has its task and its registers. */
void kp_snapshot_chain(struct kp_snapshot *snapshot);
void kp_snapshot_stack(struct kp_snapshot *snapshot, u32 size);

#endif /* KP_UNWIND_H */
