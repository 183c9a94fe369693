/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ATTACH_H
#define KP_ATTACH_H

#include <kinperf.h>

struct kinperf_refusal;
struct kp_family;
struct task_struct;

int kp_attach(struct kp_family *family, struct kinperf_attach *request);
int kp_attach_thread(struct kp_family *family, struct task_struct *task,
		     struct kinperf_refusal *refusal);

#endif /* KP_ATTACH_H */
