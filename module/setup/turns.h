/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TURNS_H
#define KP_TURNS_H

struct kp_counter_refusal;
struct kp_family;

int kp_turns_join(struct kp_family *family, struct kp_counter_refusal *refusal);
void kp_turns_leave(struct kp_family *family);
void kp_turns_resume(unsigned int cpu);
void kp_turns_init(void);
void kp_turns_exit(void);

#endif /* KP_TURNS_H */
