/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ADOPTION_H
#define KP_ADOPTION_H

struct kinperf_attach;
struct kp_family;
struct task_struct;

int kp_adopt(struct kp_family *family, struct task_struct *task, struct kinperf_attach *request);

#endif /* KP_ADOPTION_H */
