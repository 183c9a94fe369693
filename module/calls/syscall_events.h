/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SYSCALL_EVENTS_H
#define KP_SYSCALL_EVENTS_H

struct kp_event;
struct kp_family;

int kp_take_if_syscall(struct kp_family *family, struct kp_event *event);
void kp_place_counts(struct kp_family *family);

#endif /* KP_SYSCALL_EVENTS_H */
