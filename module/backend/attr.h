/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ATTR_H
#define KP_ATTR_H

#include "backend/opening.h"

int kp_attr_fetch(struct kp_opening *opening);
int kp_attr_translate(struct kp_opening *opening);
int kp_attr_change_period(const struct kp_view *view, struct kp_event *event, u64 period);

#endif /* KP_ATTR_H */
