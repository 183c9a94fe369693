/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_STATUS_H
#define KP_STATUS_H

#include <linux/types.h>

struct irq_work;
struct kp_family;

void kp_status_init(struct kp_family *family, bool enabled);
void kp_status_change(struct kp_family *family, u32 flag, bool set);

void kp_status_note_gap(struct kp_family *family, unsigned int event, u32 cause);
void kp_status_note_lost_task(struct kp_family *family);
bool kp_status_has_new_failure(const struct kp_family *family);
void kp_status_ack(struct kp_family *family);

void kp_status_notify(struct kp_family *family, __poll_t conditions);
void kp_status_announce(struct irq_work *work);

#endif /* KP_STATUS_H */
