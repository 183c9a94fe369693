/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_OPENING_H
#define KP_OPENING_H

#include "backend/view.h"

/* One PERF_OPEN in progress. */
struct kp_opening {
	struct kinperf_perf_open *request;
	struct kp_view *view; /* the new one */
	struct kp_view *leader; /* NULL unless it joins a group */
	struct task_struct *target;
	struct kp_event event; /* what it needs of a family */
	struct kp_counter_refusal refusal;
};

/* Returns @err, which @field has decided. */
static inline int kp_blame(struct kp_opening *opening, int err, const char *field)
{
	strscpy_pad(opening->request->field, field, sizeof(opening->request->field));
	return err;
}

static inline int kp_decline(struct kp_opening *opening, const char *field)
{
	return kp_blame(opening, -EOPNOTSUPP, field);
}

#endif /* KP_OPENING_H */
