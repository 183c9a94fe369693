/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TRIGGER_H
#define KP_TRIGGER_H

#include <linux/perf_event.h>

struct kp_cpu;

struct kp_slot;
struct kp_snapshot;

s64 kp_next_clock_delay(const struct kp_cpu *cpu);
void kp_trigger_clocks(const struct kp_cpu *cpu);
bool kp_count_down_waits(struct kp_slot *slot, u64 length, bool is_extension);
void kp_trigger_resume(void);
void kp_trigger_snapshot(struct kp_slot *slot, u64 length, struct kp_snapshot *snapshot);
void kp_trigger_fault(struct pt_regs *regs, unsigned long address);
void kp_trigger_overflow(struct perf_event *overflowed, struct perf_sample_data *data,
			 struct pt_regs *regs);

#endif /* KP_TRIGGER_H */
