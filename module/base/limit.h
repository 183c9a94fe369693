/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_LIMIT_H
#define KP_LIMIT_H

#include <kinperf.h>

/* No parameter can raise KINPERF_LIMIT_TASK_FAMILIES past this. */
#define KP_MAX_TASK_FAMILIES 64

#define KP_NO_REFUSAL ((struct kinperf_refusal){ .event = -1, .cpu = -1 })

unsigned int kp_limit(enum kinperf_limit limit);
const char *kp_limit_name(enum kinperf_limit limit);
int kp_refuse_at(struct kinperf_refusal *refusal, enum kinperf_limit limit, u32 value);
int kp_refuse(struct kinperf_refusal *refusal, enum kinperf_limit limit);

#endif /* KP_LIMIT_H */
