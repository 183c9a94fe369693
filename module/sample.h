/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SAMPLE_H
#define KP_SAMPLE_H

#include <linux/perf_event.h>

struct kp_cpu;
struct kp_family;
struct kp_slot;

size_t kp_sample_max_size(const struct kp_family *family);

s64 kp_sample_next_delay(const struct kp_cpu *cpu);
void kp_sample_clocks(const struct kp_cpu *cpu);
void kp_sample_note_throttling(struct kp_slot *slot, unsigned int index);
void kp_sample_fault(struct pt_regs *regs, unsigned long address);
void kp_sample_overflow(struct perf_event *source, struct perf_sample_data *data,
			struct pt_regs *regs);

#endif /* KP_SAMPLE_H */
