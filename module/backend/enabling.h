/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ENABLING_H
#define KP_ENABLING_H

#include "backend/view.h"

void kp_cohort_begin_change(struct kp_cohort *cohort) __acquires(&cohort->lock);
void kp_cohort_end_change(struct kp_cohort *cohort) __releases(&cohort->lock);

/* Between those two. */
void kp_view_set_state(struct kp_view *view, bool is_enabled, bool awaits_exec);
void kp_group_follow_state(struct kp_view *leader);
void kp_view_stop(struct kp_view *view);

int kp_cohort_wake_samplers(struct kp_cohort *cohort);
int kp_cohort_rest_samplers(struct kp_cohort *cohort);
int kp_view_enable(struct kp_view *view, bool enable, bool whole_group);
void kp_views_enable_at_exec(struct kp_family *family);

#endif /* KP_ENABLING_H */
