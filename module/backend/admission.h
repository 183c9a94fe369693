/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ADMISSION_H
#define KP_ADMISSION_H

#include "backend/opening.h"

int kp_cohort_admit(struct kp_cohort *cohort, struct kp_opening *opening);
void kp_cohort_remove(struct kp_view *view);

#endif /* KP_ADMISSION_H */
